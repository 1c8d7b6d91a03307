import type { ApprovalReply, ApprovalRequest } from '../../../protocol/threads';
import { hasPlainAllow } from '../../../state/proposals';
import { t } from '../host';
import { approvalKey } from '../words';

export interface Choice {
  label: string;
  /** Says how far it reaches, or gives its key. */
  title?: string;
  reply: ApprovalReply;
}

/** DotCraft decides for itself what counts as the same request. */
function sameAgainLabel({ approvalType, changes = [] }: ApprovalRequest, isBundled: boolean): string {
  if (!isBundled) return t('Allow the Like in This Thread');
  if (approvalType === 'shell') return t('Always Allow This Command');
  if (approvalType !== 'file') return t('Always Allow This Call');
  return changes.length > 1 ? t('Always Allow These Files') : t('Always Allow This File');
}

/** The widest first. */
function standingChoices(request: ApprovalRequest, isBundled: boolean): Choice[] {
  const { offers, shell, plan } = request;
  const choices: Choice[] = [];
  if (plan || !hasPlainAllow(request)) return choices;
  if (offers?.threadEdits)
    choices.push({
      label: t('Allow All Edits in This Thread'),
      title: t('For files in this folder, except those that make code run or grant more'),
      reply: { decision: 'accept', remember: 'threadEdits' },
    });
  if (offers?.commandPrefix)
    choices.push({
      label: t('Always Allow {0} …', offers.commandPrefix),
      title: t('In this folder, and only with nothing chained onto it'),
      reply: { decision: 'accept', remember: 'commandPrefix' },
    });
  const prefixes = shell?.rememberedPrefixes?.map(words => words.join(' ')).join(' …, ');
  if (prefixes) choices.push({ label: t('Always Allow {0} …', prefixes), reply: { decision: 'acceptAlways' } });
  const label = sameAgainLabel(request, isBundled);
  return [...choices, { label, title: t('Only in this thread'), reply: { decision: 'acceptForSession' } }];
}

/** What a card offers besides Deny: its main ways to allow, one standing permission in plain view, and the rest. */
export function choicesFor(
  request: ApprovalRequest,
  isBundled: boolean,
): Record<'main' | 'standing' | 'more', Choice[]> {
  const options = request.options ?? [];
  const ofKind = (kind: string): typeof options => options.filter(option => option.kind === kind);
  const toChoice = ({ id, name, kind }: (typeof options)[number]): Choice => ({
    label: name,
    title: t("The agent's own choice"),
    reply: { decision: kind.startsWith('allow') ? 'accept' : 'decline', optionId: id },
  });
  const [once, refusals] = [ofKind('allow_once'), ofKind('reject_once')];
  const main = once.length > 0 ? once : options.filter(({ kind }) => !kind.startsWith('reject'));
  // A lone refusal is what Deny stands for.
  const others = options.filter(option => !main.includes(option) && (refusals.length > 1 || option !== refusals[0]));
  const standing = standingChoices(request, isBundled);
  return {
    main: hasPlainAllow(request)
      ? [{ label: t('Allow'), title: approvalKey('Y'), reply: { decision: 'accept' } }]
      : main.map(toChoice),
    standing: standing.slice(0, 1),
    more: [...standing.slice(1), ...others.map(toChoice)],
  };
}
