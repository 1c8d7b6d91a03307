// Prints a turn as plain scrolling lines. It can be given the transcript any number of times, and prints what is new.
import { stripVTControlCharacters } from 'node:util';
import type { ThreadItem } from '../../../protocol/items';
import type { PendingRequest } from '../../../protocol/threadFacts';
import { failureLines } from '../../../state/checkText';
import { jobTitle } from '../../../state/jobText';
import { parentKeyOf, type Row } from '../../../state/rows';
import { summarizeTool, type ToolSummary } from '../../../state/toolSummary';
import { isTurnOver, textOf, type Transcript } from '../../../state/transcript';
import { isFromCheck } from '../../../state/userMessages';
import { harmlessLine } from './harmless';
import { err, out, type Style } from './output';
import { ChangedRows } from './turnRows';

const MAX_DIFF_LINES = 40;
const OUTPUT_TAIL_LINES = 5;
const CHECK_LINES = 12;
const CHECK_HEADINGS: Partial<Record<string, string>> = {
  check: 'Check',
  checkWithoutTurn: "Check, in a copy without the turn's changes",
  checkOfCopy: "Check, in a copy with the turn's changes",
};
const NEEDS_THE_USER = ['notRemembered', 'settingsIgnored', 'sandbox', 'ignoredResults'];

const outcomes: Record<ToolSummary['outcome'], [word: string, Style]> = {
  open: ['', 'dim'],
  done: ['', 'dim'],
  failed: ['failed', 'red'],
  declined: ['denied', 'yellow'],
  cancelled: ['stopped', 'yellow'],
};

export interface Printer {
  /** Calls whose diffs were shown with their approval. */
  shownCalls?: Set<string>;
  print(transcript: Transcript, turnId: string): void;
  waits?(request: PendingRequest, inboxId: string): void;
}

export class TurnPrinter implements Printer {
  readonly shownCalls = new Set<string>();
  private readonly changed = new ChangedRows();
  private readonly finished = new Set<string>();
  private readonly printedLengths = new Map<string, number>();
  /** As each was last printed, by the key of its row. */
  private readonly subAgents = new Map<string | undefined, { name: string; state?: string }>();
  private lastKey?: string;
  private hasAnswered = false;
  private isOver = false;

  constructor(private readonly shows: { answer: boolean; message: boolean }) {}

  print(transcript: Transcript, turnId: string): void {
    this.isOver = isTurnOver(transcript.turns[turnId]?.status);
    for (const row of this.changed.of(transcript, turnId))
      if (!this.finished.has(row.key) && this.printRow(row, transcript.live)) this.finished.add(row.key);
  }

  /** True when nothing more will come of the row. */
  private printRow(row: Row, live: Transcript['live']): boolean {
    const { agentMessage, userMessage, systemNotice, subAgent } = row.items;
    if (agentMessage) {
      if (this.shows.answer) this.printAnswer(row.key, textOf(live, agentMessage));
      return agentMessage.completed;
    }
    if (row.kind === 'ownCommand') return this.printOwnCommand(row, summarizeTool(row, live));
    // In a pipe, stderr is kept for what needs the user.
    if (row.kind === 'tool')
      return err.isTerminal
        ? this.printTool(row, summarizeTool(row, live))
        : this.printDenial(row, summarizeTool(row, live));
    if (subAgent) return this.printSubAgent(row.key, subAgent.payload);
    if (!err.isTerminal && !NEEDS_THE_USER.includes(systemNotice?.payload.kind ?? '')) return true;
    if (userMessage && isFromCheck(userMessage)) err.line('The failure was sent to the agent.', 'cyan');
    else if (userMessage && (this.shows.message || this.finished.size > 0))
      err.line(textOf(live, userMessage).replace(/^/gm, '> '), 'cyan');
    const notice = systemNotice?.payload;
    if (notice) err.line(notice.message ?? notice.fallbackText ?? notice.kind, 'dim');
    return true;
  }

  private printAnswer(key: string, text: string): void {
    // Half of a line break or of a character waits for its other half.
    const end = text.length - (/[\r\ud800-\udbff]/.test(text.at(-1) ?? '') ? 1 : 0);
    const start = this.printedLengths.get(key) ?? 0;
    if (end <= start) return;
    if (start === 0 && (out.isTerminal ? this.lastKey : this.hasAnswered)) out.line();
    out.write(text.slice(start, end));
    this.printedLengths.set(key, end);
    [this.lastKey, this.hasAnswered] = [key, true];
  }

  /** Its name may come a moment after its start, and it may run again after its end. */
  private printSubAgent(key: string, { name, state: last, error }: ThreadItem<'subAgent'>['payload']): boolean {
    // A crash leaves no word of its end.
    const state = last === 'running' && this.isOver ? 'cancelled' : last;
    if (!name || this.subAgents.get(key)?.state === state) return false;
    this.subAgents.set(key, { name: harmlessLine(name), state });
    if (!err.isTerminal) return false;
    err.line(harmlessLine([`• Sub-agent ${name}`, state, error].filter(Boolean).join(': ')), 'dim');
    this.lastKey = key;
    return false;
  }

  private authorOf(row: Row): string {
    const name = this.subAgents.get(parentKeyOf(row))?.name;
    return name ? `${name} › ` : '';
  }

  private printDenial(row: Row, { outcome, title, path }: ToolSummary): boolean {
    if (outcome === 'declined') err.line(`Denied: ${this.authorOf(row)}${harmlessLine(path ?? title)}`);
    return outcome !== 'open';
  }

  /** A failure's lines are shown in a pipe too, where a CI log would otherwise say nothing of it. */
  private printOwnCommand(row: Row, { title, outcome, output }: ToolSummary): boolean {
    const purpose = row.items.commandExecution?.payload.purpose ?? '';
    const isFailure = outcome === 'failed' && (purpose === 'check' || (this.shows.message && !CHECK_HEADINGS[purpose]));
    if (!this.printedLengths.has(row.key) && (err.isTerminal || isFailure)) {
      err.line(`• ${CHECK_HEADINGS[purpose] ?? jobTitle(purpose)}: ${harmlessLine(title)}`, 'dim');
      this.printedLengths.set(row.key, 0);
      this.lastKey = row.key;
    }
    const lines = isFailure ? failureLines(stripVTControlCharacters(output), CHECK_LINES) : '';
    if (lines) err.line(lines.replace(/^/gm, '  '), 'dim');
    if (err.isTerminal && outcome !== 'open') err.line(`  ${outcomes[outcome][0] || 'passed'}`, outcomes[outcome][1]);
    return outcome !== 'open';
  }

  private printTool(row: Row, tool: ToolSummary): boolean {
    const { kind, title, path, outcome, exitCode, changes, output, rule } = tool;
    const verb = { command: '$', read: 'Read', search: 'Search', edit: 'Edit' }[kind as string];
    const heading = harmlessLine([verb, path && verb ? path : title].filter(Boolean).join(' '));
    const isHeaded = this.lastKey === row.key;
    // A command is named as it starts, since it may run for long.
    if (outcome === 'open' && (kind !== 'command' || !title || this.printedLengths.has(row.key))) return false;
    if (!isHeaded) err.line(`• ${this.authorOf(row)}${heading}`, 'dim');
    this.printedLengths.set(row.key, 0);
    this.lastKey = row.key;
    if (outcome === 'open') return false;

    if (rule) err.line(`  allowed by your rule ${harmlessLine(rule)}`, 'dim');
    const isShown = this.shownCalls.has(row.items.toolCall?.payload.callId ?? '');
    for (const { diff } of isShown ? [] : changes) {
      const lines = diff?.includes('\n@@')
        ? diff
            .slice(diff.indexOf('\n@@') + 1)
            .trimEnd()
            .split('\n')
        : [];
      if (lines.length > 0) err.diff(lines.slice(0, MAX_DIFF_LINES).join('\n'), '  ');
      if (lines.length > MAX_DIFF_LINES) err.line(`  … ${lines.length - MAX_DIFF_LINES} more lines`, 'dim');
    }
    const tail = outcome === 'failed' ? failureLines(output, OUTPUT_TAIL_LINES).split('\n').filter(Boolean) : [];
    for (const line of tail) err.line(`  ${line.slice(0, err.width - 2)}`, 'dim');
    const [word, style] = outcomes[outcome];
    if (word) err.line(`  ${word}${exitCode ? ` with exit code ${exitCode}` : ''}`, style);
    return true;
  }
}
