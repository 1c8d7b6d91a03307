import type { ToolCallUpdate } from '@agentclientprotocol/sdk';
import type { ToolCall } from '../agent';

const MAX_OUTPUT_LENGTH = 256 * 1024;
const OMISSION = '\n… output omitted …\n';

const kinds: Record<string, ToolCall['kind']> = { execute: 'command', read: 'read', edit: 'edit' };
const statuses: Record<string, ToolCall['status']> = {
  pending: 'pending',
  in_progress: 'running',
  completed: 'completed',
  failed: 'failed',
};

/** Keeps the start and the end, where the command and its verdict are. */
const clip = (text: string): string =>
  text.length <= MAX_OUTPUT_LENGTH + OMISSION.length
    ? text
    : text.slice(0, MAX_OUTPUT_LENGTH / 2) + OMISSION + text.slice(-MAX_OUTPUT_LENGTH / 2);

const asObject = (value: unknown): Record<string, unknown> =>
  typeof value === 'object' && value !== null ? (value as Record<string, unknown>) : {};
const asText = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);

/** Quoted, so that the user sees where each argument ends. */
const commandLine = (command: unknown): string | undefined =>
  Array.isArray(command)
    ? command
        .map(String)
        .map(word => (/^[\w./=:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`))
        .join(' ')
    : asText(command);

/** Folds a `tool_call`, a `tool_call_update` or a permission request into what is known of the call. Any may come first. */
export function mergeToolCall(known: ToolCall | undefined, update: ToolCallUpdate): ToolCall {
  const call: ToolCall = known ?? {
    id: update.toolCallId,
    kind: 'other',
    title: 'Tool',
    status: 'pending',
    paths: [],
    edits: [],
    output: '',
  };
  const content = update.content ?? [];
  const input = asObject(update.rawInput);
  const meta = asObject(update._meta);
  const status = statuses[update.status ?? ''] ?? call.status;
  // The first diff is kept: on completion some agents send only the replaced fragment.
  const edits =
    call.edits.length > 0
      ? call.edits
      : content.flatMap(part =>
          part.type === 'diff' && asText(part.path)
            ? [{ path: part.path, oldText: asText(part.oldText), newText: asText(part.newText) ?? '' }]
            : [],
        );
  const paths =
    edits.length > 0
      ? edits.map(edit => edit.path)
      : (update.locations ?? []).flatMap(location => asText(location.path) ?? []);
  const text = content
    .flatMap(part => (part.type === 'content' && part.content.type === 'text' ? [part.content.text] : []))
    .join('\n');
  const streamed = asText(asObject(meta.terminal_output_delta ?? meta.terminal_output).data) ?? '';
  const exitCode = asObject(meta.terminal_exit).exit_code ?? asObject(asObject(update.rawOutput).metadata).exit;
  // Before a call runs, its content describes it and is not its output.
  const [description, output] = status === 'pending' ? [text, ''] : ['', text];
  return {
    id: call.id,
    kind: kinds[update.kind ?? ''] ?? (edits.length > 0 ? 'edit' : call.kind),
    title: asText(update.title) || call.title,
    description: clip(description) || call.description,
    status,
    command: commandLine(input.command) ?? call.command,
    cwd: asText(input.cwd) ?? call.cwd,
    paths: paths.length > 0 ? paths : call.paths,
    input: Object.keys(input).length > 0 ? input : call.input,
    edits,
    output: clip(output || call.output + streamed),
    exitCode: typeof exitCode === 'number' ? exitCode : call.exitCode,
  };
}
