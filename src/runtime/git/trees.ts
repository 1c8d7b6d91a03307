// Builds, compares and merges git trees without touching a working tree, an index or the user's objects.
import fs from 'node:fs';
import path from 'node:path';
import { replaceFile } from '../../system/fs/jsonFile';
import { diskSpelling } from '../../system/fs/letterCase';
import { makePrivateFolder } from '../../system/fs/paths';
import type { Git } from '../../system/process/git';
import { diffTrees, type TreeChange } from './diff';
import { known } from './known';
import { foldersOf, isFileOrLink, statWithin } from './paths';
import type { Repository } from './repository';
import { runForUser, type GitJob } from './userCommand';
import { setEntries, updateIndex } from './userIndex';

const SETTINGS = ['core.splitIndex=false', 'core.sparseCheckout=false', 'core.safecrlf=false'];
/** With these, git writes one pack, which takes a fraction of the time of a file for each object. */
export const INTO_ONE_PACK = ['core.bigFileThreshold=1', 'core.compression=0', 'pack.compression=0'];
/** From here on git itself keeps a pack. */
const PACK_FROM_OBJECTS = 100;

/** The difference between two trees. */
export interface TreeDiff {
  from: string;
  to: string;
}

export interface MergeResult {
  /** It has our side of each file that conflicts. */
  tree: string;
  conflicts: string[];
}

/** Whether two sides' changes need no merge of lines, and no following of a renamed file or folder. */
function areApart(ours: TreeChange[], theirs: TreeChange[]): boolean {
  const meets = (one: TreeChange[], other: TreeChange[]): boolean => {
    const versions = new Map(other.map(({ path, after }) => [path, after]));
    const shrunk = new Set(other.flatMap(({ path, after }) => (after ? [] : foldersOf(path))));
    return one.some(({ path, before, after }) =>
      versions.has(path)
        ? !after || versions.get(path) !== after
        : !before && foldersOf(path).some(folder => versions.has(folder) || shrunk.has(folder)),
    );
  };
  return !meets(ours, theirs) && !meets(theirs, ours);
}

/** Whatever holds a branch's files will do for a tree: a commit too. */
export class Trees {
  readonly git: Git;
  readonly objects: string;

  /** New objects go into `folder`, and the repository's own can be read, as can those in the `borrowed` folders. */
  constructor(
    private readonly repository: Repository,
    private readonly folder: string,
    borrowed: string[] = [],
  ) {
    this.objects = path.join(folder, 'objects');
    replaceFile(
      path.join(this.objects, 'info', 'alternates'),
      `${[repository.paths.objects, ...borrowed].join('\n')}\n`,
    );
    // Git LFS installs its hooks wherever this leads, and on Windows `/dev/null` would lead into the working tree.
    const noHooks = `core.hooksPath=${path.join(folder, 'no-hooks')}`;
    this.git = repository.git.with(repository.top, { GIT_OBJECT_DIRECTORY: this.objects }, [...SETTINGS, noHooks]);
  }

  /** In it, every file is absent. */
  get emptyFolder(): string {
    return makePrivateFolder(path.join(this.folder, 'empty'));
  }

  treeOf(commit: string): Promise<string> {
    return known('tree', [commit], () => this.git.text(['rev-parse', `${commit}^{tree}`]));
  }

  async diff(before: string, after: string): Promise<TreeChange[]> {
    if (before === after) return [];
    return known('diff', [before, after], () => diffTrees(this.git, before, after, '--ignore-submodules=none'));
  }

  async changedPaths(before: string, after: string): Promise<string[]> {
    return (await this.diff(before, after)).map(change => change.path);
  }

  /** `tree`, with these files as they are in `source`. */
  async take(tree: string, source: string, files: string[]): Promise<string> {
    const wanted = new Set(files);
    const all = wanted.size > 0 ? await this.diff(tree, source) : [];
    const changes = all.filter(change => wanted.has(change.path));
    return changes.length > 0 && changes.length === all.length ? this.treeOf(source) : this.withChanges(tree, changes);
  }

  async withChanges(tree: string, changes: TreeChange[]): Promise<string> {
    return changes.length === 0 ? tree : this.edit(tree, git => setEntries(git, changes));
  }

  /** `tree`, with these files as `git add` would find them in `root`. */
  async withFiles(tree: string, files: string[], root: string, gitDir = this.repository.gitDir): Promise<string> {
    if (files.length === 0) return tree;
    const [named, onDisk] = [new Set(files), diskSpelling(root)];
    // Where case is ignored, a file's former name still finds it.
    const isRenamed = (file: string): boolean => onDisk(file) !== file && named.has(onDisk(file));
    const present = new Set(files.filter(file => isFileOrLink(statWithin(root, file)) && !isRenamed(file)));
    const absent = files.filter(file => !present.has(file));
    return this.edit(tree, async index => {
      const git = index.with(
        root,
        { GIT_DIR: gitDir, GIT_WORK_TREE: root },
        present.size < PACK_FROM_OBJECTS ? [] : INTO_ONE_PACK,
      );
      await updateIndex(git, ['--force-remove'], absent);
      await updateIndex(git, ['--add', '--replace'], [...present]);
    });
  }

  /** Git's own merge, with renames and the repository's merge drivers. `merge-tree` can do that only from git 2.38. */
  async merge(base: string, ours: string, theirs: string, settings: string[] = []): Promise<MergeResult> {
    if (base === theirs || ours === theirs || base === ours)
      return { tree: base === ours ? theirs : ours, conflicts: [] };
    const [ourChanges, theirChanges] = await Promise.all([this.diff(base, ours), this.diff(base, theirs)]);
    if (areApart(ourChanges, theirChanges))
      return { tree: await this.withChanges(await this.treeOf(ours), theirChanges), conflicts: [] };
    return this.withIndex(ours, async (index, root) => {
      const env = { GIT_DIR: this.repository.gitDir, GIT_WORK_TREE: root, GIT_LFS_SKIP_SMUDGE: '1' };
      const git = index.with(root, env, settings);
      const attributes = await git.run(['ls-files', '-z', '*.gitattributes']);
      if (attributes.length > 0) await git.run(['checkout-index', '-u', '-z', '--stdin'], { input: attributes });
      const isClean = (await git.tryRun(['merge-recursive', '--histogram', base, '--', ours, theirs])) !== undefined;
      const unmerged = isClean ? [] : await git.list(['ls-files', '-z', '--unmerged']);
      const conflicts = [...new Set(unmerged.map(entry => entry.slice(entry.indexOf('\t') + 1)))];
      await updateIndex(git, ['--force-remove'], conflicts);
      const tree = await this.take(await git.text(['write-tree']), ours, conflicts);
      // Some conflicts, such as a folder that was split by renames, leave no entry in the index.
      return { tree, conflicts: isClean || conflicts.length > 0 ? conflicts : ['.'] };
    });
  }

  /** The files in which `tree` does not hold the change from one tree to another yet. */
  missingFrom(tree: string, { from, to }: TreeDiff): Promise<string[]> {
    return known(`missing in ${this.repository.top}`, [tree, from, to], async () => {
      const merged = await this.merge(from, tree, to);
      return [...merged.conflicts, ...(await this.changedPaths(tree, merged.tree))];
    });
  }

  /** Writes files as a checkout would, through the user's filters, into a folder that lasts as long as `use`. */
  checkOut<T>(tree: string, files: string[], job: GitJob, use: (root: string) => T | Promise<T>): Promise<T> {
    return this.withIndex(tree, async (git, root) => {
      const failure = 'Git could not write the files, and nothing was changed.';
      await runForUser(git, ['checkout-index', `--prefix=${root}/`, '-z', '--stdin'], { job, failure, input: files });
      return use(root);
    });
  }

  /** Copies into the repository the objects that it lacks of `tree`, given that it has `had`. */
  async publish(tree: string, had: string): Promise<void> {
    const ids = await this.objectsBetween(had, tree);
    const pack = await this.git.run(['pack-objects', '--stdout', '--quiet', '--window=0'], {
      input: ids.join('\n') + '\n',
    });
    const store = ids.length < PACK_FROM_OBJECTS ? ['unpack-objects', '-q'] : ['index-pack', '--stdin'];
    await this.repository.git.run(store, { input: pack });
  }

  /** Copies here what `to` has of its own. The repository may hold it just now, as for a staged file, and prune it later. */
  async keep({ from, to }: TreeDiff): Promise<void> {
    const input = `${(await this.objectsBetween(from, to)).join('\n')}\n`;
    const borrowed = await this.repository.git.text(['cat-file', '--batch-check=%(objectname)', '--buffer'], { input });
    const ids = borrowed.split('\n').filter(line => !line.endsWith(' missing'));
    const pack = path.join(makePrivateFolder(path.join(this.objects, 'pack')), 'pack');
    if (from !== to && ids.length > 0)
      await this.git.run(['pack-objects', '--quiet', '--window=0', pack], { input: `${ids.join('\n')}\n` });
  }

  edit(tree: string, change: (git: Git, indexFile: string) => Promise<unknown>): Promise<string> {
    return this.withIndex(tree, async (git, root) => {
      await change(git, path.join(root, '..', 'index'));
      return git.text(['write-tree']);
    });
  }

  /** `use` gets a git with an index of its own that holds `tree`, and an empty folder. */
  async withIndex<T>(tree: string, use: (git: Git, emptyFolder: string) => Promise<T>): Promise<T> {
    const scratch = fs.mkdtempSync(path.join(this.folder, 'scratch-'));
    try {
      const git = this.git.with(this.repository.top, { GIT_INDEX_FILE: path.join(scratch, 'index') });
      await git.run(['read-tree', tree]);
      return await use(git, makePrivateFolder(path.join(scratch, 'files')));
    } finally {
      await fs.promises.rm(scratch, { recursive: true, force: true, maxRetries: 3 });
    }
  }

  private async objectsBetween(had: string, tree: string): Promise<string[]> {
    const changed = await this.git.text(['diff-tree', '-r', '-t', '--no-abbrev', had, tree]);
    return [tree, ...changed.split('\n').flatMap(line => /^:\d+ (?!0+ |160000)\d+ \w+ (\w+)/.exec(line)?.[1] ?? [])];
  }
}
