import type { ContentBlock, ToolCallUpdate } from '@agentclientprotocol/sdk';
import { clip, extend } from '../../../text';
import type { Image, SubAgent, ToolCall } from '../../../model';
import { asList, asNumber, asObject, asText, at } from '../loose';
import type { Quirks } from '../quirks/quirks';

const MAX_IMAGE_LENGTH = 1024 * 1024;
const MAX_IMAGES = 4;

export type CallUpdate = ToolCallUpdate & { subAgent?: SubAgent };

const kinds: Record<string, ToolCall['kind']> = {
  execute: 'command',
  read: 'read',
  search: 'search',
  edit: 'edit',
  delete: 'edit',
  move: 'edit',
  switch_mode: 'plan',
};
const statuses: Record<string, ToolCall['status']> = {
  pending: 'pending',
  in_progress: 'running',
  completed: 'completed',
  failed: 'failed',
};

/** Quoted, so that the user sees where each argument ends. */
const commandLine = (command: unknown): string | undefined =>
  Array.isArray(command)
    ? command
        .map(String)
        .map(word => (/^[\w./=:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`))
        .join(' ')
    : asText(command);

export function textOfBlock(block: ContentBlock): string {
  if (block.type === 'text') return asText(block.text) ?? '';
  if (block.type === 'resource_link') return `[${block.name}](${block.uri})`;
  if (block.type === 'resource') return 'text' in block.resource ? block.resource.text : `[${block.resource.uri}]`;
  return `[${block.type}]`;
}

const fits = (block: ContentBlock): block is ContentBlock & Image =>
  block.type === 'image' && block.data.length <= MAX_IMAGE_LENGTH;

function exitCodeOf({ _meta, rawOutput }: ToolCallUpdate): number | undefined {
  const raw = asObject(rawOutput);
  return asNumber(
    at(_meta, 'terminal_exit', 'exit_code') ?? raw.exitCode ?? raw.exit_code ?? at(raw, 'metadata', 'exit'),
  );
}

/** Some agents give a result nowhere else. */
function rawTextOf({ rawOutput }: ToolCallUpdate): string {
  const { stdout, stderr, output, aggregated_output: both, error } = asObject(rawOutput);
  const streams = [stdout, stderr].flatMap(text => asText(text) || []).join('\n');
  // An MCP tool's result, as its server gave it.
  const blocks = asList(at(rawOutput, 'result', 'content') ?? at(rawOutput, 'content'));
  const ofMcp = blocks.flatMap(block => asText(at(block, 'text')) ?? []).join('\n');
  return streams || ofMcp || (asText(rawOutput) ?? asText(both) ?? asText(output) ?? asText(error) ?? '');
}

function outputOf(call: ToolCall, update: ToolCallUpdate, text: string): Pick<ToolCall, 'output' | 'appended'> {
  const piece = at(update._meta, 'terminal_output_delta') ?? at(update._meta, 'terminal_output');
  const appended = asText(at(piece, 'data'));
  if (at(update._meta, 'reset') || at(piece, 'reset')) return { output: clip(text || (appended ?? '')) };
  if (appended && !text) return { output: extend(call.output, appended), appended };
  if (text) return { output: clip(text) };
  return call.output ? { output: call.output, appended: '' } : { output: clip(rawTextOf(update)) };
}

/** Folds a `tool_call`, a `tool_call_update` or a permission request into what is known of the call. Any may come first. */
export function mergeToolCall(known: ToolCall | undefined, update: CallUpdate, quirks?: Quirks): ToolCall {
  const call: ToolCall = known ?? {
    id: update.toolCallId,
    kind: 'other',
    title: 'Tool',
    status: 'pending',
    paths: [],
    edits: [],
    output: '',
  };
  const blocks = (update.content ?? []).flatMap(part => (part.type === 'content' ? part.content : []));
  const images = blocks.filter(fits).slice(0, MAX_IMAGES);
  const text = blocks
    .filter(block => !images.some(image => image === block))
    .map(textOfBlock)
    .join('\n');
  const input = asObject(update.rawInput);
  const status = statuses[update.status ?? ''] ?? call.status;
  const paths = (update.locations ?? []).flatMap(location => asText(location.path) ?? []);
  // Before a call runs, its content describes it and is not its output.
  const description = asText(input.plan) ?? (status === 'pending' ? text || asText(input.description) : undefined);
  const merged: ToolCall = {
    id: call.id,
    kind: kinds[update.kind ?? ''] ?? call.kind,
    title: asText(update.title) || call.title,
    description: description ? clip(description) : call.description,
    status,
    command: commandLine(input.command) ?? call.command,
    cwd: asText(input.cwd ?? input.workdir ?? input.directory) || (call.cwd ?? update.subAgent?.cwd),
    paths: paths.length > 0 ? paths : call.paths,
    input: Object.keys(input).length > 0 ? input : call.input,
    edits: call.edits,
    ...outputOf(call, update, status === 'pending' ? '' : text),
    images: images.length > 0 ? images.map(({ mimeType, data }) => ({ mimeType, data })) : call.images,
    exitCode: exitCodeOf(update) ?? call.exitCode,
    subAgent: update.subAgent ?? call.subAgent,
    awaited: call.awaited,
  };
  return { ...merged, ...quirks?.readCall?.(merged, update) };
}
