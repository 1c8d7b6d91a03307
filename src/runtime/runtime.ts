import { EventEmitter } from 'node:events';
import { settlesWithin } from '../system/async';
import { errorMessage } from '../system/errors';
import { writeDueTime } from '../system/fs/dueTimes';
import { jsonFilesIn } from '../system/fs/jsonFile';
import { isFile, samePath } from '../system/fs/paths';
import type { Log } from '../system/logging/logFile';
import type { Program } from '../system/process/programs';
import type { Agents } from './agents/agent';
import type { Automations } from './automations/automations';
import type { AutomationEvent } from './automations/model';
import type { StoreOptions } from './changes/store/changeStore';
import { automationsFile, checkLogsFolder, unfinishedFolder } from './changes/store/layout';
import type { Checkout } from './checkouts/checkout';
import { Checkouts } from './checkouts/checkouts';
import type { Worktrees } from './checkouts/worktrees/worktrees';
import { Checks } from './checks/checks';
import type { RuntimeEvent } from './history/model';
import type { ThreadStore } from './history/threadStore';
import type { Imports } from './imports/imports';
import { Clock } from './jobs/clock';
import type { Landings } from './landing/landings';
import { Preferences } from './permissions/preferences';
import { Sandboxes } from './sandbox/sandboxes';
import { ThreadDefaults } from './threads/defaults';
import { Outcomes } from './threads/outcomes';
import { Schedule } from './threads/schedule';
import { Servers } from './threads/servers';
import { Threads } from './threads/threads';

const MAX_PATH_LENGTH = 4096;
/** A job that is stuck where it cannot be stopped must not keep this process from ending. */
const STOP_JOBS_MS = 5000;
/** Reading what is planned must not hold up the first client. */
const READ_PLANS_AFTER_MS = 1000;

interface RuntimeOptions {
  workspace: string;
  store: ThreadStore;
  agents: Agents;
  changes: Omit<StoreOptions, 'emit' | 'log'>;
  /** Our own program, which ends a job's programs or a check if this process dies. */
  reaper?: Program;
  log: Log;
}

/** Wires a workspace's parts together. Those behind a method are loaded at the first need, to keep the start quick. */
export class Runtime extends EventEmitter<{ event: [RuntimeEvent]; automation: [AutomationEvent] }> {
  readonly workspace: string;
  readonly agents: Agents;
  readonly preferences: Preferences;
  readonly defaults: ThreadDefaults;
  readonly sandboxes: Sandboxes;
  readonly checkouts: Checkouts;
  readonly checks: Checks;
  readonly threads: Threads;
  readonly outcomes: Outcomes;
  readonly servers: Servers;
  private readonly clock: Clock;
  private readonly schedule: Schedule;
  private readonly readingPlans = setTimeout(() => this.readPlans(), READ_PLANS_AFTER_MS).unref();
  private readonly logError: (error: unknown) => void;
  private isClosing = false;
  private loadingWorktrees?: Promise<Worktrees>;
  private loadingLandings?: Promise<Landings>;
  private loadingImports?: Promise<Imports>;
  private loadedAutomations?: Automations;

  constructor(private readonly options: RuntimeOptions) {
    super();
    this.setMaxListeners(0);
    const { workspace, store, agents, changes, reaper, log } = options;
    const emit = (event: RuntimeEvent): void => void this.emit('event', event);
    this.logError = error => log(errorMessage(error));
    this.workspace = workspace;
    this.agents = agents;
    this.preferences = new Preferences(store.preferencesFile);
    this.defaults = new ThreadDefaults(this.preferences, agents);
    this.sandboxes = new Sandboxes({
      workspace,
      home: changes.home,
      checkLogs: checkLogsFolder(changes.folder),
      preferences: this.preferences,
      environment: changes.loginEnvironment,
      onGrant: () => {
        this.threads.reviewRequests();
        emit({ type: 'preferencesChanged' });
      },
    });
    this.checkouts = new Checkouts(workspace, {
      ...changes,
      sandboxes: this.sandboxes,
      reaper,
      log,
      emit,
      setUpWorktree: async (root, stop) => (await this.worktrees()).setups.beforeTurn(root, stop),
      onJob: (event, job, checkout) => {
        this.threads.announceJob(event, job, checkout);
        if (event !== 'ended') return;
        this.outcomes.afterWrites(checkout);
        // These two make no work, and the first turn is not to compete with a reading of the worktree.
        if (job.kind !== 'create' && job.kind !== 'setup') void this.refreshStages([checkout, this.checkouts.folder]);
        this.servers.afterJob(job, checkout);
      },
    });
    this.checks = new Checks({
      workspace,
      folder: changes.folder,
      environment: changes.loginEnvironment,
      reaper,
      emit,
    });
    const { preferences, checkouts, checks } = this;
    this.threads = new Threads({ workspace, store, agents, preferences, checkouts, checks, emit, log });
    this.outcomes = new Outcomes({ threads: this.threads, checks, checkouts, log });
    this.servers = new Servers({ threads: this.threads, checkouts, log });
    this.clock = new Clock(time => writeDueTime(changes.home, workspace, time), log);
    this.schedule = new Schedule({
      threads: this.threads,
      clock: this.clock,
      catchUp: async threadId => (await this.landings()).catchUp(threadId),
      log,
    });
    agents.onCatalogChange(() => emit({ type: 'agentsChanged' }));
    this.on('event', event => {
      this.schedule.observe(event);
      this.outcomes.observe(event);
      this.servers.observe(event);
      if (event.type === 'turnEnded') void this.refreshStages([this.threads.use(event.threadId, one => one.checkout)]);
    });
    // Opening them finishes what an earlier process left.
    if (jsonFilesIn(unfinishedFolder(changes.folder)).length > 0) this.landings().catch(this.logError);
  }

  get isWorking(): boolean {
    return this.threads.busy || this.checkouts.jobs.length > 0 || !!this.loadedAutomations?.busy;
  }

  /** It is working, or has a scheduled message to send. */
  get busy(): boolean {
    return this.isWorking || !this.schedule.isEmpty;
  }

  /** It is busy, or an automation will fall due, for which it has to be running or be woken. */
  get hasWorkAhead(): boolean {
    return this.busy || this.clock.keys.length > 0;
  }

  get hasAutomations(): boolean {
    return isFile(automationsFile(this.options.changes.folder));
  }

  serves(path: string): boolean {
    return path.length <= MAX_PATH_LENGTH && samePath(path, this.workspace);
  }

  worktrees(): Promise<Worktrees> {
    return (this.loadingWorktrees ??= Promise.all([
      import('./checkouts/worktrees/worktrees'),
      this.checkouts.store(),
    ]).then(([{ Worktrees }, store]) =>
      new Worktrees(this.checkouts, store, {
        endAgentsIn: root => this.agents.leave(root),
        isConfined: worktree => this.threads.confinedIn(worktree).some(({ session }) => session),
        onChange: worktree => this.threads.announceWorktree(worktree, worktree.setup),
      }).recover(),
    ));
  }

  landings(): Promise<Landings> {
    const loading = (): Promise<Landings> =>
      Promise.all([import('./landing/landings'), this.worktrees(), this.checkouts.store()]).then(
        ([{ Landings }, worktrees, store]) => {
          const { threads, checkouts, checks, preferences } = this;
          return Landings.open({ threads, checkouts, checks, preferences, worktrees, store });
        },
      );
    return (this.loadingLandings ??= loading());
  }

  /** Without `changed`, the files of every worktree are looked at. A folder that has none loads nothing for this. */
  async refreshStages(changed?: Checkout[]): Promise<void> {
    if (this.isClosing || !this.threads.summaries().some(({ worktree }) => worktree)) return;
    await this.landings().then(({ stages }) => stages.refresh(changed), this.logError);
  }

  imports(): Promise<Imports> {
    return (this.loadingImports ??= import('./imports/imports').then(({ Imports }) => new Imports(this)));
  }

  async automations(): Promise<Automations> {
    const { Automations } = await import('./automations/automations');
    return (this.loadedAutomations ??= new Automations({
      parts: this,
      file: automationsFile(this.options.changes.folder),
      clock: this.clock,
      emit: event => void this.emit('automation', event),
      log: this.options.log,
    }));
  }

  async close(): Promise<void> {
    this.isClosing = true;
    clearTimeout(this.readingPlans);
    this.clock.stop();
    await Promise.all([
      this.loadedAutomations && settlesWithin(this.loadedAutomations.close(), STOP_JOBS_MS),
      this.threads.halt(),
      settlesWithin(this.checkouts.stopJobs(), STOP_JOBS_MS),
      this.agents.close(),
    ]);
    await Promise.all([this.outcomes.close(), this.servers.close()]);
    await this.loadingLandings?.then(({ stages }) => stages.close(), this.logError);
    await this.checkouts.close();
  }

  private readPlans(): void {
    this.schedule.readStored();
    if (!this.hasAutomations) return;
    // Whoever keeps this process alive learns that it has work ahead.
    this.automations().then(() => this.emit('event', { type: 'jobsChanged' }), this.logError);
  }
}
