import type { ThreadItem } from '../protocol/items';
import type { FileChange } from '../protocol/threads';
import type { Row } from './rows';
import { textOf, type Transcript } from './transcript';

type ToolKind = 'command' | 'read' | 'search' | 'edit' | 'todos' | 'other';

export interface Todo {
  content: string;
  status: string;
}

export interface ToolSummary {
  kind: ToolKind;
  title: string;
  path?: string;
  /** The arguments, where the title does not say it all. */
  input?: Record<string, unknown>;
  output: string;
  /** As data URLs. */
  images: string[];
  changes: FileChange[];
  todos?: Todo[];
  /** `done` says only that it is over. A command has succeeded when its exit code is 0. */
  outcome: 'open' | 'done' | 'failed' | 'declined' | 'cancelled';
  exitCode?: number;
  /** The rules that let a command run without a question. */
  rule?: string;
}

/** DotCraft's tool names, which the bundled AppServer uses too. */
const kinds = new Map<string | undefined, ToolKind>([
  ['Exec', 'command'],
  ['ReadFile', 'read'],
  ['GrepFiles', 'search'],
  ['FindFiles', 'search'],
  ['EditFile', 'edit'],
  ['WriteFile', 'edit'],
]);

const asText = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);

/** Agents name an entry's text differently. */
function todosIn({ todos }: Record<string, unknown>): Todo[] | undefined {
  if (!Array.isArray(todos) || todos.length === 0) return undefined;
  const entries = (todos as (Record<string, unknown> | null)[]).map(todo => ({
    content: asText(todo?.content ?? todo?.description ?? todo?.title) ?? '',
    status: asText(todo?.status) ?? 'pending',
  }));
  return entries.every(({ content }) => content) ? entries : undefined;
}

function outcomeOf({ items }: Row): ToolSummary['outcome'] {
  const { toolResult, toolExecution, wholeCall, commandExecution: command, unreadable } = items;
  const end = (toolResult ?? toolExecution ?? wholeCall)?.payload;
  const status = command?.payload.status ?? end?.status ?? '';
  const decision = items.approvalResponse?.payload.decision;
  if (decision === 'decline') return 'declined';
  if (decision === 'cancel' || ['cancelled', 'killed', 'lost'].includes(status)) return 'cancelled';
  if (end?.success === false || status === 'failed' || command?.payload.exitCode) return 'failed';
  return [toolResult, command, toolExecution, wholeCall, unreadable].some(item => item?.completed) ? 'done' : 'open';
}

type Blocks = NonNullable<ThreadItem<'toolResult'>['payload']['contentItems']>;

const imagesIn = (blocks: Blocks): string[] =>
  blocks.flatMap(({ data, mimeType = '' }) =>
    data && /^image\/[\w.+-]+$/.test(mimeType) ? [`data:${mimeType};base64,${data}`] : [],
  );

/** One description of a tool row, from whichever items its server sent. */
export function summarizeTool(row: Row, live: Transcript['live']): ToolSummary {
  const { toolCall, toolResult, toolExecution, commandExecution: command, wholeCall, unreadable } = row.items;
  const whole = wholeCall?.payload;
  const end = toolResult?.payload ?? toolExecution?.payload ?? whole;
  const name = toolCall?.payload.toolName ?? end?.toolName;
  const input = toolCall?.payload.arguments ?? whole?.arguments ?? {};
  const todos = todosIn(input);
  const kind = command ? 'command' : todos ? 'todos' : (kinds.get(name) ?? 'other');
  const subject = { command: command?.payload.command ?? input.command, search: input.pattern }[kind as string];
  const blocks = toolResult?.payload.contentItems ?? whole?.content ?? whole?.contentItems ?? [];
  // A generated image's result is the image itself.
  const result = whole?.wireType === 'imageGeneration' ? undefined : (toolResult?.payload ?? whole)?.result;
  return {
    kind,
    title: asText(subject ?? input.title) ?? whole?.query ?? name ?? (whole ?? unreadable?.payload)?.wireType ?? '',
    path: kind === 'command' || kind === 'search' ? undefined : (asText(input.path) ?? whole?.savedPath),
    input: kind === 'other' && Object.keys(input).length > 0 ? input : undefined,
    output:
      (command && textOf(live, command)) ||
      end?.errorMessage ||
      result ||
      toolExecution?.payload.resultPreview ||
      unreadable?.payload.text ||
      blocks.flatMap(block => block.text ?? []).join('\n'),
    images: imagesIn(blocks),
    changes: toolResult?.payload.structuredContent?.changes ?? [],
    todos,
    outcome: outcomeOf(row),
    exitCode: command?.payload.exitCode,
    rule: row.items.approvalResponse?.payload.rule,
  };
}
