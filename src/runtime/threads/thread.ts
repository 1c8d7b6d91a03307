import { Refusal } from '../errors';
import { pageOf, pageOfItems, type Page, type PageQuery } from './history';
import type { Activity, Config, Item, Message, Reply, ThreadHeader, ThreadView, Turn } from '../model';
import type { PendingRequest } from '../turns/pendingRequests';
import type { ThreadLog } from './store/threadLog';
import { ThreadRecord } from './store/threadRecord';
import { TurnRunner, type Surroundings } from '../turns/turnRunner';

export function checkConfig(config: Config): Config {
  if (config.approvalPolicy === 'autoApprove') {
    throw new Refusal(
      'unsupported',
      "This runtime approves nothing on your behalf. Choose one of the agent's own modes instead.",
    );
  }
  if (config.mode !== undefined && !/^(agent|plan|native:.+)$/.test(config.mode))
    throw new Refusal('invalid', `There is no mode "${config.mode}".`);
  if (Object.values(config.options ?? {}).some(value => typeof value !== 'string'))
    throw new Refusal('invalid', 'Each of "options" must be a string.');
  return config;
}

/** One agent's model, modes and options mean nothing to the next, unless they were chosen along with it. */
export function withoutLeftovers(config: Config, before: Config): Config {
  if (before.providerId === undefined || config.providerId === before.providerId) return config;
  const kept = { ...config };
  if (config.model === before.model) delete kept.model;
  if (JSON.stringify(config.options) === JSON.stringify(before.options)) delete kept.options;
  if (config.mode === before.mode && config.mode?.startsWith('native:')) delete kept.mode;
  return kept;
}

/** A thread in memory. Each operation is stored before it is announced, and none waits for the agent. */
export class Thread {
  readonly record: ThreadRecord;
  readonly runner: TurnRunner;

  constructor(
    private readonly log: ThreadLog,
    private readonly around: Surroundings & { onChoice: (config: Config) => void },
  ) {
    this.record = new ThreadRecord(log, around.emit, () => this.activity);
    this.runner = new TurnRunner(this.record, around);
  }

  get header(): ThreadHeader {
    return this.log.header;
  }

  get activity(): Activity {
    return this.runner.activity;
  }

  get view(): ThreadView {
    return { header: this.header, activity: this.activity };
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

  rename(name: string): void {
    this.record.change({ name });
    this.around.emit({ type: 'renamed', name });
  }

  setArchived(archived: boolean): void {
    if (archived) this.runner.requireIdle('archiving it');
    this.record.change({ archived });
    this.around.emit({ type: 'archived', archived });
  }

  configure(config: Config): void {
    this.record.requireUnarchived();
    const before = this.header.config;
    this.record.change({ config: withoutLeftovers(checkConfig(config), before) });
    const { providerId, model, mode, options } = this.header.config;
    const { active, session } = this.runner;
    if (providerId !== before.providerId || model !== before.model) this.around.onChoice(this.header.config);
    // What was allowed under the old mode ends now, and not once the agent has answered.
    if (mode !== before.mode) active?.requests.allow(undefined);
    active?.requests.review();
    if (!active && !session.hasBackgroundWork) return;
    session.configure({ providerId, model, mode, options }).then(
      effect => effect && mode !== before.mode && mode === this.header.config.mode && active?.modeChanged(effect),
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
    return this.runner.begin(message);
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
    if (reply.decision === 'cancel') active.interrupt();
    else if (reply.decision === 'decline' && reply.reason?.trim())
      this.runner.steer(turnId, { input: [{ type: 'text', text: reply.reason }], canApprove: true });
  }
}
