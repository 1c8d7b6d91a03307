// Our own git objects: the bytes of every recorded file, and trees of them.
import { createHash, randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { Git, joinWithNul, splitAtNul } from '../../../system/process/git';
import { makePrivateFolder } from '../../../system/fs/paths';
import type { Environment } from '../../../system/process/programs';
import { Refusal } from '../../errors';
import { versionOf, type Change, type Delta, type Version } from '../model';

export const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';
export const EMPTY_CONTENT = 'e69de29bb2d1d6434b8b29ae775ad8c2e48c5391';

/** These outrank any `.gitattributes`, so bytes are stored as they are. */
const EXACT_BYTES = '* -text -filter -ident -working-tree-encoding !eol !diff\n';
const SETTINGS = ['core.bare=false', 'core.compression=1', 'core.longpaths=true', 'core.precomposeUnicode=true'];

export const contentIdOf = (bytes: Buffer): string =>
  createHash('sha1').update(`blob ${bytes.length}\0`).update(bytes).digest('hex');

/** `git merge-file` ends with its count of conflicts, or 255 for a binary file. */
const NOT_MERGED = Array.from({ length: 255 }, (_, index) => index + 1);

const gone = (): Refusal => new Refusal('invalid', 'That content is no longer stored.');

/** The least that git accepts as its directory. It has no config and no hooks, and its objects are the store's. */
export function makeGitDir(folder: string): string {
  for (const part of ['refs', 'info']) makePrivateFolder(path.join(folder, part));
  fs.writeFileSync(path.join(folder, 'info', 'attributes'), EXACT_BYTES);
  const head = path.join(folder, 'HEAD');
  if (!fs.statSync(head, { throwIfNoEntry: false })?.size) fs.writeFileSync(head, 'ref: refs/heads/none\n');
  return folder;
}

export class ObjectStore {
  readonly git: Git;
  readonly objects: string;
  readonly scratch: string;

  constructor(
    readonly folder: string,
    readonly program: string,
    { PATH, Path, SystemRoot, SYSTEMROOT }: Environment,
  ) {
    this.objects = makePrivateFolder(path.join(folder, 'objects'));
    this.scratch = path.join(folder, 'scratch');
    fs.rmSync(this.scratch, { recursive: true, force: true, maxRetries: 3 });
    makePrivateFolder(this.scratch);
    const env = {
      PATH: PATH ?? Path,
      SYSTEMROOT: SYSTEMROOT ?? SystemRoot,
      // A home with no settings in it.
      HOME: this.scratch,
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_ATTR_NOSYSTEM: '1',
      GIT_LITERAL_PATHSPECS: '1',
      GIT_DIR: makeGitDir(path.join(folder, 'git')),
      GIT_OBJECT_DIRECTORY: this.objects,
      LC_ALL: 'C',
    };
    this.git = new Git(program, this.scratch, env, [...SETTINGS, 'user.name=snapshot', 'user.email=snapshot']);
  }

  put(bytes: Buffer): Promise<string> {
    const durably = this.git.with(this.scratch, {}, ['core.fsync=loose-object']);
    return durably.text(['hash-object', '-w', '--no-filters', '--stdin'], { input: bytes });
  }

  async read(contentId: string): Promise<Buffer> {
    for await (const bytes of this.readEach([contentId])) return bytes;
    throw gone();
  }

  /** One process serves them all, and only one is in memory at a time. */
  async *readEach(contentIds: string[]): AsyncGenerator<Buffer, void> {
    if (contentIds.length === 0) return;
    const child = this.git.start(['cat-file', '--batch'], { input: `${contentIds.join('\n')}\n` });
    child.on('error', () => {});
    let [chunks, length, needed, count] = [[] as Buffer[], 0, 1, 0];
    try {
      for await (const chunk of child.stdout as AsyncIterable<Buffer>) {
        chunks.push(chunk);
        length += chunk.length;
        if (length < needed) continue;
        let rest = Buffer.concat(chunks);
        for (;;) {
          const start = rest.indexOf('\n') + 1;
          const [, type, size] = rest.toString('latin1', 0, start).split(' ');
          if (start > 0 && type !== 'blob') throw gone();
          needed = start > 0 ? start + Number(size) + 1 : rest.length + 1;
          if (rest.length < needed) break;
          count++;
          yield rest.subarray(start, needed - 1);
          rest = rest.subarray(needed);
        }
        [chunks, length] = [[rest], rest.length];
      }
      if (count < contentIds.length) throw gone();
    } finally {
      child.kill();
    }
  }

  /** Ids that are not stored are left out. */
  async sizes(ids: string[]): Promise<Map<string, number>> {
    const lines = await this.git.text(['cat-file', '--batch-check'], { input: ids.map(id => `${id}\n`).join('') });
    const rows = lines.split('\n').map(line => line.split(' '));
    return new Map(rows.flatMap(([id = '', , size]) => (size === undefined ? [] : [[id, Number(size)]])));
  }

  /** `ours` with what changed from `base` to `theirs`. Undefined when they clash, or are not text. */
  async mergeText(base: Buffer, ours: Buffer, theirs: Buffer): Promise<Buffer | undefined> {
    const files = [ours, base, theirs].map(bytes => {
      const file = path.join(this.scratch, randomUUID());
      fs.writeFileSync(file, bytes);
      return file;
    });
    try {
      const merged =
        (await this.git.tryRun(['merge-file', '--quiet', ...files], { expected: NOT_MERGED })) !== undefined;
      return merged ? fs.readFileSync(files[0] ?? '') : undefined;
    } finally {
      for (const file of files) fs.rmSync(file, { force: true });
    }
  }

  async compare(beforeTree: string, afterTree: string): Promise<Change[]> {
    if (beforeTree === afterTree) return [];
    const args = ['diff-tree', '-r', '-z', '--find-renames', '--raw', '--numstat', beforeTree, afterTree];
    const fields = splitAtNul(await this.git.run(args)).reverse();
    const next = (): string => fields.pop() ?? '';
    const side = (mode = '', id = ''): Version => (Number(mode) === 0 ? null : versionOf(mode, id));
    const moves = [];
    while (fields.at(-1)?.startsWith(':')) {
      const [oldMode, newMode, oldId, newId, status] = next().slice(1).split(' ');
      const oldPath = status?.startsWith('R') ? next() : undefined;
      moves.push({ path: next(), oldPath, before: side(oldMode, oldId), after: side(newMode, newId) });
    }
    return moves.map(move => {
      const [added, deleted] = next().split('\t');
      if (move.oldPath !== undefined) fields.length -= 2;
      return { ...move, binary: added === '-', additions: Number(added) || 0, deletions: Number(deleted) || 0 };
    });
  }

  /** Counts lines and finds renames. */
  async describe(deltas: Delta[]): Promise<Change[]> {
    const real = deltas.filter(({ before, after }) => before !== after);
    return real.length > 0 ? this.compare(...(await this.treesOf(real))) : [];
  }

  /** Stores a patch that `git apply` takes, and gives its id. */
  async patch(deltas: Delta[]): Promise<string> {
    const trees = await this.treesOf(deltas);
    return this.put(await this.git.run(['diff-tree', '-p', '--binary', '--find-renames', ...trees]));
  }

  private treesOf(deltas: Delta[]): Promise<[string, string]> {
    const treeOf = async (side: 'before' | 'after'): Promise<string> => {
      const entries = deltas.flatMap(delta => (delta[side] ? [`${delta[side]}\t${delta.path}`] : []));
      if (entries.length === 0) return EMPTY_TREE;
      const env = { GIT_INDEX_FILE: path.join(this.scratch, randomUUID()) };
      try {
        await this.git.run(['update-index', '-z', '--index-info'], { env, input: joinWithNul(entries) });
        return await this.git.text(['write-tree'], { env });
      } finally {
        fs.rmSync(env.GIT_INDEX_FILE, { force: true });
      }
    };
    return Promise.all([treeOf('before'), treeOf('after')]);
  }
}
