import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { HubEvent } from '../../protocol/hub';
import { HubError } from '../../protocol/hubErrors';
import { errorMessage } from '../../system/errors';
import { discoverHub, hasCapability, hubIdentity, type LiveHub } from './hubDiscovery';
import { HubEventStream } from './hubEvents';
import { findOrLaunchHub, shutDownHub } from './hubLauncher';
import type { LaunchSettings } from './hubProgram';
import { retryDelay, type Timing } from '../timing';

const RELAUNCH_BUDGET = 3;
const RELAUNCH_WINDOW_MS = 3 * 60_000;

export type HubState =
  | { kind: 'absent' }
  | { kind: 'starting' }
  | { kind: 'connected'; hub: LiveHub }
  | { kind: 'reconnecting' }
  | { kind: 'failed'; error: HubError };

interface Events {
  /** Also raised, with the same state, after a gap in the event stream. */
  state: [HubState];
  /** A Hub that this session has not seen before. Raised just before its `state`. */
  newHub: [LiveHub];
  event: [HubEvent];
}

export const asHubError = (error: unknown): HubError =>
  error instanceof HubError ? error : new HubError('hubInternalError', errorMessage(error));

/** One window's connection to whichever Hub is running. */
export class HubSession extends EventEmitter<Events> {
  state: HubState = { kind: 'absent' };
  /** Those who need a Hub. A crashed one is relaunched only for them. */
  readonly dependents = new Set<{ readonly needsHub: boolean }>();
  private activity = new AbortController();
  private launching?: Promise<LiveHub>;
  private lastIdentity?: string;
  /** A Hub that has said goodbye may go on answering for a while. */
  private leavingIdentity?: string;
  private relaunchTimes: number[] = [];
  private disposed = false;

  constructor(
    private readonly settings: () => LaunchSettings,
    readonly timing: Timing,
  ) {
    super();
    this.setMaxListeners(0);
  }

  get hub(): LiveHub | undefined {
    return this.state.kind === 'connected' ? this.state.hub : undefined;
  }

  /** Joins a Hub whenever one runs, and launches none. */
  watch(): void {
    if (this.state.kind === 'absent' && !this.launching) void this.pollForHub(this.replaceActivity());
  }

  /** The running Hub, launched if need be. */
  acquire(): Promise<LiveHub> {
    if (this.hub) return Promise.resolve(this.hub);
    // The launch raises events whose listeners call this again, so it begins only once it is on record.
    this.launching ??= Promise.resolve()
      .then(() => this.hub ?? this.launch())
      .finally(() => (this.launching = undefined));
    return this.launching;
  }

  /** With `handOver`, AppServers that have work go on, for the next Hub to take over. */
  async shutDown(how?: 'handOver'): Promise<void> {
    const { hub } = this;
    if (!hub) return;
    this.leave(hub);
    try {
      await shutDownHub(this.settings().home, hub, how);
    } catch (error) {
      this.leavingIdentity = undefined;
      throw error;
    }
  }

  async restart(how?: 'handOver'): Promise<void> {
    await this.shutDown(how);
    await this.acquire();
  }

  dispose(): void {
    this.disposed = true;
    this.activity.abort();
  }

  /** Ends whatever the session was doing: a search, a launch or an event stream. */
  private replaceActivity(): AbortSignal {
    this.activity.abort();
    if (!this.disposed) this.activity = new AbortController();
    return this.activity.signal;
  }

  private enter(state: HubState): void {
    this.state = state;
    if (!this.disposed) this.emit('state', state);
  }

  private waitForHub(state: HubState): void {
    const signal = this.replaceActivity();
    this.enter(state);
    void this.pollForHub(signal);
  }

  private leave(hub: LiveHub): void {
    this.leavingIdentity = hubIdentity(hub.status);
    this.waitForHub({ kind: 'absent' });
  }

  private async launch(): Promise<LiveHub> {
    const signal = this.replaceActivity();
    this.enter({ kind: 'starting' });
    try {
      let hub = await findOrLaunchHub(this.settings(), signal);
      if (hubIdentity(hub.status) === this.leavingIdentity) {
        await shutDownHub(this.settings().home, hub).catch(() => {});
        hub = await findOrLaunchHub(this.settings(), signal);
      }
      await this.join(hub, signal);
      return hub;
    } catch (error) {
      this.waitForHub({ kind: 'failed', error: asHubError(error) });
      throw asHubError(error);
    }
  }

  private async join(hub: LiveHub, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    if (hasCapability(hub.status, 'events')) {
      const stream = new HubEventStream(hub.client, this.timing.silenceMs, {
        onEvent: event => {
          this.emit('event', event);
          if (event.kind === 'hub.stopping') this.leave(hub);
        },
        onGap: () => this.enter(this.state),
        onEnd: () => this.recheck(),
      });
      const close = (): void => stream.close();
      signal.addEventListener('abort', close);
      await stream.open().catch((error: unknown) => {
        signal.removeEventListener('abort', close);
        throw error;
      });
      signal.throwIfAborted();
    }
    this.state = { kind: 'connected', hub };
    if (this.lastIdentity !== hubIdentity(hub.status)) this.emit('newHub', hub);
    this.lastIdentity = hubIdentity(hub.status);
    this.enter(this.state);
  }

  /** The Hub has stopped answering or refused our token: read its lock again. */
  recheck(): void {
    if (this.state.kind === 'connected') this.waitForHub({ kind: 'reconnecting' });
  }

  private async pollForHub(signal: AbortSignal): Promise<void> {
    for (let failures = 0; !signal.aborted; failures++) {
      try {
        const found = await discoverHub(this.settings().home);
        if (signal.aborted) return;
        if (
          found.kind === 'live' &&
          hasCapability(found.hub.status, 'appServerManagement') &&
          hubIdentity(found.hub.status) !== this.leavingIdentity
        ) {
          return await this.join(found.hub, signal);
        }
        if (this.state.kind === 'reconnecting' && found.kind === 'stale') return this.afterCrash();
        if (this.state.kind === 'reconnecting' && found.kind !== 'silent') return this.waitForHub({ kind: 'absent' });
      } catch (error) {
        if (failures === 0 && !signal.aborted) this.settings().log(`Could not join the Hub: ${errorMessage(error)}`);
      }
      const delay =
        this.state.kind === 'reconnecting' ? retryDelay(Math.min(failures, 4), this.timing) : this.timing.lookMs;
      await sleep(delay, undefined, { signal, ref: false }).catch(() => {});
    }
  }

  private afterCrash(): void {
    if (![...this.dependents].some(dependent => dependent.needsHub)) return this.waitForHub({ kind: 'absent' });
    this.relaunchTimes = this.relaunchTimes.filter(time => Date.now() - time < RELAUNCH_WINDOW_MS);
    if (this.relaunchTimes.length >= RELAUNCH_BUDGET) {
      return this.waitForHub({
        kind: 'failed',
        error: new HubError('hubKeepsCrashing', 'The Hub keeps crashing, so it was not launched again.'),
      });
    }
    this.relaunchTimes.push(Date.now());
    this.settings().log('The Hub ended unexpectedly.');
    // A failure becomes the session's state.
    this.acquire().catch(() => {});
  }
}
