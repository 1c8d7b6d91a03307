import type { SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk';
import { FileRefusal } from '../../../checkouts/files/editor';
import { FileSession } from '../../../checkouts/files/fileSession';
import type { PastStep, PastTurn, Words } from '../../agent';
import type { AgentConnection, HostedSession } from '../connection/agentConnection';
import { CANCELLED } from '../translate/permissions';
import { mergeToolCall } from '../translate/toolCalls';
import { wordsOf } from '../translate/words';
import { diffsOf } from '../translate/wholeEdits';

/** A session that is loaded only to be read. It gathers the replay into turns, and lets the agent do nothing. */
export class Replay implements HostedSession {
  readonly hasThread = false;
  readonly isBusy = false;
  readonly files: FileSession;
  readonly turns: PastTurn[] = [];
  title?: string;
  heard = 0;
  private readonly calls = new Map<string, Extract<PastStep, { type: 'tool' }>>();
  private messageId?: string;

  constructor(
    readonly id: string,
    private readonly connection: AgentConnection,
  ) {
    this.files = new FileSession(connection.launched.files);
  }

  readonly writeFile: HostedSession['writeFile'] = () =>
    Promise.reject(new FileRefusal('No turn is running, so nothing was written.'));
  readonly requestPermission: HostedSession['requestPermission'] = () => Promise.resolve(CANCELLED);
  readonly elicit: HostedSession['elicit'] = () => Promise.resolve({ action: 'cancel' });
  notified(): void {}
  lost(): void {}

  update(update: SessionUpdate): void {
    this.heard++;
    if (update.sessionUpdate === 'session_info_update') this.title = update.title ?? this.title;
    if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update')
      this.takeCall(update, update.sessionUpdate === 'tool_call');
    const words = wordsOf(update);
    if (words) this.takeWords(words);
  }

  private get steps(): PastStep[] {
    if (this.turns.length === 0) this.turns.push({ text: '', steps: [] });
    return (this.turns.at(-1) as PastTurn).steps;
  }

  private takeWords(words: Words): void {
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
      if (goesOn && step?.type === type) step.text += text;
      else if (text.trim()) this.steps.push({ type, text });
    }
  }

  private takeCall(update: ToolCallUpdate, isStart: boolean): void {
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
