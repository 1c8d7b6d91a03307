// The job that merges one or more threads into their bases. Each lands, or stays out with its reason.
import pLimit from 'p-limit';
import { GitError } from '../../system/process/git';
import { groupBy } from '../changes/model';
import { inCheckout, pathInCheckout } from '../checkouts/model';
import { ignoredWork } from '../checkouts/worktrees/notWork';
import { baseBranchOf, baseName, type WorktreeRecord } from '../checkouts/worktrees/record';
import { runsLater } from '../checkouts/worktrees/runsLater';
import type { LeftOut } from '../checkouts/worktrees/work';
import { Refusal } from '../errors';
import type { StayedOut } from '../history/model';
import type { Job } from '../jobs/job';
import { writeChoicesFor } from '../threads/restores';
import type { Thread } from '../threads/thread';
import { claim, requireSaved } from './claim';
import { refused, Transaction, type Landed } from './land';
import type { CommitRequest, Parts } from './model';
import { prepare, type Candidate } from './prepare';
import { Verifier, type Failure } from './verify';

const MAX_KEPT_NAMES = 200;

export interface MergeRequest extends CommitRequest {
  /** In the order in which they are to land. `threadId` is the first. */
  threadIds: string[];
  /** The folder remembers it. */
  squash?: boolean;
  noCheck?: boolean;
}

export interface MergeResult {
  threadId: string;
  base: string;
  /** Absent also when the base had all of the work already. */
  commit?: string;
  isSquashed?: boolean;
  stayedOut?: StayedOut;
  leftOut: LeftOut[];
  withheld?: string[];
  runsLater?: string[];
}

/** A thread of the job. Its forks share its worktree, and so its result. */
interface Entry {
  thread: Thread;
  record: WorktreeRecord;
  leftOut: LeftOut[];
  withheld?: string[];
  runsLater?: string[];
  result?: Landed;
}

export class Merges {
  /** Landings wait here for each other, once their own commits are made. */
  private readonly queue = pLimit(1);

  constructor(private readonly parts: Parts) {}

  async run(request: MergeRequest): Promise<MergeResult[]> {
    const { threads, worktrees, preferences } = this.parts;
    const held: ReturnType<typeof threads.hold>[] = [];
    try {
      for (const id of request.threadIds) held.push(threads.hold(id));
      const records = held.map(({ thread }) => worktrees.of(thread.header));
      const entries = held.flatMap(({ thread }, index): Entry[] => {
        const record = records[index];
        return record && records.indexOf(record) === index ? [{ thread, record, leftOut: [] }] : [];
      });
      if (request.squash !== undefined) preferences.update({ squash: request.squash });
      const squash = !!preferences.read().squash;
      await this.runJob(entries, request, squash);
      return held.flatMap(({ thread }, index) =>
        entries.filter(entry => entry.record === records[index]).map(entry => resultOf(thread, entry, squash)),
      );
    } finally {
      for (const { release } of held) release();
    }
  }

  private async runJob(entries: Entry[], request: MergeRequest, squash: boolean): Promise<void> {
    for (const entry of entries) {
      try {
        this.parts.threads.requireIdleWorktree(entry.record);
        entry.thread.noteStayedOut(null);
      } catch (error) {
        if (entries.length === 1) throw error;
        entry.result = refused(error);
      }
    }
    const idle = entries.filter(entry => !entry.result);
    const [first, ...others] = idle.map(({ thread }) => thread.checkout.jobs);
    const work = async (job: Job): Promise<void> => {
      try {
        await this.land(idle, request, squash, job);
      } catch (error) {
        const undecided = idle.filter(entry => !entry.result);
        if (job.command?.end?.outcome !== 'completed') undecided[0]?.thread.keepOutput(job);
        if (!idle.some(({ result }) => result && 'commit' in result)) throw error;
        const { message } = error instanceof Refusal ? error : new Error('The landing was cut off.');
        for (const entry of undecided) entry.result = { reason: 'refused', message };
      } finally {
        for (const entry of idle) {
          entry.thread.noteStayedOut(stayedOutOf(entry) ?? null);
          if (entry.result && !('reason' in entry.result)) entry.thread.markRead(true);
        }
      }
    };
    await first?.run('merge', request, work, others);
  }

  private async land(entries: Entry[], request: MergeRequest, squash: boolean, job: Job): Promise<void> {
    const candidates = new Map<Candidate, Entry>();
    for (const entry of entries) {
      if (entries.length > 1) job.note(entry.record.branchName);
      const prepared = await this.prepare(entry, request, squash, job).catch(refused);
      if ('landing' in prepared) {
        entry.leftOut = prepared.leftOut;
        entry.withheld = ignoredWork(prepared.landing, entry.thread.header.id);
        entry.runsLater = await runsLater(prepared.landing, prepared);
        candidates.set(prepared, entry);
      } else entry.result = 'conflicts' in prepared ? { reason: 'conflict', files: prepared.conflicts } : prepared;
      if (job.command?.end?.outcome === 'failed' && entry.result) entry.thread.keepOutput(job);
    }
    const byBase = groupBy([...candidates.keys()], ({ landing }) => baseName(landing.record));
    for (const [branch, group] of byBase)
      await job.inQueue(this.queue, () => this.landOn(branch, group, entries, request, job));
  }

  private prepare(
    { thread, record }: Entry,
    request: MergeRequest,
    squash: boolean,
    job: Job,
  ): ReturnType<typeof prepare> {
    return claim(this.parts, thread, record, request, job, async landing => {
      await requireSaved(this.parts, landing, request);
      if (baseBranchOf(record)) return prepare(landing, squash);
      const base = baseName(record);
      throw new Refusal(
        'invalid',
        `The worktree began from ${base}, which is no local branch. Publish it, or apply it to the folder.`,
      );
    });
  }

  private async landOn(
    branch: string,
    group: Candidate[],
    entries: Entry[],
    request: MergeRequest,
    job: Job,
  ): Promise<void> {
    const { parts } = this;
    const folder = await parts.worktrees.openFolder();
    const { command } = parts.checks.settings;
    const verifier = command && !request.noCheck ? new Verifier(parts, folder, command, job) : undefined;
    const choices = writeChoicesFor(job, request, parts.checkouts);
    const onResult = ({ thread }: { thread: Thread }, result: Landed, failure?: Failure): void => {
      for (const entry of entries) if (entry.thread === thread) entry.result = result;
      if (!failure) return;
      const { exitCode, output } = failure.run;
      const end = { outcome: 'failed', exitCode } as const;
      thread.keepOutput({ id: job.id, kind: 'merge', command: { text: failure.command, end }, output });
    };
    try {
      await new Transaction({ parts, folder, branch, job, choices, verifier, onResult }).land(group);
    } catch (error) {
      throw error instanceof GitError ? new Refusal('storageFailed', error.message) : error;
    } finally {
      await verifier?.close();
    }
  }
}

function stayedOutOf({ record, result }: Entry): StayedOut | undefined {
  if (!result || !('reason' in result)) return undefined;
  const files = result.files?.slice(0, MAX_KEPT_NAMES).map(file => pathInCheckout(record, file));
  return { ...result, files, base: baseName(record) };
}

function resultOf({ header }: Thread, entry: Entry, squash: boolean): MergeResult {
  const { record, result, leftOut } = entry;
  const commit = result && 'commit' in result ? result.commit : undefined;
  return {
    threadId: header.id,
    base: baseName(record),
    commit,
    isSquashed: commit ? squash : undefined,
    stayedOut: stayedOutOf(entry),
    leftOut: inCheckout(record, leftOut),
    withheld: entry.withheld?.slice(0, MAX_KEPT_NAMES),
    runsLater: commit ? entry.runsLater?.slice(0, MAX_KEPT_NAMES).map(file => pathInCheckout(record, file)) : undefined,
  };
}
