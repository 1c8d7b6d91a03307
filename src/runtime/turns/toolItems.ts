import { removeSecrets } from '../../system/logging/secrets';
import type { ToolCall } from '../agents/agent';
import { changesOf, displayPath } from './fileChanges';
import { clip } from './longText';
import type { Item, ItemBody } from '../model';
import type { TurnItems } from './turnItems';

type Of<Type extends ItemBody['type']> = Item<Extract<ItemBody, { type: Type }>>;

interface Tracked {
  call: ToolCall;
  callItem: Of<'toolCall'>;
  command?: Of<'commandExecution'>;
  /** The output that has gone out as deltas. */
  streamed: string;
  declined?: boolean;
  finished?: boolean;
}

/** DotCraft's names, which its clients know how to draw. */
const toolName = (call: ToolCall): string =>
  ({ command: 'Exec', read: 'ReadFile', search: 'GrepFiles', edit: 'EditFile', plan: call.title, other: call.title })[
    call.kind
  ];

const MAX_INPUT_LENGTH = 16 * 1024;

function shownInput({ input }: ToolCall): Record<string, unknown> | undefined {
  const text = JSON.stringify(input ?? {});
  return text.length > MAX_INPUT_LENGTH ? { truncated: text.slice(0, MAX_INPUT_LENGTH) } : input;
}

/** For an agent that sends all of the output each time. Streamed text cannot be taken back, so a fresh start is marked. */
const outputSince = (streamed: string, output: string): string =>
  output.startsWith(streamed) ? output.slice(streamed.length) : `\n…\n${output}`;

/** Turns the successive states of tool calls into call, command and result items. */
export class ToolItems {
  private readonly calls = new Map<string, Tracked>();

  constructor(
    private readonly items: TurnItems,
    private readonly workspace: string,
  ) {}

  knows(callId: string): boolean {
    return this.calls.has(callId);
  }

  update(call: ToolCall): void {
    const tracked = this.calls.get(call.id) ?? this.begin(call);
    if (tracked.finished) return;
    tracked.call = call;
    if (call.status !== 'pending') this.settleArguments(call.id);
    if (call.status === 'completed' || call.status === 'failed') return this.finish(tracked, call.status);
    const piece = call.kind === 'command' && (call.appended ?? outputSince(tracked.streamed, call.output));
    if (piece) this.items.append(this.commandOf(tracked), piece);
    tracked.streamed = call.output;
  }

  /** Some agents announce a call before they know its arguments. */
  settleArguments(callId: string): void {
    const tracked = this.calls.get(callId);
    if (tracked && !tracked.callItem.completedAt) this.items.complete(tracked.callItem, this.describe(tracked.call));
  }

  decided(callId: string, approved: boolean, declined: boolean): void {
    const tracked = this.calls.get(callId);
    if (!tracked || tracked.finished) return;
    tracked.declined = declined;
    if (!approved) this.finish(tracked, 'cancelled');
    else if (tracked.call.kind === 'command') this.commandOf(tracked);
  }

  /** Agents leave calls open when a turn ends. */
  closeAll(): void {
    for (const tracked of this.calls.values()) if (!tracked.finished) this.finish(tracked, 'cancelled');
  }

  private begin(call: ToolCall): Tracked {
    const tracked = {
      call,
      streamed: '',
      callItem: this.items.start({ type: 'toolCall' as const, callId: call.id, ...this.describe(call) }),
    };
    this.calls.set(call.id, tracked);
    return tracked;
  }

  private describe(call: ToolCall): { toolName: string; arguments: Record<string, unknown> } {
    const [file] = call.paths;
    if (call.kind === 'search')
      return { toolName: toolName(call), arguments: { pattern: call.title, ...shownInput(call) } };
    if (call.kind === 'plan') return { toolName: toolName(call), arguments: {} };
    const ofFile =
      file && call.kind !== 'other'
        ? { path: displayPath(this.workspace, file) }
        : { ...shownInput(call), ...(call.kind !== 'other' && { title: call.title }) };
    return {
      toolName: toolName(call),
      arguments:
        call.kind === 'command'
          ? { command: call.command ?? call.title, workingDir: call.cwd ?? this.workspace }
          : ofFile,
    };
  }

  private commandOf(tracked: Tracked): Of<'commandExecution'> {
    const { id, command, title, cwd } = tracked.call;
    return (tracked.command ??= this.items.start<Of<'commandExecution'>['body']>({
      type: 'commandExecution',
      callId: id,
      command: command ?? title,
      cwd: cwd ?? this.workspace,
      output: '',
      outcome: 'inProgress',
    }));
  }

  private finish(tracked: Tracked, ending: 'completed' | 'failed' | 'cancelled'): void {
    const { call, declined } = tracked;
    this.settleArguments(call.id);
    const output = clip(removeSecrets(call.output));
    const outcome = ending === 'completed' && call.exitCode ? 'failed' : ending;
    if (tracked.command || (call.kind === 'command' && ending !== 'cancelled')) {
      this.items.complete(this.commandOf(tracked), { output, outcome, exitCode: call.exitCode });
    }
    const changes = changesOf(this.workspace, call);
    const result = declined ? 'Declined.' : output || (ending === 'cancelled' ? 'Cancelled.' : '');
    this.items.add({
      type: 'toolResult',
      callId: call.id,
      toolName: toolName(call),
      result,
      success: outcome === 'completed',
      changes,
      images: call.images,
    });
    // A long turn must not keep every output and file that it has seen.
    Object.assign(tracked, {
      finished: true,
      streamed: '',
      command: undefined,
      call: { ...call, output: '', edits: [], input: undefined, images: undefined },
    });
  }
}
