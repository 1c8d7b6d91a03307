import { EventEmitter } from 'node:events';
import type { ServerNotification } from '../../protocol/serverMessages';
import type { ChatView, RecordedChanges } from '../../state/chatMessages';
import type { AppServerClient } from '../connection/appServerClient';

/** What the runtime has recorded of one thread's changes, kept up to date. */
export class ThreadChanges extends EventEmitter<{ recorded: []; progress: [] }> {
  recorded?: RecordedChanges;
  /** Present while a turn waits for a long snapshot. */
  progress: ChatView['snapshotProgress'];
  private client?: AppServerClient;
  /** Counts the reads, so that a slow one cannot replace a later one. */
  private reads = 0;

  constructor(
    private readonly threadId: string,
    private readonly onError: (error: unknown) => void,
  ) {
    super();
  }

  /** Without a connection, the list stays as it was last seen. */
  follow(client: AppServerClient | undefined): void {
    this.client?.off('notification', this.observe);
    this.client = client?.isBundled ? client.on('notification', this.observe) : undefined;
    this.progress = undefined;
    this.refresh().catch(this.onError);
  }

  private async refresh(): Promise<void> {
    const [{ client, threadId }, attempt] = [this, ++this.reads];
    if (!client) return;
    const changes = await client.request('changes/list', { threadId });
    // The list is of use without its sum, which needs the snapshots themselves.
    const total = hasApplied(changes) && (await client.request('changes/read', { threadId }).catch(this.onError));
    if (attempt !== this.reads) return;
    this.recorded = { ...changes, total: total || undefined };
    this.emit('recorded');
  }

  private readonly observe = ({ method, params }: ServerNotification): void => {
    if (method === 'changes/progress' && params.threadId === this.threadId) {
      this.progress = params.done < params.total ? params : undefined;
      this.emit('progress');
    }
    // Another thread's turn may have changed the same files, which are then marked.
    const isOtherTurnOver =
      method === 'thread/status/changed' && params.threadId !== this.threadId && !params.runtime?.running;
    if (
      (method === 'changes/updated' && params.threadId === this.threadId) ||
      (isOtherTurnOver && hasApplied(this.recorded))
    )
      this.refresh().catch(this.onError);
  };
}

const hasApplied = (changes: RecordedChanges | undefined): boolean =>
  !!changes?.turns.some(({ state }) => state === 'applied');
