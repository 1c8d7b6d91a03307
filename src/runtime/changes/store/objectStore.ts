// Our own git objects: the bytes of every recorded file, and trees of them.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { inflate } from 'node:zlib';
import { LRUCache } from 'lru-cache';
import { makePrivateFolder } from '../../../system/fs/paths';
import { Git } from '../../../system/process/git';
import type { Environment } from '../../../system/process/programs';
import { changesSomething, type Change, type Delta } from '../model';
import { describeTrees, patchBetween } from '../../git/diff';
import { Blobs, writeBlobs } from '../../git/blobs';
import { recorderFolders, staleMarker } from './layout';

export const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';
export const EMPTY_CONTENT = 'e69de29bb2d1d6434b8b29ae775ad8c2e48c5391';

/** These outrank any `.gitattributes`, so bytes are stored as they are. */
const EXACT_BYTES = '* -text -filter -ident -working-tree-encoding !eol !diff\n';
const SETTINGS = ['core.bare=false', 'core.compression=1', 'core.longpaths=true', 'core.precomposeUnicode=true'];
const MAX_REMEMBERED_MERGES = 20_000;

/** The least that git accepts as its directory. It has no config and no hooks, and its objects are the store's. */
export function makeGitDir(folder: string): string {
  for (const part of ['refs', 'info']) makePrivateFolder(path.join(folder, part));
  fs.writeFileSync(path.join(folder, 'info', 'attributes'), EXACT_BYTES);
  fs.writeFileSync(path.join(folder, 'HEAD'), 'ref: refs/heads/none\n');
  return folder;
}

export class ObjectStore {
  readonly git: Git;
  readonly objects: string;
  readonly scratch: string;
  /** What was worked out from stored content, and is stored itself. Packing drops it. */
  readonly merges = new LRUCache<string, string>({ max: MAX_REMEMBERED_MERGES });
  generation = 0;
  private repairing?: Promise<void>;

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
    this.git = new Git(program, this.scratch, env, SETTINGS);
  }

  blobs(): Blobs {
    return new Blobs(this.git, () => void this.removeDamaged());
  }

  putAll(blobs: Buffer[]): Promise<string[]> {
    return writeBlobs(this.git, blobs);
  }

  /** Ids that are not stored are left out. */
  async sizes(ids: string[]): Promise<Map<string, number>> {
    const input = ids.map(id => `${id}\n`).join('');
    const lines = await this.git.text(['cat-file', '--batch-check', '--buffer'], { input });
    const rows = lines.split('\n').map(line => line.split(' '));
    return new Map(rows.flatMap(([id = '', , size]) => (size === undefined ? [] : [[id, Number(size)]])));
  }

  compare(beforeTree: string, afterTree: string): Promise<Change[]> {
    return this.repairingOnFailure(describeTrees(this.git, beforeTree, afterTree));
  }

  /** Counts lines and finds renames. `known` may be the very answer, from comparing two snapshots. */
  async describe(deltas: Delta[], known?: Change[]): Promise<Change[]> {
    const real = deltas.filter(({ before, after }) => before !== after);
    const byPath = new Map(deltas.map(delta => [delta.path, delta]));
    const changes = known ?? (real.length > 0 ? await this.compare(...(await this.treesOf(real))) : []);
    return [
      ...changes.map(change => ({
        ...change,
        beforeAccess: byPath.get(change.oldPath ?? change.path)?.beforeAccess,
        afterAccess: byPath.get(change.path)?.afterAccess,
      })),
      ...deltas
        .filter(delta => delta.before === delta.after && changesSomething(delta))
        .map(delta => ({ ...delta, binary: false, additions: 0, deletions: 0 })),
    ];
  }

  /** A patch that `git apply` takes. */
  async patch(deltas: Delta[]): Promise<Buffer> {
    return this.repairingOnFailure(patchBetween(this.git, ...(await this.treesOf(deltas))));
  }

  /** Git never rewrites an object that seems to be there, so a damaged one would spoil every later snapshot too. */
  removeDamaged(): Promise<void> {
    const repair = async (): Promise<void> => {
      const names = await fs.promises.readdir(this.objects, { recursive: true });
      for (const name of names.filter(entry => /^[0-9a-f]{2}[\\/][0-9a-f]{38}$/.test(entry))) {
        const file = path.join(this.objects, name);
        if (await promisify(inflate)(await fs.promises.readFile(file)).catch(() => undefined)) continue;
        for (const folder of recorderFolders(this.folder)) fs.writeFileSync(staleMarker(folder), '');
        fs.rmSync(file, { force: true });
        this.forgetDerived();
      }
    };
    return (this.repairing ??= repair()
      .catch(() => {})
      .finally(() => (this.repairing = undefined)));
  }

  forgetDerived(): void {
    this.merges.clear();
    this.generation++;
  }

  async repaired(): Promise<void> {
    await this.repairing;
  }

  private repairingOnFailure<T>(reading: Promise<T>): Promise<T> {
    return reading.catch((error: unknown) => {
      void this.removeDamaged();
      throw error;
    });
  }

  private treesOf(deltas: Delta[]): Promise<[string, string]> {
    const treeOf = async (side: 'before' | 'after'): Promise<string> => {
      const entries = deltas.flatMap(delta => (delta[side] ? [`${delta[side]}\t${delta.path}`] : []));
      if (entries.length === 0) return EMPTY_TREE;
      const env = { GIT_INDEX_FILE: path.join(this.scratch, randomUUID()) };
      try {
        await this.git.run(['update-index', '-z', '--index-info'], { env, input: entries });
        return await this.git.text(['write-tree'], { env });
      } finally {
        fs.rmSync(env.GIT_INDEX_FILE, { force: true });
      }
    };
    return Promise.all([treeOf('before'), treeOf('after')]);
  }
}
