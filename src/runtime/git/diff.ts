// Files as git sees them, and the differences between its trees.
import type { Git } from '../../system/process/git';

/** A file at one moment: git's mode and the id of its bytes, as `100644 3b18e5…`. Null where there is no file. */
export type Version = string | null;

export const MODES = { file: '100644', executable: '100755', link: '120000' } as const;

export const versionOf = (mode: string, contentId: string): string => `${mode} ${contentId}`;
export const modeOf = (version: string): string => version.slice(0, 6);
export const contentOf = (version: string): string => version.slice(7);

export interface TreeChange {
  path: string;
  /** Of a rename, where `before` was. */
  oldPath?: string;
  before: Version;
  after: Version;
}

export interface LineCounts {
  binary: boolean;
  additions: number;
  deletions: number;
}

export const isSubmodule = ({ before, after }: TreeChange): boolean =>
  [before, after].some(side => side?.startsWith('160000'));

/** Takes the records of `--raw` off the end of `fields`, which are in reverse order. */
function takeRawRecords(fields: string[]): TreeChange[] {
  const next = (): string => fields.pop() ?? '';
  const side = (mode = '', id = ''): Version => (Number(mode) === 0 ? null : versionOf(mode, id));
  const changes: TreeChange[] = [];
  while (fields.at(-1)?.startsWith(':')) {
    const [oldMode, newMode, oldId, newId, status] = next().slice(1).split(' ');
    const oldPath = status?.startsWith('R') ? next() : undefined;
    changes.push({ path: next(), oldPath, before: side(oldMode, oldId), after: side(newMode, newId) });
  }
  return changes;
}

export async function diffTrees(git: Git, before: string, after: string, ...flags: string[]): Promise<TreeChange[]> {
  if (before === after) return [];
  return takeRawRecords((await git.list(['diff-tree', '-r', '-z', '--raw', ...flags, before, after])).reverse());
}

/** What the index has in place of a tree's files. */
export const diffIndex = async (git: Git, tree: string): Promise<TreeChange[]> =>
  takeRawRecords((await git.list(['diff-index', '--cached', '-z', '--raw', '--diff-filter=u', tree])).reverse());

/** The same as `diffTrees`, with renames and counts, for people. */
export async function describeTrees(git: Git, before: string, after: string): Promise<(TreeChange & LineCounts)[]> {
  if (before === after) return [];
  const flags = ['--find-renames', '--raw', '--numstat', '--ignore-submodules'];
  const fields = (await git.list(['diff-tree', '-r', '-z', ...flags, before, after])).reverse();
  return takeRawRecords(fields).map(change => {
    const [added, deleted] = (fields.pop() ?? '').split('\t');
    if (change.oldPath !== undefined) fields.length -= 2;
    return { ...change, binary: added === '-', additions: Number(added) || 0, deletions: Number(deleted) || 0 };
  });
}

/** A patch that `git apply` takes. */
export const patchBetween = (git: Git, before: string, after: string): Promise<Buffer> =>
  git.run(['diff-tree', '-r', '-p', '--binary', '--find-renames', before, after]);
