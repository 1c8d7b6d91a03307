import type { VNode } from 'preact';
import type { ApprovalRequest } from '../../../protocol/threads';
import { t } from '../host';
import { withHiddenShown } from '../words';

export function Asker({ subAgent }: Pick<ApprovalRequest, 'subAgent'>): VNode | null {
  return subAgent ? <p class="aside">{t('Asked by the sub-agent {0}', withHiddenShown(subAgent.name ?? ''))}</p> : null;
}
