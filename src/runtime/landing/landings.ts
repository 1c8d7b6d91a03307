// The jobs that bring a thread's work to where it belongs.
import fs from 'node:fs';
import { namesDependencies } from '../../system/fs/suggestions';
import type { Outcome } from '../changes/model';
import { unfinishedFolder } from '../changes/store/layout';
import { inCheckout, pathInCheckout, pathInRepository } from '../checkouts/model';
import { requireResolved, resolveDeleted } from '../checkouts/worktrees/conflicts';
import { readFork } from '../checkouts/worktrees/fork';
import { onlyInFolder } from '../checkouts/worktrees/loss';
import { baseBranchOf, baseName, type WorktreeRecord } from '../checkouts/worktrees/record';
import { readWork, type LeftOut } from '../checkouts/worktrees/work';
import { Refusal } from '../errors';
import type { JobKind, JobRequest } from '../jobs/job';
import { nameSome } from '../text';
import { noteFiles, writeChoicesFor, type WriteRequest } from '../threads/restores';
import { planApply, type ApplyPlan } from './apply';
import { commitWork, draftFor } from './branch';
import { claim, requireSaved } from './claim';
import { storeWrites } from './fileContents';
import { commitThread, draftForFolder } from './folderCommit';
import { includeInFolder, includeInWorktree } from './include';
import { Merges } from './merges';
import type { CommitRequest, Landing, Parts } from './model';
import { recover } from './recover';
import { fetch, publish, type PublishOutcome } from './remote';
import { scratchFolder } from './scratch';
import { Stages } from './stages';
import { Unfinished } from './unfinished';
import { abortOperation, update, type UpdateOutcome } from './update';

interface ApplyOutcome extends Outcome, Partial<Pick<ApplyPlan, 'uncommitted' | 'leftBehind'>> {
  /** Nothing was changed, because the folder is on this branch and not on the base. */
  otherBranch?: string;
  leftOut?: LeftOut[];
}

const NOTHING_WRITTEN: Outcome = { obstacles: [], written: [], left: [] };

const namesIn = (record: WorktreeRecord, files: string[]): string[] => files.map(file => pathInCheckout(record, file));

export class Landings {
  readonly merges: Merges;
  readonly stages: Stages;

  private constructor(private readonly parts: Parts) {
    this.merges = new Merges(parts);
    this.stages = new Stages(parts);
  }

  /** Resolves once what an earlier runtime was cut off in is finished. */
  static async open(given: Omit<Parts, 'unfinished'>): Promise<Landings> {
    const parts = { ...given, unfinished: new Unfinished(unfinishedFolder(given.store.options.folder)) };
    fs.rmSync(scratchFolder(parts.store), { recursive: true, force: true, maxRetries: 3 });
    await recover(parts);
    return new Landings(parts);
  }

  /** The message that a commit of the thread's work gets, unless the user gives one. */
  draft(threadId: string): Promise<string> {
    const { threads, worktrees } = this.parts;
    return threads.use(threadId, thread =>
      thread.header.worktree
        ? worktrees.read(this.recordOf(threadId), async worktree =>
            draftFor({ ...worktree, thread }, await readWork(worktree)),
          )
        : draftForFolder(thread),
    );
  }

  /** Has files that were left out count as the thread's work from now on. */
  include(threadId: string, names: string[]): Promise<void> {
    const { threads, worktrees } = this.parts;
    return threads.use(threadId, async thread => {
      if (!thread.header.worktree) return includeInFolder(thread, names);
      const record = this.recordOf(threadId);
      await worktrees.read(record, worktree => includeInWorktree(worktree, names));
      threads.announceWorktree(record);
      await this.stages.refresh([]);
    });
  }

  commit(request: CommitRequest): Promise<Outcome & { commit?: string; leftOut?: LeftOut[] }> {
    const { threads } = this.parts;
    if (!threads.use(request.threadId, ({ header }) => header.worktree))
      return threads.runJob('commit', request, (job, thread) => commitThread(this.parts, thread, job, request));
    return this.inWorktree('commit', request, async landing => {
      await requireSaved(this.parts, landing, request);
      const work = await readWork(landing);
      const commit = await commitWork(landing, work);
      const written = commit ? await landing.trees.changedPaths(`${commit}^`, commit) : [];
      return { ...NOTHING_WRITTEN, written, commit, leftOut: inCheckout(landing.record, work.leftOut) };
    });
  }

  /** Brings the work into the folder, uncommitted. */
  apply(request: WriteRequest): Promise<ApplyOutcome> {
    const { checkouts, store } = this.parts;
    return this.inWorktree('apply', request, async landing => {
      const { record, folder, job, thread, trees } = landing;
      const { threadId, force } = request;
      const branch = await folder.git.text(['branch', '--show-current']);
      if (!force && (baseBranchOf(record) ?? branch) !== branch) return { ...NOTHING_WRITTEN, otherBranch: branch };
      const work = await readWork(landing);
      await requireResolved(landing, work);
      const { conflicts, uncommitted, writes, leftBehind, applied } = await planApply(landing, work);
      const obstacles = namesIn(record, conflicts).map(path => ({ path, reason: 'clash' as const }));
      if (obstacles.length > 0) return { ...NOTHING_WRITTEN, obstacles, uncommitted: namesIn(record, uncommitted) };
      const choices = { ...writeChoicesFor(job, request, checkouts), force: false };
      const tracker = await checkouts.folder.changes();
      const outcome = await store.use(async () =>
        tracker.apply(threadId, await storeWrites(store, writes, folder.prefix), choices),
      );
      if (outcome.obstacles.length > 0) return outcome;
      await trees.keep({ from: work.fork.tree, to: applied.from });
      await trees.keep(applied);
      landing.save({ applied });
      noteFiles(thread, 'merge', outcome.written);
      // The folder is where the rest came from.
      const leftOut = work.leftOut.filter(({ origin }) => origin === 'setup' || origin === 'check');
      return { ...outcome, leftBehind: inCheckout(record, leftBehind), leftOut: inCheckout(record, leftOut) };
    });
  }

  undoApply(request: WriteRequest): Promise<Outcome> {
    return this.parts.threads.runJob('restore', request, async (job, thread) => {
      if (thread.header.worktree) await this.requireOtherCopy(request);
      const tracker = await this.parts.checkouts.folder.changes();
      const outcome = await tracker.undoApply(request.threadId, writeChoicesFor(job, request, this.parts.checkouts));
      noteFiles(thread, 'undo', outcome.written);
      return outcome;
    });
  }

  /** An update would commit what the user has done in the worktree meanwhile, so one with work stays as it is. */
  async catchUp(threadId: string): Promise<void> {
    const record = this.recordOf(threadId);
    await this.parts.checkouts.at(record.checkout).jobs.idle(threadId);
    const { work } = await this.parts.worktrees.stateOf(record);
    if (work?.behindCount && work.fileCount === 0) await this.update({ threadId, unsaved: [] });
  }

  update(request: CommitRequest): Promise<UpdateOutcome & { base: string }> {
    const { worktrees } = this.parts;
    return this.inWorktree('update', request, async landing => {
      const { record, repository, trees, thread } = landing;
      const baseTree = async (): Promise<string> =>
        (await readFork(landing, await repository.git.text(['rev-parse', 'HEAD']))).tree;
      await requireSaved(this.parts, landing, request);
      await fetch(landing);
      const before = await baseTree();
      const { sources, conflicts, replaced } = await update(landing, 'all');
      thread.noteStayedOut(null);
      const needsSetup =
        !!worktrees.setupCommand.command &&
        !conflicts.some(namesDependencies) &&
        (await trees.changedPaths(before, await baseTree())).some(namesDependencies);
      if (needsSetup) worktrees.setups.retry(record);
      return {
        base: baseName(record),
        sources,
        conflicts: namesIn(record, conflicts),
        replaced: namesIn(record, replaced),
      };
    });
  }

  abortUpdate(request: WriteRequest): Promise<void> {
    return this.inWorktree('update', request, async landing => {
      await abortOperation(landing);
      landing.thread.noteStayedOut(null);
    });
  }

  resolveDeleted(request: WriteRequest, file: string, keep: boolean): Promise<void> {
    return this.inWorktree('update', request, landing =>
      resolveDeleted(landing, pathInRepository(landing.record, file), keep),
    );
  }

  /** With `withBase`, commits of the base that its remote branch lacks go along. */
  publish(request: CommitRequest, withBase: boolean): Promise<PublishOutcome> {
    return this.inWorktree('publish', request, async landing => {
      await requireSaved(this.parts, landing, request);
      const outcome = await publish(landing, withBase);
      return { ...outcome, leftOut: inCheckout(landing.record, outcome.leftOut) };
    });
  }

  /** Removes a worktree, and archives its threads. `confirm` may refuse, once the worktree's other jobs have ended. */
  async discard(record: WorktreeRecord, request: JobRequest, confirm: () => Promise<void>): Promise<void> {
    this.parts.threads.requireIdleWorktree(record);
    await this.parts.worktrees.remove(record, request, confirm);
    for (const { id, archived } of this.parts.threads.inWorktree(record))
      if (!archived)
        await this.parts.threads.use(id, async thread => {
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
      dropped = namesIn(record, await this.parts.worktrees.read(record, onlyInFolder)).filter(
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
    return this.parts.worktrees.of(this.parts.threads.use(threadId, ({ header }) => header));
  }

  private inWorktree<T>(kind: JobKind, request: CommitRequest, work: (landing: Landing) => Promise<T>): Promise<T> {
    const record = this.recordOf(request.threadId);
    this.parts.threads.requireIdleWorktree(record);
    return this.parts.threads.runJob(kind, request, (job, thread) =>
      claim(this.parts, thread, record, request, job, work),
    );
  }
}
