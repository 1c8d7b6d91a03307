import { EventEmitter, once } from 'node:events';
import type { AppServerRecord } from '../../protocol/hub';
import type { HubError } from '../../protocol/hubErrors';
import { errorMessage } from '../../system/errors';
import type { Log } from '../../system/logging/logFile';
import type { AppServerClient, Greeting } from './appServerClient';
import { retryDelay, type Timing } from '../timing';

const DIAL_TIMEOUT_MS = 10_000;
/** Lets the Hub be spawned first. */
const DIALER_DELAY_MS = 20;

export type ConnectionState =
  | { kind: 'setup' }
  | { kind: 'starting' }
  /** `url` holds the token. `record` is absent in remote mode. */
  | { kind: 'connected'; client: AppServerClient; url: string; record?: AppServerRecord }
  | { kind: 'reconnecting'; reason?: string }
  | { kind: 'unhealthy' | 'exited'; record: AppServerRecord }
  | { kind: 'stopped'; cause: 'runtime' | 'hub' | 'untrusted' }
  | { kind: 'failed'; error: HubError };

export interface ConnectionOptions {
  greeting: Greeting;
  timing: Timing;
  log: Log;
}

/**
 * A folder's link to its runtime. Whatever happens leads to a fresh attempt, which works out the state from
 * what is true now, so that missed or reordered events cannot leave it wrong.
 */
export abstract class RuntimeConnection extends EventEmitter<{ state: [ConnectionState] }> {
  state: ConnectionState = { kind: 'starting' };
  private attempt = new AbortController();
  private retryTimer?: NodeJS.Timeout;
  private failures = 0;
  private connectedAt = 0;
  private disposed = false;

  constructor(protected readonly options: ConnectionOptions) {
    super();
  }

  get client(): AppServerClient | undefined {
    return this.state.kind === 'connected' ? this.state.client : undefined;
  }

  abstract start(): Promise<void>;
  abstract stop(): Promise<void>;
  abstract restart(): Promise<void>;

  /** Brings the state in line with the facts. Throwing means "try again later". */
  protected abstract reconcile(signal: AbortSignal): Promise<void>;

  async refresh(): Promise<void> {
    const signal = this.cancelAttempt();
    if (signal.aborted) return;
    try {
      await this.reconcile(signal);
    } catch (error) {
      if (signal.aborted) return;
      this.options.log(`Could not connect: ${errorMessage(error)}`);
      if (!this.client) this.enter({ kind: 'reconnecting', reason: errorMessage(error) });
      this.retryLater();
    }
  }

  /** Resolves with the first state that is not `starting`. */
  async settled(): Promise<ConnectionState> {
    while (this.state.kind === 'starting') await once(this, 'state');
    return this.state;
  }

  dispose(): void {
    this.enter({ kind: 'stopped', cause: 'runtime' });
    this.disposed = true;
    this.cancelAttempt();
  }

  protected cancelAttempt(): AbortSignal {
    clearTimeout(this.retryTimer);
    this.attempt.abort();
    if (!this.disposed) this.attempt = new AbortController();
    return this.attempt.signal;
  }

  protected retryLater(): void {
    clearTimeout(this.retryTimer);
    this.retryTimer = setTimeout(() => void this.refresh(), retryDelay(this.failures++, this.options.timing)).unref();
  }

  protected enter(state: ConnectionState): void {
    if (this.disposed) return;
    const previous = this.client;
    this.state = state;
    if (previous !== this.client) previous?.close();
    this.emit('state', state);
  }

  /** Loads what `connect` needs, while another process is starting anyway. */
  protected loadDialer(): void {
    setTimeout(
      () => void Promise.all([import('./appServerClient'), import('../../transport/webSocket')]),
      DIALER_DELAY_MS,
    ).unref();
  }

  protected async connect(url: string, signal: AbortSignal, record?: AppServerRecord): Promise<void> {
    if (this.state.kind === 'connected' && this.state.url === url) return this.enter({ ...this.state, record });
    const { greeting, timing } = this.options;
    const { AppServerClient } = await import('./appServerClient');
    const client = await AppServerClient.dial(url, greeting, { pingMs: timing.pingMs, timeoutMs: DIAL_TIMEOUT_MS });
    if (signal.aborted) return client.close();
    client.on('close', () => {
      if (this.client !== client) return;
      // A link that drops as soon as it is made must not reset the backoff.
      if (Date.now() - this.connectedAt > timing.pingMs) this.failures = 0;
      this.enter({ kind: 'reconnecting' });
      this.retryLater();
    });
    if (this.state.kind !== 'reconnecting') this.failures = 0;
    this.connectedAt = Date.now();
    this.enter({ kind: 'connected', client, url, record });
  }
}
