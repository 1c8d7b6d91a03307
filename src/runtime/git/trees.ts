// Builds, compares and merges git trees without touching a working tree, an index or the user's objects.
import fs from 'node:fs';
import path from 'node:path';
import { replaceFile } from '../../system/fs/jsonFile';
import { diskSpelling } from '../../system/fs/letterCase';
import { makePrivateFolder } from '../../system/fs/paths';
import type { Git } from '../../system/process/git';
import { diffTrees, type TreeChange } from './diff';
import { isFileOrLink, statWithin } from './paths';
import type { Repository } from './repository';
import { setEntries, updateIndex } from './userIndex';

const SETTINGS = [
  'core.splitIndex=false',
  'core.sparseCheckout=false',
  'core.safecrlf=false',
  'core.hooksPath=/dev/null',
];

export interface MergeResult {
  /** It has our side of each file that conflicts. */
  tree: string;
  conflicts: string[];
}

export class Trees {
  readonly git: Git;
  private readonly objects: string;

  /** New objects go into `folder`, and the repository's own can be read. */
  constructor(
    private readonly repository: Repository,
    private readonly folder: string,
  ) {
    this.objects = path.join(folder, 'objects');
    replaceFile(path.join(this.objects, 'info', 'alternates'), `${repository.paths.objects}\n`);
    this.git = repository.git.with(repository.top, { GIT_OBJECT_DIRECTORY: this.objects }, SETTINGS);
  }

  /** In it, every file is absent. */
  get emptyFolder(): string {
    return makePrivateFolder(path.join(this.folder, 'empty'));
  }

  treeOf(commit: string): Promise<string> {
    return this.git.text(['rev-parse', `${commit}^{tree}`]);
  }

  diff(before: string, after: string): Promise<TreeChange[]> {
    return diffTrees(this.git, before, after, '--ignore-submodules=none');
  }

  async changedPaths(before: string, after: string): Promise<string[]> {
    return (await this.diff(before, after)).map(change => change.path);
  }

  /** `tree`, with these files as they are in `source`. */
  async take(tree: string, source: string, files: string[]): Promise<string> {
    const wanted = new Set(files);
    const changes = wanted.size > 0 ? (await this.diff(tree, source)).filter(change => wanted.has(change.path)) : [];
    if (changes.length === 0) return tree;
    return this.edit(tree, git => setEntries(git, changes));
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
      const git = index.with(root, { GIT_DIR: gitDir, GIT_WORK_TREE: root });
      await updateIndex(git, ['--force-remove'], absent);
      await updateIndex(git, ['--add', '--replace'], [...present]);
    });
  }

  /** Git's own merge, with renames and the repository's merge drivers. `merge-tree` can do that only from git 2.38. */
  async merge(base: string | string[], ours: string, theirs: string, settings: string[] = []): Promise<MergeResult> {
    if (base === theirs || ours === theirs || base === ours)
      return { tree: base === ours ? theirs : ours, conflicts: [] };
    return this.withIndex(ours, async (index, root) => {
      const env = { GIT_DIR: this.repository.gitDir, GIT_WORK_TREE: root, GIT_LFS_SKIP_SMUDGE: '1' };
      const git = index.with(root, env, settings);
      const attributes = await git.run(['ls-files', '-z', '*.gitattributes']);
      if (attributes.length > 0) await git.run(['checkout-index', '-u', '-z', '--stdin'], { input: attributes });
      const isClean =
        (await git.tryRun(['merge-recursive', '--histogram', ...[base].flat(), '--', ours, theirs])) !== undefined;
      const unmerged = isClean ? [] : await git.list(['ls-files', '-z', '--unmerged']);
      const conflicts = [...new Set(unmerged.map(entry => entry.slice(entry.indexOf('\t') + 1)))];
      await updateIndex(git, ['--force-remove'], conflicts);
      const tree = await this.take(await git.text(['write-tree']), ours, conflicts);
      // Some conflicts, such as a folder that was split by renames, leave no entry in the index.
      return { tree, conflicts: isClean || conflicts.length > 0 ? conflicts : ['.'] };
    });
  }

  /** The files in which `tree` does not hold the change from one tree to another yet. */
  async missingFrom(tree: string, { from, to }: { from: string; to: string }): Promise<string[]> {
    const merged = await this.merge(from, tree, to);
    return [...merged.conflicts, ...(await this.changedPaths(tree, merged.tree))];
  }

  /** Writes files as a checkout would, through the user's filters, into a folder that lasts as long as `use`. */
  checkOut<T>(tree: string, files: string[], use: (root: string) => T | Promise<T>): Promise<T> {
    return this.withIndex(tree, async (git, root) => {
      await git.run(['checkout-index', `--prefix=${root}/`, '-z', '--stdin'], { input: files });
      return use(root);
    });
  }

  /** Copies into the repository the objects that it lacks of `tree`, given that it has `known`. */
  async publish(tree: string, known: string): Promise<void> {
    const changed = await this.git.text(['diff-tree', '-r', '-t', '--no-abbrev', known, tree]);
    const ids = changed.split('\n').flatMap(line => /^:\d+ (?!0+ |160000)\d+ \w+ (\w+)/.exec(line)?.[1] ?? []);
    const pack = await this.git.run(['pack-objects', '--stdout', '--quiet'], { input: [tree, ...ids, ''].join('\n') });
    await this.repository.git.run(['unpack-objects', '-q'], { input: pack });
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
}
