import { randomUUID } from 'node:crypto';
import { errorMessage } from '../../system/errors';
import { placeFor } from '../agents/agent';
import type { Checkout } from '../checkouts/checkout';
import type { Checkouts } from '../checkouts/checkouts';
import { rootOf, type SetupState, type Worktree } from '../checkouts/model';
import { Refusal } from '../errors';
import { forkRecords, type ForkPoint } from '../history/fork';
import type { Activity, Owner, RuntimeEvent, ThreadHeader, ThreadSummary, ThreadView } from '../history/model';
import { forkName } from '../history/names';
import { searchFor, type Match } from '../history/search';
import { activityAtRest, type LogRecord, type ThreadLog } from '../history/threadLog';
import type { ThreadStore } from '../history/threadStore';
import type { Job, JobKind, JobRequest } from '../jobs/job';
import type { JobEvent } from '../jobs/jobs';
import type { Config } from '../model';
import type { RunnerOptions } from '../turns/turnRunner';
import { checkConfig, withoutLeftovers } from './config';
import { Thread } from './thread';

interface ThreadOrigin {
  origin?: { id: string; past: LogRecord[] };
  worktree?: Worktree;
  imported?: Pick<ThreadHeader, 'importedSessionId' | 'isAutoNamed'>;
}

interface Options extends Pick<RunnerOptions, 'workspace' | 'agents' | 'checks' | 'preferences' | 'log'> {
  store: ThreadStore;
  checkouts: Checkouts;
  emit: (event: RuntimeEvent) => void;
}

/** A workspace's threads. A thread is in memory only while its agent has it open or somebody holds it. */
export class Threads {
  private readonly loaded = new Map<string, { thread: Thread; holders: number }>();

  constructor(private readonly options: Options) {}

  get loadedCount(): number {
    return this.loaded.size;
  }

  get busy(): boolean {
    return [...this.loaded.values()].some(
      ({ thread: { activity } }) => activity.activeTurnId || activity.hasBackgroundWork,
    );
  }

  summaries(): ThreadSummary[] {
    return this.options.store.summaries();
  }

  /** A thread's forks work in its worktree too. */
  inWorktree({ id }: Worktree): ThreadSummary[] {
    return this.summaries().filter(({ worktree }) => worktree?.id === id);
  }

  inCheckout({ root }: Checkout): ThreadSummary[] {
    return this.summaries().filter(summary => rootOf(summary, this.options.workspace) === root);
  }

  hasTurnIn({ id }: Worktree): boolean {
    return [...this.loaded.values()].some(
      ({ thread }) => thread.header.worktree?.id === id && thread.activity.activeTurnId,
    );
  }

  /** A worktree's files are all its threads' work, so one sandboxed thread among them is enough. */
  confinedIn(worktree: Worktree): ThreadHeader[] {
    return this.inWorktree(worktree)
      .flatMap(({ id }) => this.headerOf(id) ?? [])
      .filter(({ config }) => config.sandbox);
  }

  requireIdleWorktree(worktree: Worktree): void {
    for (const { id } of this.inWorktree(worktree)) this.loaded.get(id)?.thread.runner.requireIdle();
  }

  runJob<T>(
    kind: JobKind,
    request: JobRequest & { threadId: string },
    work: (job: Job, thread: Thread) => Promise<T>,
  ): Promise<T> {
    return this.use(request.threadId, thread => thread.runJob(kind, request, job => work(job, thread)));
  }

  /** Tells the threads that the job concerns. */
  announceJob(event: JobEvent, job: Job, checkout: Checkout): void {
    const { checkouts, emit } = this.options;
    const concerned = this.summaries().filter(({ id, worktree }) =>
      checkout === checkouts.folder ? id === job.threadId : worktree?.checkout === checkout.root,
    );
    if (event !== 'updated') emit({ type: 'jobsChanged' });
    for (const summary of concerned) {
      const { id: threadId, worktree } = summary;
      if (event === 'updated') emit({ type: 'jobUpdated', threadId, job });
      else this.announceActivity(summary);
      if (event === 'ended' && worktree) emit({ type: 'worktreeUpdated', threadId });
    }
  }

  announceActivity(summary: ThreadSummary): void {
    this.options.emit({ type: 'activity', threadId: summary.id, activity: this.activityOf(summary) });
  }

  announceWorktree(worktree: Worktree, setup?: SetupState): void {
    for (const { id } of this.inWorktree(worktree)) this.options.emit({ type: 'worktreeUpdated', threadId: id, setup });
  }

  create(owner: Owner, config: Config, name?: string, origin?: ThreadOrigin): ThreadView {
    return this.announce(this.createUnannounced(owner, config, name, origin));
  }

  createUnannounced(
    owner: Owner,
    config: Config,
    name?: string,
    { origin, worktree, imported }: ThreadOrigin = {},
  ): ThreadView {
    const now = new Date().toISOString();
    const header = {
      id: `thread_${randomUUID()}`,
      name,
      worktree,
      archived: false,
      owner,
      createdAt: now,
      lastActiveAt: now,
      turnCount: 0,
      config: checkConfig(config),
      queue: [],
      allowedScopes: [],
      scopeTexts: {},
      allowsEdits: false,
      forkedFromId: origin?.id,
      ...imported,
    };
    return this.threadFrom(this.options.store.create(header, origin?.past ?? [])).view;
  }

  announce(view: ThreadView): ThreadView {
    const { header } = view;
    this.options.emit({ type: 'created', threadId: header.id, thread: view });
    this.prepare(header.config, this.options.checkouts.of(header));
    return view;
  }

  /** Starts what a first message would wait for: the agent with a session, and the checkout's first snapshot. */
  prepare(config: Config, checkout: Checkout): void {
    if (!checkout.isReady) return;
    this.options.agents.warm(config.providerId, placeFor(checkout, config));
    void checkout.changes().then(tracker => tracker.prepare());
  }

  fork(
    id: string,
    point: ForkPoint | undefined,
    { owner, config, name, worktree }: { owner?: Owner; config: Config; name?: string; worktree?: Worktree },
  ): ThreadView {
    const { header, past } = this.use(id, source => ({
      header: source.header,
      past: forkRecords(source.record.log, point),
    }));
    return this.create(
      owner ?? header.owner,
      withoutLeftovers({ ...header.config, ...config }, header.config),
      name ??
        (past.length > 0
          ? forkName(
              header.name,
              this.summaries().map(other => other.name),
            )
          : undefined),
      { origin: { id, past }, worktree: worktree ?? header.worktree },
    );
  }

  /** Gives a function that finds `text` in one thread. */
  search(text: string): (thread: ThreadSummary) => Promise<Match | undefined> {
    const find = searchFor(text);
    return ({ id, name }) => find(this.options.store.logFile(id), name);
  }

  /** The newest first. */
  list(): readonly ThreadSummary[] {
    this.options.store.rescan();
    // An earlier release left these without a name.
    for (const { id, name, sendAt } of this.summaries())
      if (sendAt && !name) this.use(id, ({ record }) => record.nameAfterScheduled());
    return this.options.store.newestFirst();
  }

  isWaiting(id: string): boolean {
    const activity = this.loaded.get(id)?.thread.activity;
    return !!(activity?.waitingOnApproval || activity?.waitingOnInput);
  }

  /** Keeps a thread in memory until `release` is called. */
  hold(id: string): { thread: Thread; release: () => void } {
    const entry = this.loaded.get(id) ?? { thread: this.threadFrom(this.options.store.open(id)), holders: 0 };
    this.loaded.set(id, entry);
    entry.holders++;
    const release = (): void => {
      entry.holders--;
      this.unloadIfUnused(id);
    };
    return { thread: entry.thread, release };
  }

  /** Reads a thread as it is now. The thread stays in memory until a promise that `action` returns has settled. */
  use<T>(id: string, action: (thread: Thread) => T): T {
    const { thread, release } = this.hold(id);
    let result: T | undefined;
    try {
      return (result = action(thread));
    } finally {
      if (result instanceof Promise) result.then(release, release);
      else release();
    }
  }

  /** Changes a thread, once its earlier operations have ended. `action` may wait. */
  async operate<T>(id: string, action: (thread: Thread) => T | Promise<T>): Promise<T> {
    return this.use(id, thread =>
      thread.runner.operations(() => {
        if (this.loaded.get(id)?.thread !== thread) throw new Refusal('threadNotFound', 'There is no such thread.');
        return action(thread);
      }),
    );
  }

  /** Needs no readable log, so that a damaged thread can be deleted too. */
  delete(id: string): void {
    this.loaded.get(id)?.thread.requireAtRest('deleting it');
    const { session, importedSessionId } = this.headerOf(id) ?? {};
    this.options.store.delete(id);
    if (session) this.options.agents.discard(session, session.sessionId === importedSessionId ? 'close' : 'delete');
    this.options.checkouts
      .store()
      .then(store => store.forget(id))
      .catch((error: unknown) => this.options.log(`Its snapshots were not removed: ${errorMessage(error)}`));
    this.loaded.delete(id);
    this.options.emit({ type: 'deleted', threadId: id });
  }

  reviewRequests(): void {
    for (const { thread } of this.loaded.values()) thread.runner.active?.requests.review();
  }

  /** Resolves once the end of each running turn is stored. */
  async halt(): Promise<void> {
    await Promise.all([...this.loaded.values()].map(({ thread }) => thread.runner.halt()));
  }

  activityOf(summary: ThreadSummary): Activity {
    return (
      this.loaded.get(summary.id)?.thread.activity ?? {
        ...activityAtRest(summary),
        ...this.options.checkouts.activityFor(summary),
      }
    );
  }

  private headerOf(id: string): ThreadHeader | undefined {
    try {
      return this.use(id, ({ header }) => header);
    } catch {
      return undefined;
    }
  }

  private threadFrom(log: ThreadLog): Thread {
    const threadId = log.header.id;
    return new Thread(log, {
      ...this.options,
      checkout: this.options.checkouts.of(log.header),
      confines: ({ config, worktree }) => !!config.sandbox || (!!worktree && this.confinedIn(worktree).length > 0),
      onRulesAdded: () => this.reviewRequests(),
      emit: event => this.options.emit({ ...event, threadId }),
      onRest: () => this.unloadIfUnused(threadId),
    });
  }

  private unloadIfUnused(id: string): void {
    const entry = this.loaded.get(id);
    if (entry?.holders === 0 && entry.thread.runner.isAtRest) this.loaded.delete(id);
  }
}
