// The user's index, and what `git add` would make of a file. Each question costs one process, however many files there are.
import { errorMessage } from '../../../system/errors';
import { joinWithNul, splitAtNul, type Git } from '../../../system/process/git';
import { Refusal } from '../../errors';
import { foldersOf } from '../model';
import type { WorkTree } from './workTree';

const ATTRIBUTES = ['text', 'eol', 'crlf', 'filter', 'ident', 'working-tree-encoding'];

export interface IndexEntry {
  version: string;
  isUnmerged: boolean;
  /** It is marked `skip-worktree` or `assume-unchanged`. */
  isHidden: boolean;
}

/** `auto` turns CRLF into LF unless the index has CRLF already. Only git itself can tell what a `filter` does. */
export type Conversion = 'none' | 'lf' | 'auto' | 'filter';

/** The folder's place in its repository. Refuses with git's own reason. */
export const prefixIn = (git: Git): Promise<string> =>
  git.text(['rev-parse', '--show-prefix']).catch((error: unknown) => {
    throw new Refusal(
      'invalid',
      errorMessage(error).replace(/^git rev-parse failed: (fatal: )?/, 'Git refuses this folder: '),
    );
  });

export async function readIndex(git: Git): Promise<Map<string, IndexEntry>> {
  const entries = new Map<string, IndexEntry>();
  for (const entry of splitAtNul(await git.run(['ls-files', '-z', '--stage', '-v']))) {
    const tab = entry.indexOf('\t');
    entries.set(entry.slice(tab + 1), {
      version: entry.slice(2, tab - 2),
      isUnmerged: entry[tab - 1] !== '0',
      isHidden: /^[a-zS]/.test(entry),
    });
  }
  return entries;
}

/** Gives the function that tells the files within another repository. */
export function nestedTest(tree: WorkTree): (file: string) => boolean {
  const known = new Map<string, boolean>();
  return file =>
    foldersOf(file).some(folder => {
      if (!known.has(folder)) known.set(folder, tree.exists(`${folder}/.git`));
      return known.get(folder);
    });
}

/** Those that git ignores now, by any of its rules. Git refuses to say for a file beyond a link or in a submodule. */
export async function ignoredAmong(
  git: Git,
  tree: WorkTree,
  files: string[],
  index: 'index' | 'noIndex',
): Promise<Set<string>> {
  const isNested = nestedTest(tree);
  const asked = files.filter(file => tree.blocker(file) === undefined && !isNested(file));
  if (asked.length === 0) return new Set();
  const output: Buffer[] = [];
  await git.tryRun(['check-ignore', '-z', '--stdin', ...(index === 'noIndex' ? ['--no-index'] : [])], {
    input: joinWithNul(asked.map(file => `./${file}`)),
    env: { GIT_FLUSH: '0' },
    onOutput: chunk => output.push(chunk),
  });
  return new Set(splitAtNul(Buffer.concat(output)).map(file => file.slice(2)));
}

export async function conversionsOf(git: Git, files: string[]): Promise<Map<string, Conversion>> {
  const [fields, autocrlf] = await Promise.all([
    git
      .run(['check-attr', '-z', '--stdin', '--all'], { input: joinWithNul(files), env: { GIT_FLUSH: '0' } })
      .then(splitAtNul),
    git.tryRun(['config', 'core.autocrlf']),
  ]);
  const attributes = new Map<string, Record<string, string>>();
  for (let at = 0; at < fields.length; at += 3) {
    const [file = '', name = '', value = ''] = fields.slice(at, at + 3);
    if (ATTRIBUTES.includes(name)) attributes.set(file, { ...attributes.get(file), [name]: value });
  }
  const isAuto = autocrlf !== undefined && !/^(false|no|off|0)$/i.test(autocrlf);
  return new Map(
    files.map((file): [string, Conversion] => {
      const { text, eol, ...others } = attributes.get(file) ?? {};
      if (Object.values(others).some(value => value !== 'unset') || others.crlf) return [file, 'filter'];
      if (text === 'unset') return [file, 'none'];
      if (text === 'auto') return [file, 'auto'];
      return [file, text === 'set' || /^(cr)?lf$/.test(eol ?? '') ? 'lf' : isAuto ? 'auto' : 'none'];
    }),
  );
}
