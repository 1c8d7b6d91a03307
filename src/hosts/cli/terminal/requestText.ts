import { createHash } from 'node:crypto';
import { requestKey, type PendingRequest } from '../../../protocol/threadFacts';
import type { ApprovalReply, ApprovalRequest, CommandRule } from '../../../protocol/threads';
import { harmlessLine } from './harmless';
import type { Output } from './output';

/** The same in every process, and for no other request on the machine. */
export const inboxId = (root: string, request: PendingRequest): string =>
  createHash('sha256').update(root).update(requestKey(request)).digest('hex').slice(0, 8);

export function summaryOf(request: PendingRequest): string {
  if (request.kind === 'question') return request.questions.map(({ question }) => question).join('\n');
  const { approvalType, operation, target } = request;
  return approvalType === 'shell' ? `run: ${operation}` : `${operation} ${target}`.trim();
}

export function showAsker(output: Output, { subAgent }: Pick<PendingRequest, 'subAgent'>): void {
  if (subAgent) output.line(`  asked by the sub-agent ${harmlessLine(subAgent.name ?? '')}`, 'dim');
}

/** All of it, since nobody should allow what they have not been shown. */
export function showRequest(output: Output, request: PendingRequest): void {
  const indented = (text: string): string => text.replace(/^/gm, '  ');
  output.line(indented(summaryOf(request)), 'bold');
  showAsker(output, request);
  if (request.kind === 'question') return;
  const { approvalType, operation, target, reason, plan, changes = [] } = request;
  if (approvalType === 'shell' && target) output.line(`  in ${harmlessLine(target)}`, 'dim');
  if (reason && reason !== operation && changes.length === 0) output.line(indented(reason), 'dim');
  if (plan) output.line(indented(plan));
  for (const { path, kind, diff, additions = 0, deletions = 0 } of changes) {
    output.line(
      `  ${kind} ${harmlessLine(path)}  +${additions} -${deletions}${diff ? '' : '  (no diff was sent)'}`,
      'dim',
    );
    if (diff?.includes('\n@@')) output.diff(diff.slice(diff.indexOf('\n@@') + 1), '  ');
  }
}

export const howToAnswer = (id: string, { kind }: PendingRequest, thread: string): string =>
  kind === 'question'
    ? `Answer it on a terminal with: dotcraft-hub attach ${thread}`
    : `Answer with "dotcraft-hub allow ${id}" or "dotcraft-hub deny ${id}".`;

export const exactRuleText = (text: string): string =>
  `"${harmlessLine(text)}" is not known as a test, a linter or a build, so exactly that command is allowed. With any other argument it still asks.`;

export const ruleText = ({ text, exact }: CommandRule): string => (exact ? text : `${text} …`);

/** The most useful standing permission that a request offers: what it covers and where, and the answer that gives it. */
export function standingChoice({ offers }: ApprovalRequest): [reach: string, ApprovalReply] {
  const rules = offers?.commandRules?.map(rule => `${rule.exact ? 'exactly ' : ''}"${ruleText(rule)}"`).join(' and ');
  if (rules) return [`${rules} in this folder`, { decision: 'accept', remember: 'commandRules' }];
  if (offers?.threadEdits) return ['all edits in this thread', { decision: 'accept', remember: 'threadEdits' }];
  return ['the same again in this thread', { decision: 'acceptForSession' }];
}
