import { Refusal } from './errors';
import { pageOf, pageOfItems, type Page, type PageQuery } from './history';
import type { Activity, ApprovalItem, Config, Decision, Item, Message, ThreadHeader, ThreadView, Turn } from './model';
import type { ThreadLog } from './threadLog';
import { ThreadRecord } from './threadRecord';
import { TurnRunner, type Surroundings } from './turnRunner';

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
  readonly record: ThreadRecord;
  readonly runner: TurnRunner;

  constructor(
    private readonly log: ThreadLog,
    private readonly around: Surroundings,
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

  get approvals(): ApprovalItem[] {
    return [...(this.runner.active?.approvals.values() ?? [])].map(approval => approval.item);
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
    this.record.change({ config: checkConfig(config) });
    if (config.approvalPolicy === 'deny') this.runner.active?.settleApprovals('decline');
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

  /** The first answer decides; later ones find nothing to answer. */
  answer(turnId: string, requestId: string, decision: Decision): void {
    const { active } = this.runner;
    const approval = active?.turn.id === turnId ? active.approvals.get(requestId) : undefined;
    approval?.settle(decision);
    if (approval && decision === 'cancel') active?.interrupt();
  }
}
