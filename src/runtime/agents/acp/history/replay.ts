import type { SessionUpdate } from '@agentclientprotocol/sdk';
import { FileRefusal } from '../../../checkouts/files/editor';
import { FileSession } from '../../../checkouts/files/fileSession';
import type { SubAgent } from '../../../model';
import type { PastStep, PastTurn, Words } from '../../agent';
import type { AgentConnection, HostedSession } from '../connection/agentConnection';
import { CANCELLED } from '../translate/permissions';
import { SubAgents } from '../translate/subAgents';
import { mergeToolCall, type CallUpdate } from '../translate/toolCalls';
import { wordsOf } from '../translate/words';
import { diffsOf } from '../translate/wholeEdits';

/** A session that is loaded only to be read. It gathers the replay into turns, and lets the agent do nothing. */
export class Replay implements HostedSession {
  readonly hasThread = false;
  readonly isBusy = false;
  readonly files: FileSession;
  readonly subAgents: SubAgents;
  readonly turns: PastTurn[] = [];
  title?: string;
  heard = 0;
  private readonly calls = new Map<string, Extract<PastStep, { type: 'tool' }>>();
  private readonly subAgentSteps = new Map<string, Extract<PastStep, { type: 'subAgent' }>>();
  private messageId?: string;

  constructor(
    readonly id: string,
    private readonly connection: AgentConnection,
  ) {
    this.files = new FileSession(connection.launched.files);
    this.subAgents = new SubAgents(id, connection.quirks, subAgent => this.takeSubAgent(subAgent));
  }

  readonly writeFile: HostedSession['writeFile'] = () =>
    Promise.reject(new FileRefusal('No turn is running, so nothing was written.'));
  readonly requestPermission: HostedSession['requestPermission'] = () => Promise.resolve(CANCELLED);
  readonly elicit: HostedSession['elicit'] = () => Promise.resolve({ action: 'cancel' });
  notified(): void {}
  lost(): void {}

  update(update: SessionUpdate, sessionId: string): void {
    this.heard++;
    const subAgent = this.subAgents.read(sessionId, update);
    if (update.sessionUpdate === 'session_info_update' && !subAgent) this.title = update.title ?? this.title;
    if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update')
      this.takeCall(this.subAgents.callIn(sessionId, update), update.sessionUpdate === 'tool_call');
    const words = wordsOf(update);
    if (words && !(subAgent && words.type === 'userMessage')) this.takeWords(words, subAgent);
  }

  private get steps(): PastStep[] {
    if (this.turns.length === 0) this.turns.push({ text: '', steps: [] });
    return (this.turns.at(-1) as PastTurn).steps;
  }

  /** Claude says only after the last turn how each has ended. */
  private takeSubAgent(subAgent: SubAgent): void {
    const known = this.subAgentSteps.get(subAgent.id);
    if (known?.subAgent.state === 'running') return void (known.subAgent = subAgent);
    const step = { type: 'subAgent' as const, subAgent };
    this.subAgentSteps.set(subAgent.id, step);
    this.steps.push(step);
  }

  private takeWords(words: Words, subAgent?: SubAgent): void {
    const { type, messageId } = words;
    const text = this.connection.quirks?.replayedText?.(words) ?? words.text;
    if (!text) return;
    const goesOn = messageId === this.messageId;
    this.messageId = messageId;
    if (type === 'userMessage') {
      const turn = this.turns.at(-1);
      if (goesOn && turn?.steps.length === 0) turn.text += `\n${text}`;
      else this.turns.push({ text, steps: [] });
    } else {
      const step = this.steps.at(-1);
      if (goesOn && step?.type === type && step.subAgent?.id === subAgent?.id) step.text += text;
      else if (text.trim()) this.steps.push({ type, text, subAgent });
    }
  }

  private takeCall(update: CallUpdate, isStart: boolean): void {
    const earlier = this.calls.get(update.toolCallId);
    // Some models number their calls afresh in each turn.
    const known = isStart && earlier && !this.steps.includes(earlier) ? undefined : earlier;
    const call = mergeToolCall(known?.call, update, this.connection.quirks);
    // The disk has moved on since, so the diffs stay as they were reported.
    const diffs = diffsOf(update);
    if (diffs.length > 0) {
      call.edits = diffs.map(({ path, oldText, newText, deletes }) => ({
        path,
        oldText,
        ...(!deletes && { newText }),
      }));
      call.paths = diffs.map(({ path }) => path);
    }
    if (known) return void (known.call = call);
    const step = { type: 'tool' as const, call };
    this.calls.set(call.id, step);
    this.steps.push(step);
  }
}
