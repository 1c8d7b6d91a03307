import { randomUUID } from 'node:crypto';
import { SerialQueue } from '../system/async';
import { errorMessage } from '../system/errors';
import type { Log } from '../system/logFile';
import { ActiveTurn } from './activeTurn';
import type { Agents, AgentSession } from './agent';
import type { TurnChanges } from './changes/turnChanges';
import { checkoutOf } from './checkout';
import { Refusal } from './errors';
import type { Activity, Item, Message, QueuedMessage, ThreadEvent, Turn } from './model';
import { listenerFor } from './sessionListener';
import type { ThreadRecord } from './threadRecord';

const MAX_QUEUED = 100;

export interface Surroundings {
  agents: Agents;
  workspace: string;
  changes?: TurnChanges;
  log: Log;
  emit: (event: ThreadEvent) => void;
  /** The thread may have no more work of its own. */
  onRest: () => void;
}

/** A turn prepares until its agent has a session, and stops from an interrupt until its end is stored. */
export type Phase = { kind: 'idle' | 'restoring' } | { kind: 'preparing' | 'running' | 'stopping'; turn: ActiveTurn };

/** What a thread is doing: its phase, the operations that wait their turn, and the messages that wait theirs. */
export class TurnRunner {
  readonly operations = new SerialQueue();
  readonly session: AgentSession;
  private phase: Phase = { kind: 'idle' };
  /** Messages that were queued before a stop, a failure or a restart. They wait for the user. */
  private paused: Set<string>;
  private finishing?: Promise<void>;

  constructor(
    private readonly record: ThreadRecord,
    private readonly around: Surroundings,
  ) {
    this.paused = new Set(record.header.queue.map(({ id }) => id));
    this.session = around.agents.session(listenerFor(this));
  }

  get active(): ActiveTurn | undefined {
    return 'turn' in this.phase ? this.phase.turn : undefined;
  }

  get isAtRest(): boolean {
    return this.phase.kind === 'idle' && this.operations.idle && this.record.log.isSaved;
  }

  get activity(): Activity {
    const { queue, lastTurnStatus } = this.record.header;
    const { active } = this;
    return {
      activeTurnId: active?.turn.id,
      waitingOnApproval: (active?.approvals.size ?? 0) > 0,
      queuePaused: !active && queue.length > 0,
      lastTurnStatus,
    };
  }

  requireIdle(action: string): void {
    if (this.phase.kind !== 'idle')
      throw new Refusal('turnInProgress', `A turn is running in this thread. Stop it before ${action}.`);
  }

  /** Keeps turns away while `work` changes the thread's files. To be called from an operation. */
  async restore<T>(action: string, work: () => Promise<T>): Promise<T> {
    this.requireIdle(action);
    this.phase = { kind: 'restoring' };
    try {
      return await work();
    } finally {
      this.phase = { kind: 'idle' };
    }
  }

  enqueue(message: Message): QueuedMessage {
    this.record.requireUnarchived();
    const { queue } = this.record.header;
    const entry = { ...message, id: `queued_${randomUUID()}`, createdAt: new Date().toISOString() };
    const earlier = message.clientMessageId && queue.find(other => other.clientMessageId === message.clientMessageId);
    if (earlier || this.record.turnOf(message)) return earlier || entry;
    if (queue.length >= MAX_QUEUED) throw new Refusal('invalid', `A thread can queue at most ${MAX_QUEUED} messages.`);
    if (!this.active && queue.length === 0) this.begin(message);
    else this.changeQueue({ queued: entry });
    return entry;
  }

  dequeue(id: string): void {
    this.changeQueue({ dequeued: id });
  }

  startQueued(id?: string): Turn {
    this.record.requireUnarchived();
    this.requireIdle('starting a queued message');
    const entry = this.record.header.queue.find(other => id === undefined || other.id === id);
    if (!entry) throw new Refusal('invalid', 'There is no such queued message.');
    this.paused.clear();
    return this.begin(entry, entry.id);
  }

  interrupt(turnId: string): void {
    if (!this.record.log.turns.has(turnId)) throw new Refusal('turnNotFound', 'There is no such turn.');
    if (this.active?.turn.id !== turnId) throw new Refusal('turnNotRunning', 'The turn has already ended.');
    this.active.interrupt();
  }

  /** Interrupts the running turn, and resolves once its end is stored. */
  async halt(): Promise<void> {
    this.active?.interrupt();
    await this.finishing;
    this.record.log.catchUp();
  }

  begin(message: Message, queuedId?: string): Turn {
    const { workspace, log, emit } = this.around;
    const { record } = this;
    const { turn, item } = record.beginTurn(message, queuedId);
    const enter = (kind: 'running' | 'stopping'): void => {
      if (this.active === active && this.phase.kind !== 'stopping') this.phase = { kind, turn: active };
    };
    const active: ActiveTurn = new ActiveTurn(turn, message.canApprove, {
      workspace,
      log,
      emit,
      enter,
      header: () => record.header,
      nextSeq: () => record.nextSeq(),
      save: (completed: Item) => record.log.appendOrKeep({ item: completed }),
      change: change => record.change(change),
      activityChanged: () => this.announceActivity(),
    });
    this.phase = { kind: 'preparing', turn: active };
    this.announceActivity();
    emit({ type: 'turnStarted', turn, item });
    this.finishing = this.run(active, message).then(ended => this.operations.run(() => this.finish(ended)));
    void this.finishing.then(this.around.onRest);
    return turn;
  }

  private async run(active: ActiveTurn, { input }: Message): Promise<Turn> {
    const { config, session } = this.record.header;
    const { providerId, model, mode } = config;
    try {
      const run = (parts: Message['input']): Promise<Turn> =>
        active.run(this.session, { providerId, model, mode, session, input: parts });
      const { header } = this.record;
      const address = { threadId: header.id, turnId: active.turn.id, root: checkoutOf(header, this.around.workspace) };
      return await (this.around.changes?.around(address, active.stopped, input, run) ?? run(input));
    } catch (error) {
      this.around.log(`A turn could not be closed: ${(error as Error).stack}`);
      const failure = { code: 'internal', message: 'The turn failed unexpectedly.' } as const;
      return { ...active.turn, status: 'failed', failure };
    }
  }

  private finish(ended: Turn): void {
    const turn = this.record.endTurn(ended);
    const { queue, name } = this.record.header;
    this.phase = { kind: 'idle' };
    if (turn.status !== 'completed') this.paused = new Set(queue.map(({ id }) => id));
    const next = queue.find(({ id }) => !this.paused.has(id));
    this.around.emit({ type: 'activity', activity: { ...this.activity, ...(next && { queuePaused: false }) } });
    this.around.emit({ type: 'turnEnded', turn, name });
    try {
      if (next) this.begin(next, next.id);
    } catch (error) {
      this.around.log(`A queued message stays queued: ${errorMessage(error)}`);
      this.announceActivity();
    }
  }

  private changeQueue(change: { queued: QueuedMessage } | { dequeued: string }): void {
    this.record.changeQueue(change);
    if (!this.active) this.announceActivity();
  }

  private announceActivity(): void {
    this.around.emit({ type: 'activity', activity: this.activity });
  }
}
