import { createHash } from 'node:crypto';
import type { ToolCall } from './agent';
import { changesOf, displayPath } from './fileChanges';
import type { ApprovalItem, ApprovalSubject, Decision } from './model';

export interface PendingApproval {
  item: ApprovalItem;
  settle(decision: Decision): void;
}

export const isApproved = (decision: Decision): boolean => decision.startsWith('accept');

/** What the user is asked. The scope key is narrow: the same command, the same files, or the same call. */
export function approvalSubject(requestId: string, call: ToolCall, workspace: string): ApprovalSubject {
  const about = (
    approvalType: ApprovalSubject['approvalType'],
    operation: string,
    target: string,
    more?: unknown,
  ): ApprovalSubject => {
    const scope = createHash('sha256')
      .update(JSON.stringify([operation, target, more]))
      .digest('hex')
      .slice(0, 32);
    return {
      requestId,
      callId: call.id,
      approvalType,
      operation,
      target,
      scopeKey: `${approvalType}:${scope}`,
      reason: call.description ?? call.title,
    };
  };
  // Gemini names the directory only in its description, ahead of the model's own words in round brackets.
  if (call.kind === 'command')
    return about(
      'shell',
      call.command ?? call.title,
      call.cwd ?? '',
      call.description?.replace(/(?<=^\[.*?\]) \(.*\)$/s, ''),
    );
  const files = call.paths.map(file => displayPath(workspace, file)).join(', ');
  const changes = changesOf(workspace, call);
  if (call.kind !== 'other' && files) return { ...about('file', call.kind, files), changes };
  return {
    ...about('tool', call.title, call.input ? JSON.stringify(call.input) : files, [files, call.description]),
    changes,
  };
}
