import { EventEmitter } from 'node:events';
import type { ServerNotification } from '../../protocol/serverMessages';
import type { Thread } from '../../protocol/threads';
import { isBusy, isUnseen, reduceThreadList, type ThreadList } from '../../state/threadList';
import { errorMessage } from '../../system/errors';
import type { Log } from '../../system/logging/logFile';
import type { AppServerClient } from '../connection/appServerClient';
import { probeGreeting } from '../connection/workspaceOwner';
import { retryDelay, type Timing } from '../timing';

const DIAL_TIMEOUT_MS = 5000;

/** Which threads of one AppServer are at work, or have ended unseen. It connects as a probe, so it keeps no server from idling. */
export class ActivityWatch extends EventEmitter<{ change: [] }> {
  /** Undefined while that is not known. */
  busy?: Thread[];
  unseen?: Thread[];
  private client?: AppServerClient;
  private retry?: NodeJS.Timeout;
  private failures = 0;
  private closed = false;

  constructor(
    readonly url: string,
    private readonly root: string,
    private readonly timing: Timing,
    private readonly log: Log,
  ) {
    super();
    void this.connect();
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.retry);
    this.client?.close();
  }

  private async connect(): Promise<void> {
    let client: AppServerClient | undefined;
    try {
      const [{ AppServerClient }, { Conversations }] = await Promise.all([
        import('../connection/appServerClient'),
        import('../threads/conversations'),
      ]);
      const dialing = { pingMs: this.timing.pingMs, timeoutMs: DIAL_TIMEOUT_MS };
      client = this.client = await AppServerClient.dial(this.url, probeGreeting, dialing);
      if (this.closed) return client.close();
      client.on('close', () => this.connectLater());
      if (client.capabilities.threadManagement) await this.follow(client, new Conversations(client, this.root).list());
    } catch (error) {
      if (this.failures === 0 && !this.closed) this.log(`Could not watch ${this.root}: ${errorMessage(error)}`);
      if (client) client.close();
      else this.connectLater();
    }
  }

  private async follow(client: AppServerClient, listing: Promise<Thread[]>): Promise<void> {
    let list: ThreadList | undefined;
    const held: ServerNotification[] = [];
    const catchUp = (): void => {
      if (!list) return;
      for (const notification of held.splice(0))
        list = reduceThreadList(list, { type: 'notification', notification, at: new Date().toISOString() });
      this.busy = [...list.values()].filter(isBusy);
      this.unseen = [...list.values()].filter(isUnseen);
      this.emit('change');
    };
    client.on('notification', notification => {
      held.push(notification);
      catchUp();
    });
    list = reduceThreadList(new Map(), { type: 'listed', threads: await listing });
    this.failures = 0;
    catchUp();
  }

  private connectLater(): void {
    if (this.closed) return;
    this.busy = this.unseen = undefined;
    this.emit('change');
    this.retry = setTimeout(() => void this.connect(), retryDelay(this.failures++, this.timing)).unref();
  }
}
