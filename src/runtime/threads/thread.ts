import { isDeepStrictEqual } from 'node:util';
import type { Checkout } from '../checkouts/checkout';
import { Refusal } from '../errors';
import type { Job, JobKind, JobRequest } from '../jobs/job';
import type { Config, Input, Message, Reply } from '../model';
import type { Activity, Item, StayedOut, ThreadHeader, ThreadOutcome, ThreadView, Turn } from '../history/model';
import { clip } from '../text';
import type { PendingRequest } from '../turns/pendingRequests';
import { TurnRunner, type RunnerOptions } from '../turns/turnRunner';
import { checkConfig, withoutLeftovers } from './config';
import { pageOf, pageOfItems, type Page, type PageQuery } from '../history/pages';
import type { ThreadLog } from '../history/threadLog';
import { ThreadRecord } from '../history/threadRecord';

/** Reading a session takes seconds, which a message sent right after an import is spared. */
const MARK_FRESH_MS = 5 * 60_000;

/** A thread in memory. Each operation is stored before it is announced, and none waits for the agent. */
export class Thread {
  readonly record: ThreadRecord;
  /** Its turns, its queue of messages, and its operations. */
  readonly runner: TurnRunner;

  constructor(
    private readonly log: ThreadLog,
    private readonly options: RunnerOptions & { onRulesAdded: () => void },
  ) {
    this.record = new ThreadRecord(log, options.emit, () => this.activity);
    this.runner = new TurnRunner(this.record, options);
  }

  get checkout(): Checkout {
    return this.options.checkout;
  }

  get header(): ThreadHeader {
    return this.log.header;
  }

  get activity(): Activity {
    return this.runner.activity;
  }

  /** Whether what runs on its files has to run in the sandbox. */
  get isConfined(): boolean {
    return this.options.confines(this.header);
  }

  get view(): ThreadView {
    return { header: this.header, activity: this.activity };
  }

  /** Whether its session may have gone on in another client since it was read. */
  get mayBeBehind(): boolean {
    const { mark, inTerminal } = this.header.session ?? {};
    return !!mark && (!!inTerminal || Date.now() - Date.parse(mark.readAt) > MARK_FRESH_MS);
  }

  get activeItems(): Item[] {
    return this.runner.active?.items.active ?? [];
  }

  get requests(): PendingRequest[] {
    return this.runner.active?.requests.all ?? [];
  }

  get extent(): { lastSeq: number; itemCount: number } {
    return { lastSeq: this.record.lastSeq, itemCount: this.log.items.length + this.activeItems.length };
  }

  turns(query: PageQuery): Page<Turn> {
    return pageOf([...this.log.turns.values()], (_, index) => index + 1, query);
  }

  items(query: PageQuery, turnId?: string): Page<Item> {
    return pageOfItems(this.log, [...this.log.unsavedItems, ...this.activeItems], query, turnId);
  }

  /** The turn, with all after it if asked. */
  turnIdsFrom(turnId: string, andLater = false): string[] {
    const all = [...this.log.turns.keys()];
    if (!all.includes(turnId)) throw new Refusal('turnNotFound', 'There is no such turn.');
    return andLater ? all.slice(all.indexOf(turnId)) : [turnId];
  }

  /** Those that have ended, oldest first. */
  get endedTurnIds(): string[] {
    return [...this.log.turns.keys()].filter(id => id !== this.activity.activeTurnId);
  }

  inputOf(turnId: string): Input[] | undefined {
    const body = this.items({ limit: 1, descending: false }, turnId).entries[0]?.body;
    return body?.type === 'userMessage' ? body.input : undefined;
  }

  storedBytesOf(turnIds: string[]): number {
    const wanted = new Set(turnIds);
    return this.log.items.reduce((sum, { turnId, length }) => sum + (wanted.has(turnId) ? length : 0), 0);
  }

  /** A message that is sent meanwhile waits for the job. */
  runJob<T>(kind: JobKind, request: JobRequest, work: (job: Job) => Promise<T>): Promise<T> {
    // Staging leaves the files alone.
    if (kind !== 'stage') this.runner.requireIdle();
    return this.checkout.jobs.run(kind, request, async job => {
      try {
        const result = await work(job);
        if (kind === 'check') this.keepOutput(job);
        return result;
      } catch (error) {
        if (job.command?.end?.outcome !== 'completed') this.keepOutput(job);
        throw error;
      }
    });
  }

  /** Whoever asked for the job may have gone by its end. */
  keepOutput({ id: callId, kind: purpose, command, output }: Pick<Job, 'id' | 'kind' | 'command' | 'output'>): void {
    if (!command?.end) return;
    this.record.addItem({
      type: 'commandExecution',
      callId,
      purpose,
      command: command.text,
      cwd: this.checkout.root,
      output: clip(output),
      ...command.end,
    });
  }

  /** Ahead of archiving or deleting it. */
  requireAtRest(action: string): void {
    this.runner.requireIdle(action);
    if (this.checkout.jobs.of(this.header.id).some(job => job.threadId !== undefined))
      throw new Refusal('turnInProgress', `Work is under way in this thread. Stop it before ${action}.`);
  }

  announce(type: 'configured' | 'historyChanged'): void {
    this.options.emit({ type, thread: this.view });
  }

  setOutcome(outcome: ThreadOutcome): void {
    const isNew = ([name, value]: [string, unknown]): boolean =>
      !isDeepStrictEqual(this.header[name as keyof ThreadOutcome], value);
    if (Object.entries(outcome).some(isNew)) this.record.change(outcome);
  }

  noteStayedOut(stayedOut: StayedOut | null): void {
    if (stayedOut ?? this.header.stayedOut) this.setOutcome({ stayedOut });
  }

  markRead(isRead: boolean): void {
    this.record.change({ readState: this.record.readStateWith(isRead ? undefined : {}) });
  }

  rename(name: string): void {
    this.record.change({ name, isAutoNamed: false });
  }

  setArchived(archived: boolean): void {
    if (archived) this.requireAtRest('archiving it');
    if (archived) this.runner.cancelScheduled();
    this.record.change({ archived });
    this.options.emit({ type: 'archived', archived });
  }

  configure(config: Config): void {
    this.record.requireUnarchived();
    const before = this.header.config;
    this.record.change({ config: withoutLeftovers(checkConfig(config), before) });
    const { providerId, model, mode, options, sandbox } = this.header.config;
    const { active, session } = this.runner;
    // What was allowed under the old mode ends now, and not once the agent has answered.
    if (mode !== before.mode) active?.requests.allow(undefined);
    active?.requests.review();
    if (!active && !session.hasBackgroundWork) return;
    const isNew = (): boolean =>
      !!sandbox !== !!before.sandbox || (mode !== before.mode && mode === this.header.config.mode);
    session.configure({ providerId, model, mode, options, sandbox }).then(
      effect => effect && isNew() && active?.modeChanged(effect),
      (error: Error) => active?.notice('agentNotice', error.message),
    );
  }

  /** A message that was sent before, by its id, gives its turn again instead of a second one. */
  startTurn(message: Message, settings: Config = {}): Turn {
    const earlier = this.record.turnOf(message);
    if (earlier) return earlier;
    this.record.requireUnarchived();
    this.runner.requireIdle('sending, or queue the message');
    if (Object.keys(settings).length > 0) this.configure({ ...this.header.config, ...settings });
    return this.runner.send(message);
  }

  pendingRequest(turnId: string, requestId: string): PendingRequest | undefined {
    const { active } = this.runner;
    return active?.turn.id === turnId ? active.requests.get(requestId) : undefined;
  }

  /** The first answer decides; later ones find nothing to answer. */
  answer(turnId: string, requestId: string, reply: Reply): void {
    const { active } = this.runner;
    const request = this.pendingRequest(turnId, requestId);
    if (!active || !request) return;
    active.requests.answer(request, reply);
    if (reply.remember === 'commandRules') this.options.onRulesAdded();
    if (reply.decision === 'cancel') active.interrupt();
    else if (reply.decision === 'decline' && reply.reason?.trim()) this.giveReason(turnId, request, reply.reason);
  }

  /** A sub-agent takes no message, so its parent is told, while the other sub-agents go on. */
  private giveReason(turnId: string, { item: { body }, subAgentId }: PendingRequest, reason: string): void {
    const { subAgent, operation = '', target = '', approvalType } = body.type === 'approvalRequest' ? body.subject : {};
    const asked = approvalType === 'shell' ? operation : `${operation} ${target}`;
    const text = subAgent ? `I denied "${asked}" to the sub-agent "${subAgent.name ?? ''}": ${reason}` : reason;
    const message: Message = { input: [{ type: 'text', text }], canApprove: true };
    this.runner.steer(turnId, message, undefined, { replacesPrompt: !subAgentId });
  }
}
