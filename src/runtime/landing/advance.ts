// Moves a branch forward, if it is still where it was. Where it is checked out, files and index follow, all or none.
// The branch's move decides: before it nothing is changed, and after it the next runtime finishes what a crash cuts off.
import fs from 'node:fs';
import path from 'node:path';
import { attempt } from '../../system/errors';
import { readText } from '../../system/fs/jsonFile';
import { diskSpelling } from '../../system/fs/letterCase';
import { canonicalPath } from '../../system/fs/paths';
import type { Git } from '../../system/process/git';
import type { Delta, Obstacle, WriteChoices } from '../changes/model';
import { Refusal } from '../errors';
import { diffIndex, isSubmodule, type TreeChange } from '../git/diff';
import { diskPath, isFileOrLink, statWithin } from '../git/paths';
import {
  listWorktrees,
  openRepository,
  readStatus,
  requireNoOperation,
  resolveCommit,
  type Repository,
} from '../git/repository';
import type { TreeDiff, Trees } from '../git/trees';
import { runForUser, runHook } from '../git/userCommand';
import { copyIndex, readIndex, refreshIndex, releaseIndex, waitForIndex } from '../git/userIndex';
import type { Job } from '../jobs/job';
import { readContent, storeWrites, type PlannedWrite } from './fileContents';
import type { Parts } from './model';
import { scratchTrees } from './scratch';
import type { Step } from './unfinished';

export interface Move extends TreeDiff {
  branch: string;
  /** For the reflog. */
  reason: string;
}

/** A working tree that has the branch checked out, as it was at one moment. */
export interface Target {
  repository: Repository;
  changed: Set<string>;
  /** Git was told not to look at these, or does not check them out. */
  hidden: Set<string>;
}

const isOn = async (git: Git, branch: string): Promise<boolean> =>
  (await git.tryRun(['symbolic-ref', '--quiet', 'HEAD'])) === `refs/heads/${branch}`;

async function readTarget(repository: Repository): Promise<Target> {
  const [{ entries }, index] = await Promise.all([readStatus(repository, 'no'), readIndex(repository.git)]);
  if (entries.some(({ kind }) => kind === 'unmerged'))
    throw new Refusal('invalid', `${repository.top} has conflicts that are not resolved. Resolve them first.`);
  const hidden = new Set([...index].flatMap(([file, { isHidden }]) => (isHidden ? file : [])));
  return { repository, changed: new Set(entries.map(entry => entry.path)), hidden };
}

/** A rebase leaves `HEAD` on no branch, and sets its branch at its end. */
function isRebased({ paths }: Repository, branch: string): boolean {
  const common = path.dirname(paths.objects);
  const others = attempt(() => fs.readdirSync(path.join(common, 'worktrees'))) ?? [];
  return [common, ...others.map(name => path.join(common, 'worktrees', name))].some(gitDir =>
    ['rebase-merge', 'rebase-apply'].some(
      state => readText(path.join(gitDir, state, 'head-name'))?.trim() === `refs/heads/${branch}`,
    ),
  );
}

/** Where the branch is checked out. Git's own list gives no folder for a repository whose git directory lies elsewhere. */
export async function findTarget(folder: Repository, branch: string): Promise<Target | undefined> {
  if (isRebased(folder, branch))
    throw new Refusal('invalid', `${branch} is being rebased. Finish or abort that first.`);
  const place = (await isOn(folder.git, branch))
    ? folder.top
    : (await listWorktrees(folder.git)).find(listed => listed.branch === branch && fs.existsSync(listed.path))?.path;
  if (!place) return undefined;
  const repository = place === folder.top ? folder : await openRepository(folder.git.with(place, {}));
  await requireNoOperation(repository);
  return readTarget(repository);
}

/** Where case is ignored, a new file's name may find one that the move renames to it. That is not in its way. */
function respelledAmong(top: string, changes: TreeChange[]): Set<string> {
  const [leaving, onDisk] = [
    new Set(changes.flatMap(({ path: file, after }) => (after ? [] : file))),
    diskSpelling(top),
  ];
  const arriving = leaving.size > 0 ? changes.flatMap(({ path: file, before }) => (before ? [] : file)) : [];
  return new Set(arriving.filter(file => leaving.has(onDisk(file))));
}

/** The files that the move would write, and that the disk or the index has otherwise than either side does. */
export async function uncommittedAmong(target: Target, trees: Trees, { from, to }: TreeDiff): Promise<string[]> {
  const { git, top, gitDir } = target.repository;
  const changes = await trees.diff(from, to);
  const respelled = respelledAmong(top, changes);
  const suspects = changes.filter(
    change =>
      !isSubmodule(change) &&
      !respelled.has(change.path) &&
      (target.changed.has(change.path) ||
        ((!change.before || target.hidden.has(change.path)) && isFileOrLink(statWithin(top, change.path)))),
  );
  if (suspects.length === 0) return [];
  const files = suspects.map(change => change.path);
  const found = [
    ...(await trees.diff(from, await trees.withFiles(from, files, top, gitDir))),
    ...(await diffIndex(git, from)),
  ];
  const arriving = new Map(suspects.map(change => [change.path, change.after]));
  return [
    ...new Set(
      found.flatMap(({ path: file, after }) => (arriving.has(file) && arriving.get(file) !== after ? file : [])),
    ),
  ];
}

/** Slow filters run here, where nothing is locked or changed yet. */
function checkOutAside(
  { store }: Parts,
  { repository, hidden }: Target,
  to: string,
  changes: TreeChange[],
  job: Job,
): Promise<Delta[]> {
  const { top } = repository;
  const files = changes.filter(
    change => !isSubmodule(change) && (!hidden.has(change.path) || statWithin(top, change.path)),
  );
  const respelled = respelledAmong(top, changes);
  function* writesFrom(root: string): Generator<PlannedWrite> {
    for (const { path: file, before, after } of files) {
      const onDisk = respelled.has(file) ? undefined : readContent(top, file, before ?? after);
      yield { path: file, before: onDisk, after: readContent(root, file, after) };
    }
  }
  const arriving = files.flatMap(change => (change.after ? change.path : []));
  return scratchTrees(store, repository).checkOut(to, arriving, job, root => storeWrites(store, writesFrom(root)));
}

/** The step's own index gets the move, beside whatever else is staged. The real one is locked until `follow` ends. */
async function prepareIndex({ id, repository, index }: Step, { from, to }: TreeDiff): Promise<void> {
  await waitForIndex(repository, id);
  copyIndex(repository, index);
  await repository.git.run(['read-tree', '-m', '-i', from, to], { env: { GIT_INDEX_FILE: index } });
}

/** `choices.beforeReplacing` has to prepare the index. */
async function follow(parts: Parts, step: Step, deltas: Delta[], choices: WriteChoices): Promise<Obstacle[]> {
  const { id, repository, index } = step;
  try {
    const tracker = await parts.checkouts.at(canonicalPath(repository.top)).changes();
    const obstacles = await tracker.checkOut(deltas, choices);
    if (obstacles.length === 0) fs.renameSync(index, repository.paths.index);
    return obstacles;
  } finally {
    releaseIndex(repository, id);
  }
}

/** False if the branch is no longer at `from`. */
async function moveBranch(git: Git, { branch, from, to, reason }: Move, job: Job): Promise<boolean> {
  const ref = `refs/heads/${branch}`;
  try {
    await runForUser(git, ['update-ref', '-m', reason, ref, to, from], { job, failure: `Git did not move ${branch}.` });
    return true;
  } catch (error) {
    const tip = await resolveCommit(git, ref);
    if (tip === from) throw error;
    return tip === to;
  }
}

/** `moved` and `overtaken` are about the branch. Files that are in the way leave everything as it was. */
export type Advanced = 'moved' | 'overtaken' | Obstacle[];

async function advanceIn(
  parts: Parts,
  step: Step,
  move: Move,
  deltas: Delta[],
  job: Job,
  choices: WriteChoices,
): Promise<Advanced> {
  const { git } = step.repository;
  let state = 'waiting' as 'waiting' | 'moved' | 'overtaken';
  const beforeReplacing = async (): Promise<void> => {
    const isPrepared = await prepareIndex(step, move).then(
      () => isOn(git, move.branch),
      // Something has been staged in these files.
      (error: unknown) => (error instanceof Refusal ? Promise.reject(error) : false),
    );
    state = isPrepared && (await moveBranch(git, move, job)) ? 'moved' : 'overtaken';
    if (state === 'overtaken') throw new Error();
  };
  try {
    const obstacles = await follow(parts, step, deltas, { ...choices, beforeReplacing });
    return obstacles.length > 0 ? obstacles : 'moved';
  } catch (error) {
    if (state === 'overtaken') return state;
    if (state === 'moved')
      await git.run([
        'update-ref',
        '-m',
        'reset: the files were not written',
        `refs/heads/${move.branch}`,
        move.from,
        move.to,
      ]);
    throw error;
  }
}

/** What `git merge` does once it has moved the branch. */
async function afterMove(repository: Repository, { from }: TreeDiff, changes: TreeChange[], job: Job): Promise<void> {
  const { git, top } = repository;
  for (const change of changes.filter(one => isSubmodule(one) && !one.before))
    attempt(() => fs.mkdirSync(diskPath(top, change.path), { recursive: true }));
  await Promise.all([refreshIndex(git), git.tryRun(['update-ref', 'ORIG_HEAD', from], { expected: [1, 128] })]);
  // As for git, it is too late for this hook to refuse.
  await runHook(repository, 'post-merge', ['0'], job).catch(() => {});
}

export async function advance(
  parts: Parts,
  folder: Repository,
  move: Move,
  job: Job,
  choices: WriteChoices,
): Promise<Advanced> {
  const target = await findTarget(folder, move.branch);
  if (!target) return (await moveBranch(folder.git, move, job)) ? 'moved' : 'overtaken';
  const { repository } = target;
  const trees = scratchTrees(parts.store, repository);
  const changes = await trees.diff(move.from, move.to);
  const release = parts.store.hold();
  try {
    const deltas = await checkOutAside(parts, target, move.to, changes, job);
    // Only now, so that what the files held when they were read is known not to be the user's.
    const [now, head] = await Promise.all([findTarget(folder, move.branch), resolveCommit(repository.git, 'HEAD')]);
    if (now?.repository.top !== repository.top || head !== move.from) return 'overtaken';
    const uncommitted = await uncommittedAmong(now, trees, move);
    if (uncommitted.length > 0) return uncommitted.map(file => ({ path: file, reason: 'clash' }));
    const { from, to } = move;
    const advanced = await parts.unfinished.during(repository, { kind: 'advance', from, to }, step =>
      advanceIn(parts, step, move, deltas, job, choices),
    );
    if (advanced === 'moved') await afterMove(repository, move, changes, job);
    return advanced;
  } finally {
    release();
  }
}

/** A file that the user has changed since the crash is theirs, and is passed over. */
export async function finishAdvance(parts: Parts, step: Step, move: TreeDiff, job: Job): Promise<void> {
  const { id, repository } = step;
  releaseIndex(repository, id);
  if ((await resolveCommit(repository.git, 'HEAD')) !== move.to) return;
  const trees = scratchTrees(parts.store, repository);
  const [target, changes] = await Promise.all([readTarget(repository), trees.diff(move.from, move.to)]);
  const deltas = await checkOutAside(parts, target, move.to, changes, job);
  const everyFile = { ...target, changed: new Set(changes.map(change => change.path)) };
  const keep = await uncommittedAmong(everyFile, trees, move);
  const choices = { isUnsaved: () => Promise.resolve(false), beforeReplacing: () => prepareIndex(step, move) };
  const obstacles = await follow(parts, step, deltas, { ...choices, keep });
  if (obstacles.length > 0)
    await follow(parts, step, deltas, { ...choices, keep: [...keep, ...obstacles.map(one => one.path)] });
  await afterMove(repository, move, changes, job);
}
