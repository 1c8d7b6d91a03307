import {
  endpointOf,
  isExternal,
  type AppServerRecord,
  type HubEvent,
  type HubRequest,
  type RuntimeTools,
} from '../../protocol/hub';
import { HubError } from '../../protocol/hubErrors';
import { isLoopbackUrl } from '../../system/loopback';
import { canonicalPath, samePath } from '../../system/fs/paths';
import { isWorkspace, setUpWorkspace } from '../../system/fs/workspace';
import type { LiveHub } from '../hub/hubDiscovery';
import { asHubError, type HubSession } from '../hub/hubSession';
import { RuntimeConnection, type ConnectionOptions } from './runtimeConnection';

interface FolderOptions extends ConnectionOptions {
  folder: string;
  home: string;
  session: HubSession;
  isTrusted(): boolean;
  runtimeTools(): RuntimeTools | undefined;
}

/** Errors after which the Hub that we know may no longer be the one that runs. */
const isHubGone = ({ code }: HubError): boolean =>
  code === 'hubUnavailable' || code === 'unauthorized' || code === 'hubStopping';

/** A folder's connection to the AppServer that the Hub keeps for it. */
export class FolderConnection extends RuntimeConnection {
  readonly root: string;
  private readonly session: HubSession;
  /** The next attempt must call ensure: the folder was opened, the user asked, or a new Hub appeared. */
  private wantsStart = true;
  /** Only opening the folder and the user's own Start may launch a Hub. */
  private mayLaunch = true;
  private ensuring = 0;
  private userStopped = false;
  /** The home folder has a `.craft` by accident, so it waits for Set Up. */
  private awaitsConsent: boolean;
  /** The error of a refused start is shown until something changes. */
  private startError?: HubError;
  private command?: { name: 'stop' | 'restart'; done: Promise<void> };

  constructor(protected override readonly options: FolderOptions) {
    super(options);
    this.root = canonicalPath(options.folder);
    this.awaitsConsent = samePath(this.root, options.home);
    this.session = options.session;
    this.session.dependents.add(this);
    this.session.on('state', this.onHubState).on('newHub', this.onNewHub).on('event', this.onHubEvent);
  }

  get needsHub(): boolean {
    return this.options.isTrusted() && this.isSetUp && !this.userStopped;
  }

  private get isSetUp(): boolean {
    return !this.awaitsConsent && isWorkspace(this.root);
  }

  async setUp(): Promise<void> {
    setUpWorkspace(this.root);
    this.awaitsConsent = false;
    await this.start();
  }

  async start(): Promise<void> {
    this.wantsStart = this.mayLaunch = true;
    this.userStopped = false;
    this.startError = undefined;
    if (!this.client) this.enter({ kind: 'starting' });
    await this.refresh();
    await this.settled();
  }

  stop(): Promise<void> {
    return this.run('stop', async hub => {
      await hub.client.call('POST /v1/appservers/stop', { workspacePath: this.root });
      this.userStopped = true;
    });
  }

  async restart(): Promise<void> {
    // A Hub that is only out of reach still has the old process, which a start would leave in place.
    if (this.session.state.kind === 'reconnecting' && this.needsHub) await this.session.acquire();
    if (!this.session.hub || !this.options.isTrusted() || !this.isSetUp) return this.start();
    await this.run('restart', async hub => {
      this.userStopped = false;
      this.enter({ kind: 'starting' });
      await this.recordStartError(hub.client.call('POST /v1/appservers/restart', this.startRequest()));
    });
    await this.settled();
  }

  override dispose(): void {
    this.session.dependents.delete(this);
    this.session.off('state', this.onHubState).off('newHub', this.onNewHub).off('event', this.onHubEvent);
    super.dispose();
  }

  /** Commands run one at a time, and a repeat joins the one under way. */
  private async run(name: 'stop' | 'restart', action: (hub: LiveHub) => Promise<void>): Promise<void> {
    while (this.command) {
      if (this.command.name === name) return this.command.done;
      await this.command.done.catch(() => {});
    }
    const { state } = this;
    if (state.kind === 'connected' && state.record && isExternal(state.record)) {
      const { pid } = state.record;
      throw new HubError(
        'externalAppServer',
        `The AppServer of ${this.root} (pid ${pid}) was not started by the Hub.`,
        { pid },
      );
    }
    const { hub } = this.session;
    if (!hub && state.kind === 'stopped') return void (this.userStopped = true);
    if (!hub) throw new HubError('hubUnavailable', 'The Hub cannot be reached.');
    this.cancelAttempt();
    this.wantsStart = false;
    this.startError = undefined;
    const done = action(hub).finally(() => {
      this.command = undefined;
      return this.refresh();
    });
    this.command = { name, done };
    return done;
  }

  private readonly onHubState = (): void => void this.refresh();

  private readonly onNewHub = (): void => {
    this.wantsStart = !this.userStopped;
    this.startError = undefined;
  };

  private readonly onHubEvent = ({ kind, workspacePath, data }: HubEvent): void => {
    if (!kind.startsWith('appserver.') || !workspacePath || !samePath(workspacePath, this.root)) return;
    if (kind === 'appserver.running') this.startError = undefined;
    if (kind === 'appserver.starting') this.userStopped = false;
    if (kind === 'appserver.exited' && data.stopped === true)
      this.userStopped = !data.restarting && !data.idle && !data.hubStopping;
    void this.refresh();
  };

  protected async reconcile(signal: AbortSignal): Promise<void> {
    if (this.command) return;
    if (!this.options.isTrusted()) return this.enter({ kind: 'stopped', cause: 'untrusted' });
    if (!this.isSetUp) {
      this.wantsStart = this.mayLaunch = true;
      return this.enter({ kind: 'setup' });
    }
    const { hub } = this.session;
    if (!hub) return this.awaitHub();
    this.mayLaunch = false;
    // The end of that ensure begins the next attempt.
    if (this.ensuring > 0 && !this.wantsStart) return;
    try {
      let record = await hub.client.inspect(this.root);
      signal.throwIfAborted();
      // Ensuring an unhealthy server would make DotCraft's Hub replace it, which is the user's decision.
      if (this.wantsStart && record.state !== 'unhealthy') return await this.ensure(hub);
      this.wantsStart = false;
      // DotCraft's Hub reports a foreign lock as running without having probed it.
      if (this.startError && record.state !== 'exited')
        record = { ...record, state: record.startedByHub ? record.state : 'stopped' };
      await this.follow(record, signal);
    } catch (error) {
      if (!signal.aborted && error instanceof HubError) {
        // A passing fault of the Hub's is tried again, and never costs a link that works.
        if (isHubGone(error)) this.session.recheck();
        else if (!this.client && error.code !== 'hubInternalError') return this.enter({ kind: 'failed', error });
      }
      throw error;
    }
  }

  private awaitHub(): void {
    const { state } = this.session;
    // An AppServer that still answers is of use without its Hub.
    if (this.client && !this.mayLaunch) return;
    if (this.mayLaunch) {
      this.mayLaunch = false;
      this.enter({ kind: 'starting' });
      // The outcome arrives as the session's state.
      this.session.acquire().catch(() => {});
      this.loadDialer();
    } else if (state.kind === 'failed') this.enter({ kind: 'failed', error: state.error });
    else if (state.kind === 'absent' || this.userStopped) this.enter({ kind: 'stopped', cause: 'hub' });
    else this.enter({ kind: state.kind === 'starting' ? 'starting' : 'reconnecting' });
  }

  /** The Hub's events during a start begin new attempts, so the ensure belongs to none of them. */
  private async ensure(hub: LiveHub): Promise<void> {
    this.wantsStart = false;
    if (!this.client) this.enter({ kind: 'starting' });
    this.ensuring++;
    await this.recordStartError(hub.client.ensure(this.startRequest()));
    this.ensuring--;
    await this.refresh();
  }

  private async recordStartError(start: Promise<unknown>): Promise<void> {
    try {
      await start;
    } catch (thrown) {
      const error = asHubError(thrown);
      this.wantsStart = isHubGone(error);
      if (isHubGone(error)) this.session.recheck();
      else this.startError = error;
    }
  }

  private startRequest(): HubRequest<'POST /v1/appservers/ensure'> {
    return {
      workspacePath: this.root,
      client: this.options.greeting.clientInfo,
      runtimeTools: this.options.runtimeTools(),
    };
  }

  private async follow(record: AppServerRecord, signal: AbortSignal): Promise<void> {
    if (this.ensuring > 0) return;
    switch (record.state) {
      case 'running': {
        const url = endpointOf(record, 'appServerWebSocket');
        if (!url || !isLoopbackUrl(url))
          throw new HubError('appServerUnhealthy', 'The Hub gave no loopback address for the AppServer.');
        this.userStopped = false;
        return this.connect(url, signal, record);
      }
      case 'unhealthy':
        return this.enter({ kind: 'unhealthy', record });
      case 'exited':
        // After a start that failed, the record has the exit code and stderr. Other refusals say more than it does.
        if (!this.startError || this.startError.code === 'appServerStartFailed')
          return this.enter({ kind: 'exited', record });
        return this.enter({ kind: 'failed', error: this.startError });
      case 'stopped':
        return this.enter(
          this.startError ? { kind: 'failed', error: this.startError } : { kind: 'stopped', cause: 'runtime' },
        );
      case 'starting':
        this.enter({ kind: 'starting' });
        return this.retryLater();
      default:
        this.enter({ kind: 'reconnecting', reason: record.state });
        return this.retryLater();
    }
  }
}
