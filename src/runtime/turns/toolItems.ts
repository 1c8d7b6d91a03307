import type { Decision, ToolCall } from '../model';
import type { BodyOf, Item } from '../history/model';
import { isApproved } from '../permissions/approvals';
import { callBody, commandBody, resultBody, type Ending } from './toolBodies';
import type { TurnItems } from './turnItems';

interface OpenCall {
  call: ToolCall;
  callItem: Item<BodyOf<'toolCall'>>;
  command?: Item<BodyOf<'commandExecution'>>;
  /** The output that has gone out as deltas. */
  streamed: string;
}

/** For an agent that sends all of the output each time. Streamed text cannot be taken back, so a fresh start is marked. */
const outputSince = (streamed: string, output: string): string =>
  output.startsWith(streamed) ? output.slice(streamed.length) : `\n…\n${output}`;

/** Turns the successive states of tool calls into call, command and result items. */
export class ToolItems {
  private readonly open = new Map<string, OpenCall>();
  private readonly finished = new Set<string>();

  constructor(
    private readonly items: TurnItems,
    private readonly root: string,
  ) {}

  get openCalls(): ToolCall[] {
    return [...this.open.values()].map(({ call }) => call);
  }

  knows(callId: string): boolean {
    return this.open.has(callId) || this.finished.has(callId);
  }

  update(call: ToolCall): void {
    if (this.finished.has(call.id)) return;
    const open = this.open.get(call.id) ?? {
      call,
      streamed: '',
      callItem: this.items.start(callBody(call, this.root)),
    };
    this.open.set(call.id, open);
    open.call = call;
    if (call.status !== 'pending') this.settleArguments(call.id);
    if (call.status === 'completed' || call.status === 'failed') return this.finish(open, call.status);
    const piece = call.kind === 'command' && (call.appended ?? outputSince(open.streamed, call.output));
    if (piece) this.items.append(this.commandOf(open), piece);
    open.streamed = call.output;
  }

  /** Some agents announce a call before they know its arguments. */
  settleArguments(callId: string): void {
    const open = this.open.get(callId);
    if (open && !open.callItem.completedAt) this.items.complete(open.callItem, callBody(open.call, this.root));
  }

  decided(callId: string, decision: Decision): void {
    const open = this.open.get(callId);
    if (open && !isApproved(decision)) this.finish(open, decision === 'decline' ? 'declined' : 'cancelled');
    else if (open?.call.kind === 'command') this.commandOf(open);
  }

  /** Agents leave calls open when a turn ends. */
  closeAll(): void {
    for (const open of this.open.values()) this.finish(open, 'cancelled');
  }

  private commandOf(open: OpenCall): Item<BodyOf<'commandExecution'>> {
    return (open.command ??= this.items.start(commandBody(open.call, this.root)));
  }

  private finish(open: OpenCall, ending: Ending): void {
    const { call } = open;
    this.settleArguments(call.id);
    if (open.command || (call.kind === 'command' && (ending === 'completed' || ending === 'failed')))
      this.items.complete(this.commandOf(open), commandBody(call, this.root, ending));
    this.items.add(resultBody(call, this.root, ending));
    this.open.delete(call.id);
    this.finished.add(call.id);
  }
}
