import type {
  PermissionOptionKind,
  RequestPermissionRequest,
  RequestPermissionResponse,
  SessionUpdate,
  ToolCallUpdate,
} from '@agentclientprotocol/sdk';
import type { ToolCall, SessionListener } from '../agent';
import { FileRefusal } from '../files/editor';
import type { FileSession } from '../files/workspaceFiles';
import type { Decision } from '../model';
import type { SessionSettings } from './sessionSettings';
import { mergeToolCall } from './toolCalls';

/**
 * The option kinds that carry out each decision, in order of preference.
 * "For this thread" is remembered by us: an agent's "always" may outlast the thread, or stop all its questions.
 */
const optionKinds: Record<Decision, PermissionOptionKind[]> = {
  accept: ['allow_once'],
  acceptForSession: ['allow_once', 'allow_always'],
  acceptAlways: ['allow_always', 'allow_once'],
  decline: ['reject_once'],
  cancel: [],
};

const isOpen = (call: ToolCall): boolean => call.status === 'pending' || call.status === 'running';

/** One ACP session. Outside a turn it has no sink, which is how replayed history and stray updates are dropped. */
export class AcpSession {
  settings?: SessionSettings;
  /** Whether the agent has replayed any conversation, which tells a real load from an empty one. */
  replayed = false;
  private sink?: SessionListener;
  private readonly calls = new Map<string, ToolCall>();
  private readonly refused = new Set<string>();

  constructor(
    readonly id: string,
    readonly files: FileSession,
    private readonly blindRewrite?: RegExp,
  ) {}

  /** An agent that ignores a cancel must not go on changing files. */
  async writeFile(path: string, content: string): Promise<void> {
    if (!this.sink) throw new FileRefusal('The turn has ended, so nothing was written.');
    await this.files.write(path, content);
  }

  get hasRunningCommand(): boolean {
    return [...this.calls.values()].some(call => call.kind === 'command' && isOpen(call) && !this.refused.has(call.id));
  }

  reportTo(sink: SessionListener | undefined): void {
    this.sink = sink;
    this.calls.clear();
    this.refused.clear();
  }

  update(update: SessionUpdate): void {
    switch (update.sessionUpdate) {
      case 'user_message_chunk':
        this.replayed = true;
        break;
      case 'agent_message_chunk':
      case 'agent_thought_chunk': {
        const { content, messageId } = update;
        const text =
          content.type === 'text'
            ? content.text
            : content.type === 'resource_link'
              ? `[${content.name}](${content.uri})`
              : `[${content.type}]`;
        this.replayed = true;
        // Gemini's way of saying that its mode has changed.
        if (/^\[MODE_UPDATE\] \w+$/.test(text)) return this.sink && this.settings?.forget();
        if (typeof text === 'string')
          this.sink?.text(
            update.sessionUpdate === 'agent_message_chunk' ? 'agentMessage' : 'reasoningContent',
            text,
            messageId ?? undefined,
          );
        break;
      }
      case 'tool_call':
      case 'tool_call_update':
        this.sink?.tool(this.merge(update));
        break;
      case 'plan':
        this.sink?.plan(update.entries.map(({ content, priority, status }) => ({ content, priority, status })));
        break;
      case 'current_mode_update':
      case 'config_option_update':
        if (this.sink) this.settings?.forget();
        break;
    }
  }

  async requestPermission(
    { toolCall, options }: RequestPermissionRequest,
    withdrawn: AbortSignal,
  ): Promise<RequestPermissionResponse> {
    if (!this.sink) return { outcome: { outcome: 'cancelled' } };
    const call = this.merge({ ...toolCall, status: 'pending' });
    for (const edit of call.edits) this.files.notePlanned(edit);
    this.refused.add(call.id);
    const decision = await this.sink.approve(call, withdrawn);
    const option = optionKinds[decision].flatMap(kind => options.filter(offered => offered.kind === kind))[0];
    if (option?.kind.startsWith('allow')) this.refused.delete(call.id);
    return { outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } };
  }

  private merge(update: ToolCallUpdate): ToolCall {
    const call = mergeToolCall(this.calls.get(update.toolCallId), update);
    if (isOpen(call)) this.calls.set(call.id, call);
    else this.calls.delete(call.id);
    for (const path of this.blindRewrite ? call.paths : []) {
      if (call.kind === 'read' && call.status === 'completed') this.files.noteDiskRead(path);
      if (this.blindRewrite?.test(call.id)) this.files.noteRewrite(path, isOpen(call));
    }
    return call;
  }
}
