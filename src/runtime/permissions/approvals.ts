import { createHash } from 'node:crypto';
import { changesOf, displayPath } from '../changes/fileChanges';
import type { ApprovalSubject, Decision, Reply, ToolCall } from '../model';
import { subAgentName } from '../text';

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
      subAgent: call.subAgent && { id: call.subAgent.id, name: subAgentName(call.subAgent) },
    };
  };
  if (call.grant) return { ...about('tool', call.title, ''), grant: call.grant };
  if (call.kind === 'plan') return { ...about('tool', call.title, ''), reason: call.title, plan: call.description };
  if (call.kind === 'command') {
    const command = call.command ?? call.title;
    // Some agents say where a command runs only in square brackets, ahead of the model's own words.
    const place = call.cwd ? undefined : /^\[.*\]/s.exec(call.description ?? '')?.[0];
    const subject = about('shell', command, call.cwd ?? '', place);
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

/** Begins the key of what an agent has been told to remember. No request has such a key, so it answers none. */
export const AGENT_GRANT = 'agent:';

/** The standing permission that this answer gives through one of the agent's own options, if it does. */
export function agentGrantIn(
  { scopeKey, operation, target, plan, options = [] }: ApprovalSubject,
  { decision, optionId }: Reply,
): { key: string; text: string } | undefined {
  const once = decision === 'acceptAlways' ? undefined : options.find(({ kind }) => kind === 'allow_once');
  const chosen =
    options.find(({ id }) => id === optionId) ?? once ?? options.find(({ kind }) => kind === 'allow_always');
  if (!isApproved(decision) || plan || chosen?.kind !== 'allow_always') return undefined;
  return { key: AGENT_GRANT + scopeKey, text: `${chosen.name}: ${operation} ${target}` };
}
