import { EventEmitter } from 'node:events';
import pLimit from 'p-limit';
import type { ServerNotification } from '../../protocol/serverMessages';
import type { AppServerClient } from '../connection/appServerClient';

export interface Query<T> {
  read(client: AppServerClient): Promise<T>;
  isOutdatedBy(notification: ServerNotification, value: T | undefined): boolean;
}

/** An answer of the runtime's, which is read again whenever a notification outdates it. */
export class FollowedAnswer<T> extends EventEmitter<{ change: [] }> {
  value?: T;
  private client?: AppServerClient;
  private readonly reads = pLimit(1);

  constructor(
    private readonly query: Query<T>,
    private readonly onError: (error: unknown) => void,
  ) {
    super();
  }

  /** Without a connection, the value stays as it was last seen. */
  follow(client: AppServerClient | undefined): void {
    this.client?.off('notification', this.observe);
    this.client = client?.on('notification', this.observe);
    this.refresh();
  }

  /** A burst of calls costs two reads. */
  refresh(): void {
    if (this.reads.pendingCount === 0) this.reads(this.read).catch(this.onError);
  }

  private readonly read = async (): Promise<void> => {
    if (!this.client) return;
    this.value = await this.query.read(this.client);
    this.emit('change');
  };

  private readonly observe = (notification: ServerNotification): void => {
    if (this.query.isOutdatedBy(notification, this.value)) this.refresh();
  };
}
