import { randomUUID } from 'node:crypto';
import { errorMessage } from '../../system/errors';
import { Refusal } from '../errors';
import { itemsFrom } from './pages';
import { describeInput, type AgentSessionRef, type Input, type Message } from '../model';
import {
  scheduledTime,
  type Activity,
  type Item,
  type ItemBody,
  type QueuedMessage,
  type ReadState,
  type ThreadEvent,
  type ThreadHeader,
  type ThreadOutcome,
  type Turn,
} from './model';
import { nameFrom } from '../text';
import type { LogRecord, ThreadLog } from './threadLog';

const OUTCOME_FIELDS: (keyof ThreadOutcome)[] = ['check', 'totals', 'stayedOut', 'stage', 'overlaps'];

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

  /** The turn that already has this message, going by its sender's id. */
  turnOf({ clientMessageId: id }: Message): Turn | undefined {
    return id
      ? [...this.log.turns.values()].find(turn => turn.clientMessageId === id || turn.steeredBy?.includes(id))
      : undefined;
  }

  change(change: Partial<ThreadHeader>): void {
    const before = this.header.config;
    this.log.append([{ change }]);
    const { header } = this;
    if (header.config !== before) this.emit({ type: 'configured', thread: { header, activity: this.activity() } });
    if (change.contextUsage)
      this.emit({ type: 'contextUsed', usage: change.contextUsage, turnId: this.activity().activeTurnId });
    if (change.name) this.emit({ type: 'renamed', name: change.name });
    if (change.readState) this.emit({ type: 'readState', readState: change.readState });
    if (OUTCOME_FIELDS.some(field => field in change)) this.announceOutcome();
    if (header.config.mode !== before.mode) this.emit({ type: 'modeChanged', mode: header.config.mode ?? 'agent' });
  }

  changeQueue(change: { queued: QueuedMessage } | { dequeued: string }): void {
    const sendAt = scheduledTime(this.header.queue);
    this.log.append([change], 'durable');
    this.emit({ type: 'queue', queue: this.header.queue });
    if (sendAt === scheduledTime(this.header.queue)) return;
    this.announceOutcome();
    this.nameAfterScheduled();
  }

  /** Its first turn would name it, hours from now. */
  nameAfterScheduled(): void {
    const message = this.header.queue.find(({ sendAt }) => sendAt);
    if (message && !this.header.name) this.change({ name: nameFrom(describeInput(message.input)), isAutoNamed: true });
  }

  private announceOutcome(): void {
    this.emit({ type: 'outcome', outcome: this.header, sendAt: scheduledTime(this.header.queue) });
  }

  /** A retry, and a turn that the agent begins, have no input. */
  beginTurn(message: Message, queuedId?: string): { turn: Turn; item?: Item } {
    const { input, clientMessageId } = message;
    const turn: Turn = {
      id: `turn_${randomUUID()}`,
      status: 'running',
      startedAt: new Date().toISOString(),
      clientMessageId,
    };
    const item = input.length > 0 ? this.itemFor(turn, message, { queued: !!queuedId }) : undefined;
    const name = (this.header.name ?? message.from) ? undefined : nameFrom(describeInput(input));
    // Unread from the start, since a turn that is cut off has no end at which to say so.
    const change = { readState: this.readStateWith({ turnId: turn.id }), ...(name && { name, isAutoNamed: true }) };
    this.add([{ turn }, ...(item ? [{ item }] : []), { change }], queuedId);
    if (name) this.emit({ type: 'renamed', name });
    return { turn, item };
  }

  /** For what happens between turns. It goes at the end of the last one. */
  addItem(body: ItemBody): void {
    const turnId = [...this.log.turns.keys()].at(-1);
    if (!turnId) return;
    const now = new Date().toISOString();
    const item: Item = { seq: this.nextSeq(), turnId, createdAt: now, completedAt: now, body };
    this.log.appendOrKeep({ item });
    this.emit({ type: 'itemStarted', item: { ...item, completedAt: undefined } });
    this.emit({ type: 'itemCompleted', item });
  }

  /** Turns that were held elsewhere. Their items take their places here. */
  addPast(turns: { turn: Turn; bodies: ItemBody[] }[], session: AgentSessionRef): void {
    const records = turns.flatMap(({ turn, bodies }): LogRecord[] => {
      const shared = { turnId: turn.id, createdAt: turn.startedAt, completedAt: turn.startedAt };
      return [{ turn }, ...bodies.map(body => ({ item: { seq: this.nextSeq(), ...shared, body } }))];
    });
    this.log.append([...records, { change: { session } }]);
  }

  /** Adds a message to a turn that is running. */
  steerTurn(turn: Turn, message: Message, queuedId?: string): Item {
    const item = this.itemFor(turn, message, { queued: false, steers: true });
    const steeredBy = [...(turn.steeredBy ?? []), ...(message.clientMessageId ? [message.clientMessageId] : [])];
    this.add([{ item }, { turn: { ...turn, steeredBy } }], queuedId);
    turn.steeredBy = steeredBy;
    for (const type of ['itemStarted', 'itemCompleted'] as const) this.emit({ type, item });
    return item;
  }

  /** The latest message of the user's, for a retry. */
  lastMessage(): Input[] {
    for (const { body } of itemsFrom(this.log, this.lastSeq, 'descending'))
      if (body.type === 'userMessage') return body.input;
    throw new Refusal('invalid', 'The message is empty, and the thread has none to send again.');
  }

  /** Without `unread`, the thread is read. An earlier unread turn stays the first. */
  readStateWith(unread?: ReadState['firstUnread']): ReadState {
    const { revision = 0, firstUnread } = this.header.readState ?? {};
    return { revision: revision + 1, firstUnread: unread && (firstUnread ?? unread) };
  }

  /** A turn whose end cannot be stored has failed. One that the user has stopped is no news. */
  endTurn(turn: Turn, isNews: boolean): Turn {
    try {
      const readState = this.readStateWith(isNews ? { turnId: turn.id } : undefined);
      this.log.append([{ change: { readState } }, { turn }]);
      this.emit({ type: 'readState', readState });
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

  private itemFor(
    turn: Turn,
    { input, clientMessageId, from }: Message,
    how: { queued: boolean; steers?: boolean },
  ): Item {
    const now = new Date().toISOString();
    const body = { type: 'userMessage', input, clientMessageId, from, ...how } as const;
    return { seq: this.nextSeq(), turnId: turn.id, createdAt: now, completedAt: now, body };
  }

  private add(records: LogRecord[], queuedId?: string): void {
    this.log.append(queuedId ? [...records, { dequeued: queuedId }] : records, 'durable');
    if (queuedId) this.emit({ type: 'queue', queue: this.header.queue });
  }
}
