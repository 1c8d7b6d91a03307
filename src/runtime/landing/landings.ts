// The jobs that bring a thread's work to where it belongs.
import pLimit from 'p-limit';
import type { Outcome } from '../changes/model';
import type { Checkouts } from '../checkouts/checkouts';
import { pathInCheckout } from '../checkouts/model';
import { onlyInFolder } from '../checkouts/worktrees/loss';
import { baseBranchOf, baseName, type WorktreeRecord } from '../checkouts/worktrees/record';
import type { ClaimedWorktree } from '../checkouts/worktrees/openWorktree';
import type { Worktrees } from '../checkouts/worktrees/worktrees';
import { Refusal } from '../errors';
import type { JobKind, JobRequest } from '../jobs/job';
import { nameSome } from '../text';
import { noteFiles, writeChoicesFor, type WriteRequest } from '../threads/restores';
import type { Threads } from '../threads/threads';
import { planApply, type ApplyPlan } from './apply';
import { commitWork, publish, settledWork, type PublishOutcome } from './branch';
import { commitThread } from './folderCommit';
import { writeIntoFolder } from './intoFolder';
import { land, type LandOutcome } from './land';
import { abortOperation, update, type UpdateOutcome } from './update';

/** `message` is for the commit of whatever work is not committed yet. */
type CommitRequest = WriteRequest & { message: string };

interface ApplyOutcome extends Outcome, Partial<Pick<ApplyPlan, 'uncommitted' | 'leftBehind'>> {
  /** Nothing was changed, because the folder is on this branch and not on the base. */
  otherBranch?: string;
}

const NOTHING_WRITTEN: Outcome = { obstacles: [], written: [], left: [] };

const inCheckout = (record: WorktreeRecord, files: string[]): string[] =>
  files.map(file => pathInCheckout(record, file));

export class Landings {
  private readonly merges = pLimit(1);

  constructor(
    private readonly threads: Threads,
    private readonly checkouts: Checkouts,
    private readonly worktrees: Worktrees,
  ) {}

  commit(request: CommitRequest): Promise<Outcome & { commit?: string }> {
    if (!this.threads.use(request.threadId, ({ header }) => header.worktree))
      return this.threads.runJob('commit', request, (job, thread) =>
        commitThread(thread, job, request.message, writeChoicesFor(job, request, this.checkouts)),
      );
    return this.withSavedFiles('commit', request, async worktree => {
      const commit = await commitWork(worktree, await settledWork(worktree), request.message);
      const written = commit ? await worktree.trees.changedPaths(`${commit}^`, commit) : [];
      return { ...NOTHING_WRITTEN, written, commit };
    });
  }

  /** Brings the work into the folder, uncommitted. */
  apply(request: WriteRequest): Promise<ApplyOutcome> {
    return this.inWorktree('apply', request, async worktree => {
      const { record, folder, job } = worktree;
      const { threadId, force } = request;
      const branch = await folder.git.text(['branch', '--show-current']);
      if (!force && (baseBranchOf(record) ?? branch) !== branch) return { ...NOTHING_WRITTEN, otherBranch: branch };
      const { conflicts, uncommitted, writes, leftBehind, applied } = await planApply(
        worktree,
        await settledWork(worktree),
      );
      const obstacles = inCheckout(record, conflicts).map(path => ({ path, reason: 'clash' as const }));
      if (obstacles.length > 0) return { ...NOTHING_WRITTEN, obstacles, uncommitted: inCheckout(record, uncommitted) };
      const choices = writeChoicesFor(job, request, this.checkouts);
      const outcome = await writeIntoFolder(
        await this.checkouts.folder.changes(),
        threadId,
        folder.prefix,
        writes,
        choices,
      );
      if (outcome.obstacles.length > 0) return outcome;
      worktree.save({ applied });
      this.threads.use(threadId, thread => noteFiles(thread, 'merge', outcome.written));
      return { ...outcome, leftBehind: leftBehind.map(left => ({ ...left, path: pathInCheckout(record, left.path) })) };
    });
  }

  undoApply(request: WriteRequest): Promise<Outcome> {
    return this.threads.runJob('restore', request, async (job, thread) => {
      if (thread.header.worktree) await this.requireOtherCopy(request);
      const tracker = await this.checkouts.folder.changes();
      const outcome = await tracker.undoApply(request.threadId, writeChoicesFor(job, request, this.checkouts));
      noteFiles(thread, 'undo', outcome.written);
      return outcome;
    });
  }

  update(request: CommitRequest): Promise<UpdateOutcome & { base: string }> {
    return this.withSavedFiles('update', request, async worktree => {
      const { record } = worktree;
      const { conflicts, wasBehind, replaced } = await update(worktree, request.message);
      return {
        base: baseName(record),
        wasBehind,
        conflicts: inCheckout(record, conflicts),
        replaced: inCheckout(record, replaced),
      };
    });
  }

  abortUpdate(request: WriteRequest): Promise<void> {
    return this.inWorktree('update', request, abortOperation);
  }

  merge(request: CommitRequest): Promise<LandOutcome & { base: string }> {
    return this.withSavedFiles('merge', request, async worktree => {
      const { record } = worktree;
      const isUnsaved = this.checkouts.unsavedTest(request.unsaved);
      const outcome = await land(worktree, { message: request.message, isUnsaved, queue: this.merges });
      return {
        base: baseName(record),
        commit: outcome.commit,
        conflicts: inCheckout(record, outcome.conflicts),
        uncommitted: inCheckout(record, outcome.uncommitted),
        unsaved: inCheckout(record, outcome.unsaved),
      };
    });
  }

  publish(request: CommitRequest): Promise<PublishOutcome> {
    return this.withSavedFiles('publish', request, worktree => publish(worktree, request.message));
  }

  /** Removes a worktree, and archives its threads. `confirm` may refuse, once the worktree's other jobs have ended. */
  async discard(record: WorktreeRecord, request: JobRequest, confirm: () => Promise<void>): Promise<void> {
    this.threads.requireIdleWorktree(record);
    await this.worktrees.remove(record, request, confirm);
    for (const { id, archived } of this.threads.inWorktree(record))
      if (!archived)
        await this.threads.use(id, async thread => {
          // A message or a job that has come meanwhile fails, since it has no place to run.
          await thread.checkout.jobs.idle(id);
          await thread.runner.turnEnded();
          thread.setArchived(true);
        });
  }

  /** Work is taken out of the folder only while the worktree has it. */
  private async requireOtherCopy({ threadId, keep }: WriteRequest): Promise<void> {
    let dropped: string[];
    try {
      const record = this.recordOf(threadId);
      dropped = inCheckout(record, await this.worktrees.read(record, onlyInFolder)).filter(
        file => !keep?.includes(file),
      );
    } catch (error) {
      throw error instanceof Refusal ? new Refusal('invalid', `${error.message} Its work stays in the folder.`) : error;
    }
    if (dropped.length > 0)
      throw new Refusal(
        'invalid',
        `Nothing was taken out, because the folder has the only copy of what was applied to ${nameSome(dropped)}. Apply again to bring the worktree's present version.`,
      );
  }

  private recordOf(threadId: string): WorktreeRecord {
    return this.worktrees.of(this.threads.use(threadId, ({ header }) => header));
  }

  /** A commit takes the files on disk, and would leave an editor's unsaved text behind. */
  private withSavedFiles<T>(
    kind: JobKind,
    request: WriteRequest,
    work: (worktree: ClaimedWorktree) => Promise<T>,
  ): Promise<T> {
    return this.inWorktree(kind, request, async worktree => {
      const [file] = await this.checkouts.unsavedWithin(worktree.record.path, request.unsaved);
      if (file) throw new Refusal('invalid', `${file} has unsaved changes in an editor. Save or revert it first.`);
      return work(worktree);
    });
  }

  private inWorktree<T>(
    kind: JobKind,
    request: WriteRequest,
    work: (worktree: ClaimedWorktree) => Promise<T>,
  ): Promise<T> {
    const record = this.recordOf(request.threadId);
    this.threads.requireIdleWorktree(record);
    return this.threads.runJob(kind, request, job =>
      this.worktrees.use(record, worktree => work({ ...worktree, job })),
    );
  }
}
