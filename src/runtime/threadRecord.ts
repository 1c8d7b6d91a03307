import { randomUUID } from 'node:crypto';
import { errorMessage } from '../system/errors';
import { Refusal } from './errors';
import {
  describeInput,
  type Activity,
  type FilesNotice,
  type Item,
  type Message,
  type QueuedMessage,
  type ThreadEvent,
  type ThreadHeader,
  type Turn,
} from './model';
import type { LogRecord, ThreadLog } from './threadLog';

const NAME_LENGTH = 60;

/** The changes to what is stored of a thread. Each is written before it is announced. */
export class ThreadRecord {
  lastSeq: number;

  constructor(
    readonly log: ThreadLog,
    private readonly emit: (event: ThreadEvent) => void,
    private readonly activity: () => Activity,
  ) {
    this.lastSeq = log.items.at(-1)?.seq ?? 0;
  }

  get header(): ThreadHeader {
    return this.log.header;
  }

  nextSeq(): number {
    return ++this.lastSeq;
  }

  requireUnarchived(): void {
    if (this.header.archived) throw new Refusal('threadArchived', 'The thread is archived. Unarchive it first.');
  }

  /** The turn that this message has already started, going by its sender's id. */
  turnOf({ clientMessageId }: Message): Turn | undefined {
    return clientMessageId
      ? [...this.log.turns.values()].find(turn => turn.clientMessageId === clientMessageId)
      : undefined;
  }

  change(change: Partial<ThreadHeader>): void {
    const before = this.header.config;
    this.log.append([{ change }]);
    const { header } = this;
    if (header.config !== before) this.emit({ type: 'configured', thread: { header, activity: this.activity() } });
    if (header.config.mode !== before.mode) this.emit({ type: 'modeChanged', mode: header.config.mode ?? 'agent' });
  }

  changeQueue(change: { queued: QueuedMessage } | { dequeued: string }): void {
    this.log.append([change], 'durable');
    this.emit({ type: 'queue', queue: this.header.queue });
  }

  beginTurn({ input, clientMessageId }: Message, queuedId?: string): { turn: Turn; item: Item } {
    const now = new Date().toISOString();
    const turn: Turn = { id: `turn_${randomUUID()}`, status: 'running', startedAt: now, clientMessageId };
    const item: Item = {
      seq: this.nextSeq(),
      turnId: turn.id,
      createdAt: now,
      completedAt: now,
      body: { type: 'userMessage', input, clientMessageId, queued: !!queuedId },
    };
    const name = this.header.name ? undefined : nameFrom(describeInput(input));
    const records: LogRecord[] = [{ turn }, { item }];
    if (name) records.push({ change: { name } });
    if (queuedId) records.push({ dequeued: queuedId });
    this.log.append(records, 'durable');
    if (name) this.emit({ type: 'renamed', name });
    if (queuedId) this.emit({ type: 'queue', queue: this.header.queue });
    return { turn, item };
  }

  /** It goes at the end of the last turn. */
  addNotice(notice: Omit<FilesNotice, 'type'>): void {
    const turnId = [...this.log.turns.keys()].at(-1);
    if (!turnId) return;
    const now = new Date().toISOString();
    const body = { type: 'systemNotice', ...notice } as const;
    const item: Item = { seq: this.nextSeq(), turnId, createdAt: now, completedAt: now, body };
    this.log.appendOrKeep({ item });
    this.emit({ type: 'itemStarted', item: { ...item, completedAt: undefined } });
    this.emit({ type: 'itemCompleted', item });
  }

  /** A turn whose end cannot be stored has failed. */
  endTurn(turn: Turn): Turn {
    try {
      this.log.append([{ turn }]);
      return turn;
    } catch (error) {
      const failed: Turn = {
        ...turn,
        status: 'failed',
        failure: { code: 'storageFailed', message: errorMessage(error) },
      };
      this.log.keep({ turn: failed });
      return failed;
    }
  }
}

function nameFrom(text: string): string | undefined {
  const [firstLine = ''] = text
    .trimStart()
    .slice(0, 4 * NAME_LENGTH)
    .split('\n');
  const characters = [...firstLine.trim()];
  return characters.slice(0, NAME_LENGTH).join('') + (characters.length > NAME_LENGTH ? '…' : '') || undefined;
}
