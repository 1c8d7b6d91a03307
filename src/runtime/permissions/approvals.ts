import { createHash } from 'node:crypto';
import type { ToolCall } from '../agents/agent';
import { changesOf, displayPath } from '../turns/fileChanges';
import type { ApprovalSubject, Decision } from '../model';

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
  if (call.kind === 'plan') return { ...about('tool', call.title, ''), reason: call.title, plan: call.description };
  if (call.kind === 'command') {
    const command = call.command ?? call.title;
    // The description may be the only word on where a command runs.
    const subject = about('shell', command, call.cwd ?? '', call.cwd ? undefined : call.description);
    return { ...subject, reason: call.description ?? '' };
  }
  const files = call.paths.map(file => displayPath(workspace, file)).join(', ');
  const changes = changesOf(workspace, call);
  // Leave to edit a file is not leave to delete or move it.
  const verb = changes?.find(({ kind }) => kind === 'delete' || kind === 'move')?.kind ?? call.kind;
  if ((call.kind === 'read' || call.kind === 'edit') && files) return { ...about('file', verb, files), changes };
  return {
    ...about('tool', call.title, call.input ? JSON.stringify(call.input) : files, [files, call.description]),
    changes,
  };
}
