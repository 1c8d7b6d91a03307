import { HubError } from '../../protocol/hubErrors';
import { errorCode, errorMessage } from '../../system/errors';
import { isLoopbackUrl } from '../../system/loopback';
import { redact } from '../../system/logging/secrets';
import { RuntimeConnection, type ConnectionOptions } from './runtimeConnection';

/** Splits what a user typed into an address that is safe to show and the token that it may have held. */
export function parseRemoteAddress(input: string): { address: string; token?: string } | undefined {
  if (!URL.canParse(input.trim())) return undefined;
  const url = new URL(input.trim());
  if (!/^wss?:$/.test(url.protocol) || url.username || url.password) return undefined;
  // In a query a plus stands for a space, which no token holds.
  const token = new URLSearchParams(url.search.replaceAll('+', '%2B')).get('token') ?? undefined;
  url.searchParams.delete('token');
  url.hash = '';
  if (url.pathname === '/') url.pathname = '/ws';
  return { address: url.href, token };
}

export const isUnencryptedRemote = (address: string): boolean => address.startsWith('ws:') && !isLoopbackUrl(address);

function causeOf(error: unknown): 'token' | 'path' | 'port' | 'other' {
  const { status } = error as { status?: number };
  if (status === 401 || status === 403) return 'token';
  return status === 404 ? 'path' : errorCode(error) === 'ECONNREFUSED' ? 'port' : 'other';
}

interface RemoteOptions extends ConnectionOptions {
  address: string;
  token(): PromiseLike<string | undefined>;
  isTrusted(): boolean;
}

/** A connection to an AppServer that the user named. No Hub is involved, so stop and restart affect the link alone. */
export class RemoteConnection extends RuntimeConnection {
  private stopped = false;
  /** Until the address has worked once, a failure is more likely a mistake in it than an outage. */
  private hasWorked = false;

  constructor(protected override readonly options: RemoteOptions) {
    super(options);
  }

  get address(): string {
    return this.options.address;
  }

  start(): Promise<void> {
    this.stopped = false;
    if (!this.client) this.enter({ kind: 'starting' });
    return this.refresh();
  }

  stop(): Promise<void> {
    this.stopped = true;
    return this.refresh();
  }

  restart(): Promise<void> {
    this.enter({ kind: 'starting' });
    return this.start();
  }

  protected async reconcile(signal: AbortSignal): Promise<void> {
    if (!this.options.isTrusted()) return this.enter({ kind: 'stopped', cause: 'untrusted' });
    if (this.stopped) return this.enter({ kind: 'stopped', cause: 'runtime' });
    const url = new URL(this.address);
    const token = await this.options.token();
    if (token) url.searchParams.set('token', token);
    try {
      await this.connect(url.href, signal);
      this.hasWorked = true;
    } catch (error) {
      const cause = causeOf(error);
      if (signal.aborted || (this.hasWorked && cause !== 'token')) throw error;
      const { address, state } = this;
      const reason = redact(errorMessage(error));
      if (state.kind !== 'failed' || state.error.details?.cause !== cause) {
        const message = `${address} refused the connection: ${reason}`;
        this.enter({ kind: 'failed', error: new HubError('remoteRefused', message, { address, cause, reason }) });
      }
      // The server may only be down for now.
      if (cause !== 'token') this.retryLater();
    }
  }
}
