import type { ApprovalRequest } from '../../../protocol/threads';
import { hasPlainAllow, relativeFolder } from '../../../state/proposals';
import { plain } from '../../../state/toastRules';
import { redact } from '../../../system/logging/secrets';

/** A toast shows one line, and nobody should allow what they cannot read in full. */
const MAX_ALLOWABLE_LENGTH = 160;

export interface ApprovalFacts {
  subject: string;
  /** Where a command would run. Empty for the checkout itself. */
  folder: string;
  /** Whether these are all the facts, so that a toast may offer Allow. */
  isWhole: boolean;
}

/** What a toast can say of an approval. */
export function approvalFacts(request: ApprovalRequest, checkout: string): ApprovalFacts {
  const { approvalType, operation, target, changes, plan } = request;
  const isShell = approvalType === 'shell';
  const subject = isShell ? operation : `${operation} ${target}`.trim();
  const folder = isShell ? relativeFolder(checkout, target) : '';
  const text = subject + folder;
  const isReadable =
    text.length <= MAX_ALLOWABLE_LENGTH &&
    !/\p{C}/u.test(text) &&
    plain(redact(text)).replaceAll('\u200b', '') === text;
  const writes = !!changes?.length || (approvalType === 'file' && !/^(read|list)$/.test(operation));
  const hasAllFacts = isShell ? target !== '' : !writes && !plan;
  return { subject, folder, isWhole: isReadable && hasAllFacts && hasPlainAllow(request) };
}
