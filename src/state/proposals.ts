import type { ApprovalRequest, FileChange } from '../protocol/threads';
import type { Transcript } from './transcript';

export interface Sides {
  before: string;
  after: string;
  /** False when the file no longer fits the diff, so that only the changed passages can be shown. */
  whole: boolean;
}

export const withLf = (text: string): string => text.replaceAll('\r\n', '\n');

const withSlashes = (path: string): string => path.replaceAll('\\', '/');

/** The arguments of the write that an approval is about, where they say what it will write. */
export function proposalArguments(
  transcript: Transcript | undefined,
  { turnId, callId, target, approvalType }: ApprovalRequest,
): Record<string, unknown> | undefined {
  if (approvalType !== 'file') return undefined;
  const calls = (transcript?.chunks.slice(-2).flat() ?? [])
    .filter(row => row.turnId === turnId && !row.items.toolResult)
    .map(row => row.items.toolCall?.payload);
  const namesTarget = (file: unknown): boolean =>
    typeof file === 'string' && `/${withSlashes(target)}`.endsWith(withSlashes(file).replace(/^(\.?\/)?/, '/'));
  const found = calls.findLast(call =>
    callId ? call?.callId === callId : namesTarget(call?.arguments?.path),
  )?.arguments;
  return typeof (found?.content ?? found?.newText) === 'string' ? found : undefined;
}

/** DotCraft's approvals carry no diff, but the call's arguments say what it will write. */
export function sidesFromArguments(
  current: string,
  { content, oldText, newText, replaceAll }: Record<string, unknown>,
): Sides | undefined {
  const before = withLf(current);
  if (typeof content === 'string') return { before, after: withLf(content), whole: true };
  if (typeof oldText !== 'string' || typeof newText !== 'string') return undefined;
  if (!before.includes(withLf(oldText))) return { before: oldText, after: newText, whole: false };
  return {
    before,
    after: before[replaceAll ? 'replaceAll' : 'replace'](withLf(oldText), () => withLf(newText)),
    whole: true,
  };
}

const signed = (sign: string, text: unknown): string[] =>
  typeof text === 'string' && text
    ? text
        .replace(/\n$/, '')
        .split('\n')
        .map(line => sign + line)
    : [];

/** What an approval would change. DotCraft sends no diff, but the call's arguments give the lines. */
export function proposedChanges(transcript: Transcript | undefined, request: ApprovalRequest): FileChange[] {
  if (request.changes) return request.changes;
  const call = proposalArguments(transcript, request);
  if (!call) return [];
  const lines = [...signed('-', call.oldText), ...signed('+', call.content ?? call.newText)];
  const kind = call.content === undefined ? 'update' : 'write';
  return [{ path: request.target, kind, diff: ['@@', ...lines].join('\n') }];
}

/** Whether "Allow" has one meaning. An agent may offer several ways to allow a call once, or none. */
export const hasPlainAllow = ({ options }: ApprovalRequest): boolean =>
  !options?.length || options.filter(({ kind }) => kind === 'allow_once').length === 1;

/** The folder as the user would name it. Empty for the checkout itself. */
export function relativeFolder(checkout: string, folder: string): string {
  const [root, path] = [checkout, folder].map(name => withSlashes(name).replace(/(?<=.)\/$/, '')) as [string, string];
  return path === root || path === '.' ? '' : path.startsWith(`${root}/`) ? path.slice(root.length + 1) : folder;
}
