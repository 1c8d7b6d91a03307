// Works out what bringing a worktree's work into the folder would write there. It writes nothing itself.
import { pathsOfKind, type Status } from '../git/repository';
import { isSubmodule, type TreeChange } from '../git/diff';
import type { TreeDiff } from '../git/trees';
import { withPatch } from '../checkouts/worktrees/start';
import { readFolder, type Work } from '../checkouts/worktrees/work';
import type { OpenWorktree } from '../checkouts/worktrees/openWorktree';
import { readContent, type PlannedWrite } from './fileContents';
import type { Landing } from './model';

/** `outside` the workspace's folder; another `repository`; the deletion of `carried` work. */
type LeftReason = 'outside' | 'repository' | 'carried';

export interface ApplyPlan {
  /** When there are any, there are no writes. */
  conflicts: string[];
  /** The conflicting files that have uncommitted changes in the folder. */
  uncommitted: string[];
  writes: PlannedWrite[];
  leftBehind: { path: string; reason: LeftReason }[];
  /** To be remembered once the writes are made. */
  applied: TreeDiff;
}

/** An earlier apply is the starting point for each file in which the folder still has it, or has gone on from it. */
async function startingPoint(
  { record: { applied }, trees }: OpenWorktree,
  from: string,
  folderTree: string,
  status: Status,
): Promise<string> {
  if (!applied) return from;
  const again = await trees.merge(applied.from, folderTree, applied.to);
  const edited = new Set(await trees.changedPaths(status.head, folderTree));
  const dropped = new Set([
    ...(await trees.changedPaths(folderTree, again.tree)),
    ...again.conflicts.filter(file => !edited.has(file)),
  ]);
  const kept = (await trees.changedPaths(applied.from, applied.to)).filter(file => !dropped.has(file));
  return trees.take(from, await withPatch(trees, from, applied), kept);
}

/** Git would check a file out with its configured line endings, which need not be those that the folder's copy has. */
function withLineEndingsOf(onDisk: Buffer, checkedOut: Buffer, bytes: Buffer): Buffer {
  const withLf = (text: Buffer): string => text.toString('latin1').replaceAll('\r\n', '\n');
  if (onDisk.equals(checkedOut) || withLf(onDisk) !== withLf(checkedOut)) return bytes;
  return Buffer.from(onDisk.includes('\r\n') ? withLf(bytes).replaceAll('\n', '\r\n') : withLf(bytes), 'latin1');
}

function writesFor(
  { folder: { top }, trees, job }: Landing,
  before: string,
  after: string,
  changes: TreeChange[],
): Promise<PlannedWrite[]> {
  const filesOn = (side: 'before' | 'after'): string[] => changes.flatMap(change => (change[side] ? change.path : []));
  return trees.checkOut(before, filesOn('before'), job, oldRoot =>
    trees.checkOut(after, filesOn('after'), job, newRoot =>
      changes.map(({ path, ...sides }) => {
        const [onDisk, old] = [top, oldRoot].map(root => readContent(root, path, sides.before));
        const next = readContent(newRoot, path, sides.after);
        if (next && onDisk && old) next.bytes = withLineEndingsOf(onDisk.bytes, old.bytes, next.bytes);
        return { path, before: onDisk, after: next };
      }),
    ),
  );
}

function whatStays(
  { folder }: OpenWorktree,
  { status, onStartLines }: Work,
  changes: TreeChange[],
): ApplyPlan['leftBehind'] {
  const reasonFor = (change: TreeChange): LeftReason | undefined => {
    const { path, after } = change;
    if (isSubmodule(change)) return 'repository';
    if (!path.startsWith(folder.prefix)) return 'outside';
    return !after && onStartLines.includes(path) ? 'carried' : undefined;
  };
  const reasons = new Map(changes.map(change => [change.path, reasonFor(change)]));
  for (const path of pathsOfKind(status, 'repository')) reasons.set(path, 'repository');
  return [...reasons].flatMap(([path, reason]) => (reason ? { path, reason } : []));
}

export async function planApply(worktree: Landing, work: Work): Promise<ApplyPlan> {
  const { record, folder, trees } = worktree;
  const leftBehind = whatStays(worktree, work, await trees.diff(work.from, work.to));
  const applied = {
    from: work.from,
    to: await trees.take(
      work.to,
      work.from,
      leftBehind.map(({ path }) => path),
    ),
  };
  const earlier = record.applied ? await trees.changedPaths(record.applied.from, record.applied.to) : [];
  const wanted = [...(await trees.changedPaths(applied.from, applied.to)), ...earlier];
  const { status, tree: folderTree } = await readFolder(worktree, wanted);
  const merged = await trees.merge(
    await startingPoint(worktree, applied.from, folderTree, status),
    folderTree,
    applied.to,
  );
  const changes = await trees.diff(folderTree, merged.tree);
  // The folder may be in a conflict of its own, and a rename may lead out of it.
  const unmerged = new Set(pathsOfKind(status, 'unmerged'));
  const blocked = changes.filter(({ path }) => unmerged.has(path) || !path.startsWith(folder.prefix));
  const conflicts = [...merged.conflicts, ...blocked.map(({ path }) => path)];
  if (conflicts.length === 0)
    return {
      conflicts,
      uncommitted: [],
      writes: await writesFor(worktree, folderTree, merged.tree, changes),
      leftBehind,
      applied,
    };
  const edited = new Set(await trees.changedPaths(status.head, folderTree));
  return { conflicts, uncommitted: conflicts.filter(file => edited.has(file)), writes: [], leftBehind, applied };
}
