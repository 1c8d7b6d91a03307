import type { ItemPayload } from '../protocol/threads';
import type { Row } from './rows';
import { textOf, type Transcript } from './transcript';

export interface ToolSummary {
  kind: 'command' | 'read' | 'edit' | 'other';
  title: string;
  path?: string;
  /** The arguments, where the title does not say it all. */
  input?: string;
  output: string;
  outcome: 'open' | 'done' | 'failed' | 'declined' | 'cancelled';
  exitCode?: number;
}

const kinds = new Map<string | undefined, ToolSummary['kind']>([
  ['Exec', 'command'],
  ['ReadFile', 'read'],
  ['EditFile', 'edit'],
  ['WriteFile', 'edit'],
]);
const asText = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);

/** Text blocks as MCP and dynamic tools give them. */
const blocksText = (blocks: unknown): string =>
  Array.isArray(blocks) ? blocks.map((block: { text?: unknown } | null) => asText(block?.text) ?? '').join('\n') : '';

/** One description of a tool row, from whichever items its server sent. Unknown item types are shown this way too. */
export function summarizeTool({ items, kind: rowKind }: Row, live: Transcript['live']): ToolSummary {
  const alone = rowKind === 'tool' ? undefined : items[rowKind];
  const command = items.commandExecution;
  const call: ItemPayload = (items.toolCall ?? alone)?.payload ?? {};
  const end: ItemPayload = (items.toolResult ?? items.toolExecution ?? alone)?.payload ?? {};
  const name = call.toolName ?? end.toolName;
  const kind = command ? 'command' : (kinds.get(name) ?? 'other');
  const commandLine = command?.payload?.command ?? (kind === 'command' ? asText(call.arguments?.command) : undefined);
  const path = kind === 'command' ? undefined : (asText(call.arguments?.path) ?? call.savedPath);
  const status = command?.payload?.status ?? end.status ?? '';
  const isOver = [items.toolResult, command, items.toolExecution, alone].some(item => item?.status === 'completed');
  const failed = end.success === false || status === 'failed';
  const declined = items.approvalResponse?.payload?.decision === 'decline';
  const cancelled =
    items.approvalResponse?.payload?.decision === 'cancel' || ['cancelled', 'killed', 'lost'].includes(status);
  const diffs = end.structuredContent?.changes
    ?.map(change => change.diff?.replace(/^[^]*?(?=^@@)/m, '') ?? '')
    .join('');
  const hasArguments = kind === 'other' && Object.keys(call.arguments ?? {}).length > 0;
  return {
    kind,
    path,
    title: commandLine ?? asText(call.arguments?.title) ?? call.query ?? name ?? rowKind,
    input: hasArguments ? JSON.stringify(call.arguments, null, 2) : undefined,
    output:
      (command && textOf(live, command)) ||
      (!failed && diffs) ||
      end.errorMessage ||
      (alone?.type !== 'imageGeneration' && asText(end.result)) ||
      end.resultPreview ||
      blocksText(end.content ?? end.contentItems),
    outcome: declined ? 'declined' : cancelled ? 'cancelled' : failed ? 'failed' : isOver ? 'done' : 'open',
    exitCode: command?.payload?.exitCode,
  };
}
