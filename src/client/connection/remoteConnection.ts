import { HubError } from '../../protocol/hubErrors';
import { isLoopbackUrl } from '../../system/loopback';
import { RuntimeConnection, type ConnectionOptions } from './runtimeConnection';

/** Splits what a user typed into an address that is safe to show and the token that it may have held. */
export function parseRemoteAddress(input: string): { address: string; token?: string } | undefined {
  if (!URL.canParse(input.trim())) return undefined;
  const url = new URL(input.trim());
  if (!/^wss?:$/.test(url.protocol) || url.username || url.password) return undefined;
  const token = url.searchParams.get('token') ?? undefined;
  url.searchParams.delete('token');
  url.hash = '';
  if (url.pathname === '/') url.pathname = '/ws';
  return { address: url.href, token };
}

export const isUnencryptedRemote = (address: string): boolean => address.startsWith('ws:') && !isLoopbackUrl(address);

interface RemoteOptions extends ConnectionOptions {
  address: string;
  token(): PromiseLike<string | undefined>;
  isTrusted(): boolean;
}

/** A connection to an AppServer that the user named. No Hub is involved, so stop and restart affect the link alone. */
export class RemoteConnection extends RuntimeConnection {
  private stopped = false;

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
    } catch (error) {
      const { status } = error as { status?: number };
      if (signal.aborted || (status !== 401 && status !== 403)) throw error;
      this.enter({
        kind: 'failed',
        error: new HubError('remoteRefused', `${this.address} refused the connection with HTTP ${status}.`),
      });
    }
  }
}
