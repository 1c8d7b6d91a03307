import { EventEmitter } from 'node:events';
import type { ServerNotification } from '../../protocol/serverMessages';
import type { WorktreeStatus } from '../../protocol/worktrees';
import type { AppServerClient } from '../connection/appServerClient';

/** How a thread's worktree stands. Git tells nobody of a change, so it is read again whenever one is likely. */
export class ThreadWorktree extends EventEmitter<{ change: [] }> {
  status?: WorktreeStatus;
  private client?: AppServerClient;
  private reading?: Promise<void>;
  private isOutdated = false;

  constructor(
    private readonly threadId: string,
    private readonly onError: (error: unknown) => void,
  ) {
    super();
  }

  follow(client: AppServerClient | undefined): void {
    this.client?.off('notification', this.observe);
    this.client = client?.on('notification', this.observe);
    this.refresh();
  }

  /** A burst of calls costs two reads. */
  refresh(): void {
    this.isOutdated = true;
    this.reading ??= this.read()
      .catch(this.onError)
      .finally(() => (this.reading = undefined));
  }

  private async read(): Promise<void> {
    // Lets `refresh` store the promise first.
    await Promise.resolve();
    while (this.isOutdated && this.client) {
      this.isOutdated = false;
      const { status } = await this.client.request('worktree/status', { threadId: this.threadId });
      this.status = status;
      this.emit('change');
    }
  }

  private readonly observe = ({ method, params }: ServerNotification): void => {
    if (method === 'worktree/updated' && params.threadId === this.threadId) {
      if (this.status && params.setup) this.status = { ...this.status, setup: params.setup };
      this.emit('change');
      if (params.setup?.status !== 'running') this.refresh();
    }
    if (method === 'thread/status/changed' && params.threadId === this.threadId && !params.runtime?.running)
      this.refresh();
    if ((method === 'changes/updated' || method === 'thread/unarchived') && params.threadId === this.threadId)
      this.refresh();
  };
}
