// Prints a turn as one JSON object a line. Like the plain printer, it is given the whole transcript and prints what is new.
import type { PendingRequest } from '../../../protocol/threadFacts';
import { summarizeTool } from '../../../state/toolSummary';
import { textOf, type Transcript } from '../../../state/transcript';
import { out } from './output';
import { summaryOf } from './requestText';
import type { Printer } from './turnPrinter';
import { ChangedRows } from './turnRows';

export class EventPrinter implements Printer {
  private readonly changed = new ChangedRows();
  /** By row: how much of its text has been printed, or its last state. */
  private readonly printed = new Map<string, number | string>();

  print(transcript: Transcript, turnId: string): void {
    this.once(turnId, 'started', { type: 'started', threadId: transcript.thread.id, turnId });
    for (const row of this.changed.of(transcript, turnId)) {
      const { agentMessage, systemNotice, subAgent, toolCall } = row.items;
      const id = row.key;
      if (agentMessage) this.printText(id, textOf(transcript.live, agentMessage));
      if (systemNotice) {
        const { kind, message, fallbackText } = systemNotice.payload;
        this.once(id, 'said', { type: 'notice', kind, text: message ?? fallbackText });
      }
      if (subAgent) {
        const { id: subAgentId, name, state } = subAgent.payload;
        this.once(id, `${state} ${name}`, { type: 'subAgent', id: subAgentId, name, state });
      }
      const purpose = row.items.commandExecution?.payload.purpose;
      if ((row.kind !== 'tool' && purpose !== 'check') || !['open', undefined].includes(this.printed.get(id) as string))
        continue;
      const { kind, title, path, outcome, exitCode, rule } = summarizeTool(row, transcript.live);
      const { subAgentId } = toolCall?.payload ?? {};
      this.once(id, outcome, { type: purpose ?? 'tool', id, kind, title, path, outcome, exitCode, rule, subAgentId });
    }
  }

  waits(request: PendingRequest, id: string): void {
    this.once(id, 'waits', { type: 'request', id, kind: request.kind, summary: summaryOf(request) });
  }

  private printText(id: string, text: string): void {
    const start = Number(this.printed.get(id) ?? 0);
    if (text.length > start) this.once(id, text.length, { type: 'text', id, text: text.slice(start) });
  }

  private once(key: string, state: number | string, event: object): void {
    if (this.printed.get(key) !== state) out.json(event);
    this.printed.set(key, state);
  }
}
