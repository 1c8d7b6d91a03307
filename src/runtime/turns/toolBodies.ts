// What an agent reports, as the bodies of items. These are pure, and `root` is the checkout's.
import { removeSecrets } from '../../system/logging/secrets';
import type { AgentWords } from '../agents/agent';
import type { SubAgent, ToolCall } from '../model';
import type { BodyOf, ItemBody } from '../history/model';
import { changesOf, displayPath } from '../changes/fileChanges';
import { clip, subAgentName } from '../text';

const MAX_INPUT_LENGTH = 16 * 1024;

export type Ending = 'completed' | 'failed' | 'cancelled' | 'declined';

/** DotCraft's names, which its clients know how to draw. */
const toolNameOf = ({ kind, title }: ToolCall): string =>
  ({ command: 'Exec', read: 'ReadFile', search: 'GrepFiles', edit: 'EditFile' })[kind as string] ?? title;

function argumentsOf({ kind, title, command, cwd, paths, input }: ToolCall, root: string): Record<string, unknown> {
  if (kind === 'plan') return {};
  if (kind === 'command') return { command: command ?? title, workingDir: cwd ?? root };
  if (paths[0] && (kind === 'read' || kind === 'edit')) return { path: displayPath(root, paths[0]) };
  const text = JSON.stringify(input ?? {});
  const shown = text.length > MAX_INPUT_LENGTH ? { truncated: text.slice(0, MAX_INPUT_LENGTH) } : input;
  return kind === 'search'
    ? { pattern: title, ...shown }
    : { ...shown, ...(kind !== 'other' && kind !== 'wait' && { title }) };
}

export const callBody = (call: ToolCall, root: string): BodyOf<'toolCall'> => ({
  type: 'toolCall',
  callId: call.id,
  toolName: toolNameOf(call),
  arguments: argumentsOf(call, root),
  subAgentId: call.subAgent?.id,
});

export function commandBody(call: ToolCall, root: string, ending?: Ending): BodyOf<'commandExecution'> {
  const { id: callId, command = call.title, cwd = root, exitCode } = call;
  const body = { type: 'commandExecution', callId, command, cwd } as const;
  if (!ending) return { ...body, output: '', outcome: 'inProgress' };
  const outcome = ending === 'declined' ? 'cancelled' : ending === 'completed' && exitCode ? 'failed' : ending;
  return { ...body, output: clip(removeSecrets(call.output)), outcome, exitCode };
}

export const resultBody = (call: ToolCall, root: string, ending: Ending): BodyOf<'toolResult'> => ({
  type: 'toolResult',
  callId: call.id,
  toolName: toolNameOf(call),
  result:
    ending === 'declined'
      ? 'Declined.'
      : clip(removeSecrets(call.output)) || (ending === 'cancelled' ? 'Cancelled.' : ''),
  success: ending === 'completed' && !call.exitCode,
  changes: changesOf(root, call),
  images: call.images,
});

/** A sub-agent's message has a type of its own, so that no client takes it for the turn's answer. */
export const wordsBody = ({ type, text, subAgent }: AgentWords): ItemBody => ({
  type: subAgent && type === 'agentMessage' ? 'subAgentMessage' : type,
  text,
  subAgentId: subAgent?.id,
});

export function subAgentBody(subAgent: SubAgent): BodyOf<'subAgent'> {
  const { id, parentId, task, state, error, canStop } = subAgent;
  const shown = (text?: string): string | undefined => text && removeSecrets(text).slice(0, MAX_INPUT_LENGTH);
  return {
    type: 'subAgent',
    id,
    parentId,
    name: subAgentName(subAgent),
    task: shown(task),
    state,
    error: shown(error),
    canStop: canStop && state === 'running',
  };
}
