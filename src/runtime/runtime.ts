import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { pacer } from '../system/async';
import { errorMessage } from '../system/errors';
import type { Log } from '../system/logging/logFile';
import { samePath } from '../system/fs/paths';
import type { Program } from '../system/process/programs';
import type { Agents } from './agents/agent';
import type { StoreOptions } from './changes/store/changeStore';
import { unfinishedRoots } from './changes/store/layout';
import type { Checkout } from './checkouts/checkout';
import { Checkouts } from './checkouts/checkouts';
import type { SetupState, Worktree } from './checkouts/model';
import { Checks } from './checks/checks';
import { Refusal } from './errors';
import type { ForkPoint } from './threads/fork';
import type { Activity, Config, Owner, RuntimeEvent, ThreadHeader, ThreadSummary, ThreadView } from './model';
import { Preferences } from './permissions/preferences';
import { searchFor, type Match } from './threads/search';
import { checkConfig, withoutLeftovers } from './threads/config';
import { ThreadDefaults } from './threads/defaults';
import { Outcomes } from './threads/outcomes';
import { forkName } from './threads/names';
import { Thread } from './threads/thread';
import { activityAtRest, summaryOf, type LogRecord, type ThreadLog } from './threads/store/threadLog';
import type { ThreadStore } from './threads/store/threadStore';
import { Schedule, scheduledTime } from './turns/schedule';
import type { Worktrees } from './checkouts/worktrees/worktrees';

const MAX_PATH_LENGTH = 4096;
/** Reading every thread's summary must not hold up the first client. */
const READ_SCHEDULE_AFTER_MS = 1000;

interface ThreadOrigin {
  origin?: { id: string; past: LogRecord[] };
  worktree?: Worktree;
  imported?: Pick<ThreadHeader, 'importedSessionId' | 'isAutoNamed'>;
}

interface RuntimeOptions {
  workspace: string;
  store: ThreadStore;
  agents: Agents;
  changes: Omit<StoreOptions, 'emit' | 'log'>;
  /** Our own program, which ends a set-up or a check if this process dies. */
  reaper?: Program;
  log: Log;
}

/** A workspace's threads. A thread is in memory only while its agent has it open or somebody holds it. */
export class Runtime extends EventEmitter<{ event: [RuntimeEvent] }> {
  readonly preferences: Preferences;
  readonly defaults: ThreadDefaults;
  readonly checkouts: Checkouts;
  readonly checks: Checks;
  readonly outcomes: Outcomes;
  private readonly loaded = new Map<string, { thread: Thread; holders: number }>();
  private readonly schedule = new Schedule(id => this.sendScheduled(id));
  private readonly scheduleReading = setTimeout(() => this.readSchedule(), READ_SCHEDULE_AFTER_MS).unref();
  private loadingWorktrees?: Promise<Worktrees>;

  constructor(private readonly options: RuntimeOptions) {
    super();
    this.setMaxListeners(0);
    this.preferences = new Preferences(options.store.preferencesFile);
    this.defaults = new ThreadDefaults(this.preferences, options.agents, options.log);
    options.agents.onCatalogChange(() => this.emit('event', { type: 'agentsChanged' }));
    this.on('event', event => {
      if (event.type === 'queue') this.schedule.set(event.threadId, scheduledTime(event.queue));
      if (event.type === 'deleted') this.schedule.set(event.threadId);
    });
    const { workspace, changes, log } = options;
    this.checkouts = new Checkouts(
      workspace,
      { ...changes, log, emit: event => this.emit('event', event) },
      async root => (await this.worktrees()).retryFailedSetup(root),
    );
    const { folder, loginEnvironment: environment } = changes;
    this.checks = new Checks({ workspace, folder, environment, reaper: options.reaper });
    this.outcomes = new Outcomes({
      ...{ checks: this.checks, checkouts: this.checkouts, log },
      summaries: () => this.list().map(({ summary }) => summary),
      use: (id, action) => this.use(id, action),
    });
    this.on('event', event => this.outcomes.observe(event));
    // Opening a checkout's changes finishes what an earlier process left.
    for (const root of unfinishedRoots(changes.folder)) void this.checkouts.at(root).changes();
  }

  get agents(): Omit<Agents, 'session' | 'close'> {
    return this.options.agents;
  }

  get workspace(): string {
    return this.options.workspace;
  }

  get loadedCount(): number {
    return this.loaded.size;
  }

  get busy(): boolean {
    return (
      !this.schedule.isEmpty ||
      [...this.loaded.values()].some(({ thread: { activity } }) => activity.activeTurnId || activity.hasBackgroundWork)
    );
  }

  worktrees(): Promise<Worktrees> {
    return (this.loadingWorktrees ??= Promise.all([
      import('./checkouts/worktrees/worktrees'),
      this.checkouts.store(),
    ]).then(([{ Worktrees }, store]) =>
      new Worktrees(this.checkouts, store, {
        reaper: this.options.reaper,
        endAgentsIn: root => this.agents.leave(root),
        onChange: worktree => this.announceWorktree(worktree, worktree.setup),
      }).recover(),
    ));
  }

  threadsIn({ id }: Worktree): ThreadSummary[] {
    return this.options.store.summaries().filter(({ worktree }) => worktree?.id === id);
  }

  /** Keeps turns away from a thread's forks too, since they work in the same worktree. */
  whileWorktreeIdle<T>(worktree: Worktree, action: string, work: () => Promise<T>): Promise<T> {
    const ids = this.threadsIn(worktree)
      .flatMap(({ id, archived }) => (archived ? [] : id))
      .sort();
    return ids.reduceRight((inner, id) => () => this.operate(id, thread => thread.whileIdle(action, inner)), work)();
  }

  announceWorktree(worktree: Worktree, setup?: SetupState): void {
    for (const { id } of this.threadsIn(worktree)) this.emit('event', { type: 'worktreeUpdated', threadId: id, setup });
  }

  serves(path: string): boolean {
    return path.length <= MAX_PATH_LENGTH && samePath(path, this.workspace);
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
    this.emit('event', { type: 'created', threadId: header.id, thread: view });
    this.prepare(header.config.providerId, this.checkouts.of(header));
    return view;
  }

  /** Starts what a first message would wait for: the agent with a session, and the checkout's first snapshot. */
  prepare(providerId: string | undefined, checkout: Checkout): void {
    if (checkout.state !== 'ready') return;
    this.agents.warm(providerId, checkout);
    void checkout.changes().then(tracker => tracker.prepare());
  }

  fork(
    id: string,
    point: ForkPoint | undefined,
    { owner, config, name, worktree }: { owner?: Owner; config: Config; name?: string; worktree?: Worktree },
  ): ThreadView {
    const { header, past } = this.use(id, source => ({ header: source.header, past: source.recordsUpTo(point) }));
    return this.create(
      owner ?? header.owner,
      withoutLeftovers({ ...header.config, ...config }, header.config),
      name ??
        (past.length > 0
          ? forkName(
              header.name,
              this.options.store.summaries().map(other => other.name),
            )
          : undefined),
      { origin: { id, past }, worktree: worktree ?? header.worktree },
    );
  }

  /** The id of the thread that has or had each session of an agent's. */
  async threadsBySession(): Promise<Map<string, string>> {
    const [{ store }, pace, owners] = [this.options, pacer(), new Map<string, string>()];
    for (const { id, sessionIds } of store.summaries()) {
      if (pace.isDue()) await pace.pause();
      for (const sessionId of sessionIds ?? store.rebuildSummary(id)?.sessionIds ?? []) owners.set(sessionId, id);
    }
    return owners;
  }

  /** Gives a function that finds `text` in one thread. */
  search(text: string): (thread: ThreadSummary) => Promise<Match | undefined> {
    const find = searchFor(text);
    return ({ id, name }) => find(this.options.store.logFile(id), name);
  }

  list(): { summary: ThreadSummary; activity: Activity }[] {
    return this.options.store.summaries().map(summary => {
      const thread = this.loaded.get(summary.id)?.thread;
      if (thread) return { summary: summaryOf(thread.header), activity: thread.activity };
      return { summary, activity: activityAtRest(summary) };
    });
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
      thread.control.operations.run(() => {
        if (this.loaded.get(id)?.thread !== thread) throw new Refusal('threadNotFound', 'There is no such thread.');
        return action(thread);
      }),
    );
  }

  /** Needs no readable log, so that a damaged thread can be deleted too. */
  delete(id: string): void {
    this.loaded.get(id)?.thread.control.requireIdle('deleting it');
    const { session, importedSessionId } = this.headerOf(id) ?? {};
    this.options.store.delete(id);
    if (session) this.agents.discard(session, session.sessionId === importedSessionId ? 'close' : 'delete');
    this.checkouts
      .store()
      .then(store => store.forget(id))
      .catch((error: unknown) => this.options.log(`Its snapshots were not removed: ${errorMessage(error)}`));
    this.loaded.delete(id);
    this.emit('event', { type: 'deleted', threadId: id });
  }

  async setCheck(...settings: Parameters<Checks['settings']['set']>): Promise<void> {
    this.checks.settings.set(...settings);
    this.emit('event', { type: 'checkChanged' });
    await this.outcomes.refreshChecks();
  }

  reviewRequests(): void {
    for (const { thread } of this.loaded.values()) thread.reviewRequests();
  }

  async close(): Promise<void> {
    clearTimeout(this.scheduleReading);
    this.schedule.close();
    const halted = [...this.loaded.values()].map(({ thread }) => thread.control.halt());
    await Promise.all([...halted, this.options.agents.close()]);
    await this.outcomes.close();
    await this.checkouts.close();
  }

  private readSchedule(): void {
    try {
      for (const { summary } of this.list()) if (summary.sendAt) this.schedule.set(summary.id, summary.sendAt);
    } catch (error) {
      this.options.log(`Scheduled messages could not be read: ${errorMessage(error)}`);
    }
  }

  private sendScheduled(id: string): void {
    this.operate(id, ({ control }) => control.sendScheduled()).catch((error: unknown) =>
      this.options.log(`A scheduled message stays queued: ${errorMessage(error)}`),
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
      checkout: this.checkouts.of(log.header),
      checks: this.checks,
      preferences: this.preferences,
      onRulesAdded: () => this.reviewRequests(),
      onAgentChosen: config => this.defaults.rememberChoice(config),
      emit: event => this.emit('event', { ...event, threadId }),
      onRest: () => this.unloadIfUnused(threadId),
    });
  }

  private unloadIfUnused(id: string): void {
    const entry = this.loaded.get(id);
    if (entry?.holders === 0 && entry.thread.control.isAtRest) this.loaded.delete(id);
  }
}
