import { randomUUID } from 'node:crypto';
import { errorMessage } from '../system/errors';
import type { Log } from '../system/logFile';
import { ActiveTurn } from './activeTurn';
import type { Agent } from './agent';
import { Refusal } from './errors';
import { pageOf, pageOfItems, type Page, type PageQuery } from './history';
import {
  describeInput,
  type Activity,
  type ApprovalItem,
  type Config,
  type Decision,
  type Item,
  type Message,
  type QueuedMessage,
  type ThreadEvent,
  type ThreadHeader,
  type ThreadView,
  type Turn,
} from './model';
import type { LogRecord, ThreadLog } from './threadLog';

const MAX_QUEUED = 100;
const NAME_LENGTH = 60;

interface Surroundings {
  agent: Agent;
  workspace: string;
  log: Log;
  emit: (event: ThreadEvent) => void;
  /** The thread has no more work of its own. */
  onRest: () => void;
}

export function checkConfig(config: Config): Config {
  if (config.approvalPolicy === 'autoApprove') {
    throw new Refusal(
      'unsupported',
      "This runtime approves nothing on your behalf. Choose one of the agent's own modes instead.",
    );
  }
  if (config.mode !== undefined && !/^(agent|plan|native:.+)$/.test(config.mode))
    throw new Refusal('invalid', `There is no mode "${config.mode}".`);
  return config;
}

/** A thread in memory. Each operation is stored before it is announced, and none waits for the agent. */
export class Thread {
  private active?: ActiveTurn;
  private finishing?: Promise<void>;
  private lastSeq: number;

  constructor(
    private readonly store: ThreadLog,
    private readonly around: Surroundings,
  ) {
    this.lastSeq = store.items.at(-1)?.seq ?? 0;
  }

  get header(): ThreadHeader {
    return this.store.header;
  }

  get activity(): Activity {
    const { queue, lastTurnStatus } = this.header;
    return {
      activeTurnId: this.active?.turn.id,
      waitingOnApproval: this.approvals.length > 0,
      queuePaused: !this.active && queue.length > 0,
      lastTurnStatus,
    };
  }

  get view(): ThreadView {
    return { header: this.header, activity: this.activity };
  }

  get activeItems(): Item[] {
    return this.active?.items.active ?? [];
  }

  get approvals(): ApprovalItem[] {
    return [...(this.active?.approvals.values() ?? [])].map(approval => approval.item);
  }

  get extent(): { lastSeq: number; itemCount: number } {
    return { lastSeq: this.lastSeq, itemCount: this.store.items.length + this.activeItems.length };
  }

  turns(query: PageQuery): Page<Turn> {
    return pageOf([...this.store.turns.values()], (_, index) => index + 1, query);
  }

  items(query: PageQuery, turnId?: string): Page<Item> {
    return pageOfItems(this.store, this.activeItems, query, turnId);
  }

  rename(name: string): void {
    this.change({ name });
    this.around.emit({ type: 'renamed', name });
  }

  setArchived(archived: boolean): void {
    if (archived) this.requireIdle('archiving it');
    this.change({ archived });
    this.around.emit({ type: 'archived', archived });
  }

  configure(config: Config): void {
    this.requireActive();
    this.change({ config: checkConfig(config) });
    if (config.approvalPolicy === 'deny') this.active?.settleApprovals('decline');
  }

  /** A message that was sent before, by its id, gives its turn again instead of a second one. */
  startTurn(message: Message, settings: Config = {}): Turn {
    const earlier = this.turnOf(message);
    if (earlier) return earlier;
    this.requireActive();
    this.requireIdle('sending, or queue the message');
    if (Object.keys(settings).length > 0) this.configure({ ...this.header.config, ...settings });
    return this.begin(message);
  }

  enqueue(message: Message): QueuedMessage {
    this.requireActive();
    const { queue } = this.header;
    const entry = { ...message, id: `queued_${randomUUID()}`, createdAt: new Date().toISOString() };
    const earlier = message.clientMessageId && queue.find(other => other.clientMessageId === message.clientMessageId);
    if (earlier || this.turnOf(message)) return earlier || entry;
    if (queue.length >= MAX_QUEUED) throw new Refusal('invalid', `A thread can queue at most ${MAX_QUEUED} messages.`);
    if (!this.active && queue.length === 0) this.begin(message);
    else this.setQueue([...queue, entry]);
    return entry;
  }

  dequeue(id: string): void {
    this.setQueue(this.header.queue.filter(entry => entry.id !== id));
  }

  startQueued(id?: string): Turn {
    this.requireActive();
    this.requireIdle('starting a queued message');
    const entry = this.header.queue.find(other => id === undefined || other.id === id);
    if (!entry) throw new Refusal('invalid', 'There is no such queued message.');
    return this.begin(entry, entry.id);
  }

  interrupt(turnId: string): void {
    if (!this.store.turns.has(turnId)) throw new Refusal('turnNotFound', 'There is no such turn.');
    if (this.active?.turn.id !== turnId) throw new Refusal('turnNotRunning', 'The turn has already ended.');
    this.active.interrupt();
  }

  /** The first answer decides; later ones find nothing to answer. */
  answer(turnId: string, requestId: string, decision: Decision): void {
    const approval = this.active?.turn.id === turnId ? this.active.approvals.get(requestId) : undefined;
    approval?.settle(decision);
    if (approval && decision === 'cancel') this.active?.interrupt();
  }

  /** Interrupts the running turn, and resolves once its end is stored. */
  async halt(): Promise<void> {
    this.active?.interrupt();
    await this.finishing;
  }

  requireActive(): void {
    if (this.header.archived) throw new Refusal('threadArchived', 'The thread is archived. Unarchive it first.');
  }

  requireIdle(action: string): void {
    if (this.active) throw new Refusal('turnInProgress', `A turn is running in this thread. Stop it before ${action}.`);
  }

  private turnOf({ clientMessageId }: Message): Turn | undefined {
    return clientMessageId
      ? [...this.store.turns.values()].find(turn => turn.clientMessageId === clientMessageId)
      : undefined;
  }

  private change(change: Partial<ThreadHeader>, safety?: 'durable'): void {
    const before = this.header.config;
    this.store.append([{ change }], safety);
    const { config } = this.header;
    if (config !== before) this.around.emit({ type: 'configured', thread: this.view });
    if (config.mode !== before.mode) this.around.emit({ type: 'modeChanged', mode: config.mode ?? 'agent' });
  }

  private setQueue(queue: QueuedMessage[]): void {
    this.change({ queue }, 'durable');
    this.around.emit({ type: 'queue', queue });
    if (!this.active) this.announceActivity();
  }

  private announceActivity(): void {
    this.around.emit({ type: 'activity', activity: this.activity });
  }

  private begin({ input, clientMessageId, canApprove }: Message, queuedId?: string): Turn {
    const { agent, workspace, log, emit } = this.around;
    const now = new Date().toISOString();
    const turn: Turn = { id: `turn_${randomUUID()}`, status: 'running', startedAt: now, clientMessageId };
    const item: Item = {
      seq: ++this.lastSeq,
      turnId: turn.id,
      createdAt: now,
      completedAt: now,
      body: { type: 'userMessage', input, clientMessageId, queued: !!queuedId },
    };
    const name = this.header.name ? undefined : nameFrom(describeInput(input));
    const queue = this.header.queue.filter(entry => entry.id !== queuedId);
    const records: LogRecord[] = [{ turn }, { item }];
    if (name || queuedId) records.push({ change: { ...(name && { name }), ...(queuedId && { queue }) } });
    this.store.append(records, 'durable');
    const active = (this.active = new ActiveTurn(turn, canApprove, {
      workspace,
      log,
      emit,
      header: () => this.header,
      nextSeq: () => ++this.lastSeq,
      save: completed => this.store.append([{ item: completed }]),
      change: change => this.change(change),
      activityChanged: () => this.announceActivity(),
    }));
    if (name) emit({ type: 'renamed', name });
    if (queuedId) emit({ type: 'queue', queue });
    this.announceActivity();
    emit({ type: 'turnStarted', turn, item });
    const {
      config: { providerId, model, mode },
      session,
    } = this.header;
    this.finishing = active
      .run(agent, { providerId, model, mode, session, input })
      .catch((error: unknown): Turn => {
        log(`A turn could not be closed: ${(error as Error).stack}`);
        return { ...turn, status: 'failed', failure: { code: 'internal', message: 'The turn failed unexpectedly.' } };
      })
      .then(ended => this.finish(ended));
    return turn;
  }

  private finish(ended: Turn): void {
    let turn = ended;
    try {
      this.store.append([{ turn }]);
    } catch (error) {
      turn = { ...turn, status: 'failed', failure: { code: 'storageFailed', message: errorMessage(error) } };
      this.store.remember(turn);
    }
    this.active = undefined;
    // After a stop or a failure the queue waits for the user.
    const continues = turn.status === 'completed' && this.header.queue.length > 0;
    this.around.emit({ type: 'activity', activity: { ...this.activity, ...(continues && { queuePaused: false }) } });
    this.around.emit({ type: 'turnEnded', turn, name: this.header.name });
    try {
      if (continues) this.startQueued();
    } catch (error) {
      this.around.log(`A queued message stays queued: ${errorMessage(error)}`);
      this.announceActivity();
    }
    this.around.onRest();
  }
}

function nameFrom(text: string): string | undefined {
  const characters = [
    ...(
      text
        .trimStart()
        .slice(0, 4 * NAME_LENGTH)
        .split('\n')[0] ?? ''
    ).trim(),
  ];
  return characters.slice(0, NAME_LENGTH).join('') + (characters.length > NAME_LENGTH ? '…' : '') || undefined;
}
