import { randomUUID } from 'node:crypto';
import pLimit from 'p-limit';
import { errorMessage } from '../../system/errors';
import type { Log } from '../../system/logging/logFile';
import type { CheckResult } from '../checks/model';
import { verdictOf } from '../checks/verdict';
import { ActiveTurn } from './activeTurn';
import type { Agents, AgentSession } from '../agents/agent';
import type { Checkout } from '../checkouts/checkout';
import type { Checks } from '../checks/checks';
import { Refusal } from '../errors';
import { conversationBefore } from '../history/handover';
import { nameFromTitle } from '../history/names';
import type { Message } from '../model';
import {
  isDue,
  type Activity,
  type Item,
  type QueuedMessage,
  type ThreadEvent,
  type ThreadHeader,
  type Turn,
} from '../history/model';
import type { Preferences } from '../permissions/preferences';
import { runTurn, type Start } from './runTurn';
import { listenerFor } from './sessionListener';
import type { ThreadRecord } from '../history/threadRecord';

const MAX_QUEUED = 100;
/** A turn that the agent begins by itself has no message. */
const UNPROMPTED: Message = { input: [], canApprove: true, canAnswer: true };

export interface RunnerOptions {
  workspace: string;
  agents: Agents;
  checkout: Checkout;
  checks: Checks;
  preferences: Preferences;
  log: Log;
  emit: (event: ThreadEvent) => void;
  /** Whether the check of this thread's files runs in the sandbox. */
  confines: (header: ThreadHeader) => boolean;
  /** The thread may have no more work of its own. */
  onRest: () => void;
}

/** The same message may be moved to another time. Any other would lose what was typed. */
function requireReplaceable(queue: QueuedMessage[], { input }: Message): void {
  if (queue.some(other => other.sendAt && JSON.stringify(other.input) !== JSON.stringify(input)))
    throw new Refusal('invalid', 'This thread already has a scheduled message. Remove that from its queue first.');
}

/** What a thread is doing: its turn, the operations that wait their turn, and the messages that wait theirs. */
export class TurnRunner {
  readonly operations = pLimit(1);
  readonly session: AgentSession;
  /** From a turn's start until its end is stored. */
  active?: ActiveTurn;
  /** Messages that were queued before a stop, a failure or a restart. They wait for the user. */
  private paused: Set<string>;
  /** The sandbox's refusals that the thread has been told of. */
  private readonly refusals = new Set<string>();
  private waitingReports = 0;
  private halted = false;
  private finishing?: Promise<void>;

  constructor(
    private readonly record: ThreadRecord,
    private readonly options: RunnerOptions,
  ) {
    this.paused = new Set(record.header.queue.map(({ id }) => id));
    this.session = options.agents.session(
      listenerFor({
        inTurn: report => this.inTurn(report),
        active: () => this.active,
        header: () => record.header,
        note: change => this.note(change),
        titled: title => {
          const name = nameFromTitle(record.log, title);
          if (name) this.note({ name });
        },
        stateChanged: () => {
          this.announceActivity();
          options.onRest();
        },
      }),
      options.checkout,
    );
  }

  get isAtRest(): boolean {
    return !this.active && this.operations.activeCount === 0 && this.record.log.isSaved && !this.session.isOpen;
  }

  get activity(): Activity {
    const { queue, lastTurnStatus } = this.record.header;
    const { active } = this;
    const waiting = active?.requests.all ?? [];
    return {
      activeTurnId: active?.turn.id,
      ...this.options.checkout.activityFor(this.record.header.id),
      waitingOnApproval: waiting.some(({ call }) => call),
      waitingOnInput: waiting.some(({ call }) => !call),
      hasBackgroundWork: this.session.hasBackgroundWork,
      queuePaused: !active && queue.some(isDue),
      lastTurnStatus,
    };
  }

  requireIdle(action?: string): void {
    if (this.active)
      throw new Refusal(
        'turnInProgress',
        `A turn is running in this thread. Stop it ${action ? `before ${action}` : 'first'}.`,
      );
  }

  enqueue(message: Message): QueuedMessage {
    this.record.requireUnarchived();
    const { queue } = this.record.header;
    const entry = { ...message, id: `queued_${randomUUID()}`, createdAt: new Date().toISOString() };
    const earlier = message.clientMessageId && queue.find(other => other.clientMessageId === message.clientMessageId);
    if (earlier || this.record.turnOf(message)) return earlier || entry;
    if (queue.length >= MAX_QUEUED) throw new Refusal('invalid', `A thread can queue at most ${MAX_QUEUED} messages.`);
    if (message.sendAt) {
      requireReplaceable(queue, message);
      this.cancelScheduled();
    }
    if (!this.active && !message.sendAt && !queue.some(isDue)) this.send(message);
    else this.changeQueue({ queued: entry });
    return entry;
  }

  dequeue(id: string): void {
    this.changeQueue({ dequeued: id });
  }

  /** A thread has one scheduled message at most. */
  cancelScheduled(): void {
    for (const { id } of this.record.header.queue.filter(({ sendAt }) => sendAt)) this.dequeue(id);
  }

  /** The user has asked for it, so no pause holds it back. Behind a running turn, it is next. */
  sendScheduled(): void {
    const entry = this.record.header.queue.find(other => other.sendAt && isDue(other));
    if (!entry || this.halted) return;
    this.paused.delete(entry.id);
    if (!this.active) this.send(entry, entry.id);
  }

  startQueued(id?: string): Turn {
    this.record.requireUnarchived();
    this.requireIdle('starting a queued message');
    const entry = this.queued(id);
    this.paused.clear();
    return this.send(entry, entry.id);
  }

  interrupt(turnId: string): void {
    this.running(turnId).interrupt();
  }

  stopSubAgent(turnId: string, subAgentId: string): void {
    const active = this.running(turnId);
    if (!this.session.stopSubAgent(subAgentId))
      throw new Refusal('invalid', 'That sub-agent has ended, or can be stopped only with its turn.');
    active.requests.cancelThoseOf(subAgentId);
  }

  /** An agent may end its prompt at a denial, so the reason for one `replacesPrompt`. */
  steer(turnId: string, message: Message, queuedId?: string, { replacesPrompt = false } = {}): void {
    if (this.record.turnOf(message)) return;
    const active = this.running(turnId);
    if (!active.takesInput) throw new Refusal('turnNotRunning', 'The turn is ending.');
    const unsent = { input: message.input, seq: this.record.steerTurn(active.turn, message, queuedId).seq };
    if (replacesPrompt) active.steer(unsent);
    else active.correct(this.session, unsent);
  }

  steerWithQueued(turnId: string, queuedId: string): void {
    this.steer(turnId, this.queued(queuedId), queuedId);
  }

  private queued(id?: string): QueuedMessage {
    const entry = this.record.header.queue.find(other => (id === undefined ? isDue(other) : other.id === id));
    if (!entry) throw new Refusal('invalid', 'There is no such queued message.');
    return entry;
  }

  /** Resolves once the running turn's end is stored. */
  async turnEnded(): Promise<void> {
    await this.finishing;
  }

  /** Interrupts the running turn, and resolves once its end is stored. */
  async halt(): Promise<void> {
    this.halted = true;
    this.active?.interrupt();
    await this.finishing;
    this.record.log.catchUp();
  }

  /** A message with no input sends the last one again. */
  send(message: Message, queuedId?: string): Turn {
    const { record } = this;
    const input = message.input.length > 0 ? message.input : record.lastMessage();
    return this.begin(message, queuedId, item => ({
      kind: 'message',
      message: { input, seq: item?.seq ?? record.lastSeq + 1 },
    }));
  }

  /** Tells the agent of a check that has just failed. The check runs again when it is done. */
  sendFailure(message: Message, failedCheck: CheckResult): Turn {
    return this.begin({ ...message, from: 'check' }, undefined, item => ({
      kind: 'message',
      message: { input: message.input, seq: item?.seq ?? 0 },
      failedCheck,
    }));
  }

  /** Keeps a message for which no agent could be begun, as a turn that fails with the reason. */
  refuse(message: Message, reason: Refusal): Turn {
    return this.begin(message, undefined, () => ({ kind: 'refused', reason }));
  }

  private begin(message: Message, queuedId: string | undefined, startOf: (item?: Item) => Start): Turn {
    const { preferences, log, emit, checkout } = this.options;
    const { record } = this;
    checkout.requireExists();
    const { turn, item } = record.beginTurn(message, queuedId);
    const start = startOf(item);
    const active = new ActiveTurn(turn, message, {
      workspace: checkout.root,
      mainFolder: this.options.workspace,
      checkout,
      refusals: this.refusals,
      isConfined: () => this.options.confines(record.header),
      preferences,
      log,
      emit,
      header: () => record.header,
      nextSeq: () => record.nextSeq(),
      save: (completed: Item) => record.log.appendOrKeep({ item: completed }),
      change: change => record.change(change),
      history: (seq, privateFiles) => conversationBefore(record.log, seq, privateFiles),
      activityChanged: () => this.announceActivity(),
    });
    this.active = active;
    this.announceActivity();
    emit({ type: 'turnStarted', turn, item });
    this.finishing = this.run(active, start).then(ended => this.operations(() => this.finish(ended)));
    void this.finishing.then(this.options.onRest);
    return turn;
  }

  private running(turnId: string): ActiveTurn {
    if (!this.record.log.turns.has(turnId)) throw new Refusal('turnNotFound', 'There is no such turn.');
    if (this.active?.turn.id !== turnId) throw new Refusal('turnNotRunning', 'The turn has already ended.');
    return this.active;
  }

  /** A report that finds no turn waits behind the thread's jobs and operations, and so do those after it, to keep their order. */
  private inTurn(report: (turn: ActiveTurn | undefined) => void): void {
    if (this.active?.ended === false && this.waitingReports === 0) return report(this.active);
    this.waitingReports++;
    const deliver = (): void => {
      this.waitingReports--;
      try {
        if (!this.active && !this.halted && !this.record.header.archived)
          this.begin(UNPROMPTED, undefined, () => ({ kind: 'agent' }));
      } catch (error) {
        this.options.log(`A turn that the agent began could not be stored: ${errorMessage(error)}`);
      }
      report(this.active?.ended === false ? this.active : undefined);
    };
    void Promise.resolve(this.active?.ended && this.finishing)
      .then(() => this.options.checkout.jobs.idle(this.record.header.id))
      .then(() => this.operations(deliver));
  }

  private note(change: Partial<ThreadHeader>): void {
    try {
      this.record.change(change);
    } catch (error) {
      this.options.log(`A change to a thread was not stored: ${errorMessage(error)}`);
    }
  }

  private async run(active: ActiveTurn, start: Start): Promise<Turn> {
    try {
      return await runTurn(active, start, {
        ...this.options,
        threadId: this.record.header.id,
        session: this.session,
        earlier: this.record.header.check,
        save: check => this.note({ check }),
      });
    } catch (error) {
      this.options.log(`A turn could not be closed: ${(error as Error).stack}`);
      const message = error instanceof Refusal ? error.message : 'The turn failed unexpectedly.';
      const failure = { code: 'internal', message } as const;
      active.ended = true;
      return { ...active.turn, status: 'failed', failure };
    }
  }

  private finish(ended: Turn): void {
    const turn = this.record.endTurn(ended, ended.status !== 'cancelled' || this.halted);
    const { queue, name } = this.record.header;
    this.active = undefined;
    const brokeCheck = turn.check && verdictOf(turn.check) === 'failed';
    if (turn.status !== 'completed' || brokeCheck) this.paused = new Set(queue.map(({ id }) => id));
    const next = queue.find(entry => isDue(entry) && !this.paused.has(entry.id) && !this.halted);
    this.options.emit({ type: 'activity', activity: { ...this.activity, ...(next && { queuePaused: false }) } });
    this.options.emit({ type: 'turnEnded', turn, name });
    try {
      if (next) this.send(next, next.id);
    } catch (error) {
      this.options.log(`A queued message stays queued: ${errorMessage(error)}`);
      this.announceActivity();
    }
  }

  private changeQueue(change: { queued: QueuedMessage } | { dequeued: string }): void {
    this.record.changeQueue(change);
    if (!this.active) this.announceActivity();
  }

  private announceActivity(): void {
    this.options.emit({ type: 'activity', activity: this.activity });
  }
}
