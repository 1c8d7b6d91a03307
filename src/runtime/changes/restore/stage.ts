// Stages one thread's lines. This alone writes to the user's repository.
import { errorMessage } from '../../../system/errors';
import { GIT_FATAL, joinWithNul, splitAtNul, type Git } from '../../../system/process/git';
import { Refusal } from '../../errors';
import type { ListedTurn } from '../timeline/ledger';
import { mergeVersions, type Contents } from './merge';
import {
  contentOf,
  foldersOf,
  modeOf,
  MODES,
  pathsOf,
  versionOf,
  type Delta,
  type Obstacle,
  type Outcome,
  type Version,
  type WriteChoices,
} from '../model';
import type { ObjectStore } from '../store/objectStore';
import { deltasByPath } from '../timeline/sum';
import { doubtsOf } from './operations';
import type { WorkTree } from './workTree';

/** `git` runs in the checkout, as the user. */
export async function stage(
  store: ObjectStore,
  git: Git,
  tree: WorkTree,
  allTurns: ListedTurn[],
  { force, keep = [] }: WriteChoices,
): Promise<Outcome> {
  const prefix = await git.tryRun(['rev-parse', '--show-prefix'], { expected: [GIT_FATAL] });
  if (prefix === undefined) throw new Refusal('invalid', `${tree.root} is not in a git repository.`);
  const turns = allTurns.map(turn => ownPart(turn, keep));
  const index = await readIndex(git);
  const obstacles = new Map<string, Obstacle>(force ? [] : doubtsOf(turns).map(doubt => [doubt.path, doubt]));
  const [entries, written, left] = [[] as string[], [] as string[], [] as string[]];
  const noContent = '0'.repeat((await git.text(['hash-object', '--stdin'])).length);
  const contents: Contents = {
    read: id => git.run(['cat-file', 'blob', id]),
    put: input => git.text(['hash-object', '-w', '--no-filters', '--stdin'], { input }),
    mergeText: (...sides) => store.mergeText(...sides),
  };
  // The index holds files as the user's filters and line-ending rules leave them.
  const cleaned = async (path: string, version: Version): Promise<Version> => {
    if (!version) return null;
    const filters = modeOf(version) === MODES.link ? '--no-filters' : `--path=${path}`;
    const input = await store.read(contentOf(version));
    return versionOf(modeOf(version), await git.text(['hash-object', '-w', filters, '--stdin'], { input }));
  };

  const byPath = deltasByPath(turns);
  const withheld = await withheldAmong(git, [...byPath.keys()]);
  for (const [path, deltas] of byPath) {
    if (withheld.has(path)) continue;
    if (foldersOf(path).some(folder => tree.look(`${folder}/.git`).kind !== 'absent')) {
      left.push(path);
      continue;
    }
    const staged = index.get(path) ?? null;
    if (staged === 'unmerged') {
      obstacles.set(path, { path, reason: 'inTheWay' });
      continue;
    }
    const steps: Delta[] = [];
    for (const { before, after } of deltas)
      steps.push({ path, before: await cleaned(path, before), after: await cleaned(path, after) });
    const merged = await replay(contents, staged, steps);
    if (merged === undefined && !force) obstacles.set(path, { path, reason: 'clash' });
    const next = merged === undefined ? steps.at(-1)?.after : merged;
    if (next === staged) continue;
    entries.push(`${next ?? `0 ${noContent}`}\t${prefix}${path}`);
    written.push(path);
  }
  if (obstacles.size > 0) return { obstacles: [...obstacles.values()], written: [], left: [] };
  if (entries.length > 0) {
    await git.run(['update-index', '-z', '--index-info'], { input: joinWithNul(entries) }).catch((error: unknown) => {
      throw new Refusal('storageFailed', `Nothing was staged: ${errorMessage(error)}`);
    });
  }
  return { obstacles: [], written, left };
}

/** What `git add` would pass over: files that are ignored now, and those whose changes git was told not to see. */
async function withheldAmong(git: Git, files: string[]): Promise<Set<string>> {
  const flagged = splitAtNul(await git.run(['ls-files', '-z', '-v'])).filter(entry => /^[a-zS]/.test(entry));
  const input = joinWithNul(files.map(file => `./${file}`));
  const ignored = (await git.tryRun(['check-ignore', '-z', '--stdin'], { input }))?.split('\0') ?? [];
  return new Set([...flagged, ...ignored].map(entry => entry.slice(2)));
}

/** Where turns overlapped, the agents' own reports say whose a file is. */
function ownPart(turn: ListedTurn, keep: string[]): ListedTurn {
  const authors = new Map(turn.authors);
  const isLeftOut = (file: string): boolean => keep.includes(file) || authors.get(file) === 'other';
  return {
    ...turn,
    changes: turn.changes.filter(change => !pathsOf(change).some(isLeftOut)),
    doubts: turn.doubts.filter(([path, reason]) => reason !== 'otherThread' || authors.get(path) !== 'own'),
  };
}

/** Steps that the index already holds, because they were staged or committed earlier, are passed over. */
async function replay(contents: Contents, staged: Version, steps: Delta[]): Promise<Version | undefined> {
  const holds = async ({ before, after }: Delta): Promise<boolean> =>
    (await mergeVersions(contents, before, staged, after)) === staged;
  let start = steps.length;
  for (const step of steps.toReversed()) {
    if (await holds(step)) break;
    start--;
  }
  let version: Version | undefined = staged;
  for (const { before, after } of steps.slice(start))
    if (version !== undefined) version = await mergeVersions(contents, before, version, after);
  return version;
}

async function readIndex(git: Git): Promise<Map<string, string>> {
  return new Map(
    splitAtNul(await git.run(['ls-files', '-z', '--stage'])).map(entry => {
      const tab = entry.indexOf('\t');
      return [entry.slice(tab + 1), entry[tab - 1] === '0' ? entry.slice(0, tab - 2) : 'unmerged'];
    }),
  );
}
