import type { ApprovalReply, ApprovalRequest, CommandRule } from '../../../protocol/threads';
import { hasPlainAllow } from '../../../state/proposals';
import { shorten } from '../../../state/toastRules';
import { t } from '../host';
import { approvalKey } from '../words';

const MAX_NAMED_LENGTH = 120;

export interface Choice {
  label: string;
  title?: string;
  /** For a standing permission: what it covers, and where. */
  reach?: string;
  reply: ApprovalReply;
}

/** DotCraft decides for itself what counts as the same request. */
function sameAgainLabel({ approvalType, changes = [] }: ApprovalRequest, isBundled: boolean): string {
  if (!isBundled) return t('Allow the Like in This Thread');
  if (approvalType === 'shell') return t('Allow This Line in This Thread');
  if (approvalType !== 'file') return t('Always Allow This Call');
  return changes.length > 1 ? t('Always Allow These Files') : t('Always Allow This File');
}

function ruleChoice(rules: CommandRule[], line: string): Choice {
  const names = rules.map(({ text, exact }) => (exact ? text : `${text} …`)).join(', ');
  const isExact = rules.every(({ exact }) => exact);
  return {
    label:
      isExact && (names === line || names.length > MAX_NAMED_LENGTH)
        ? t('Always Allow This Command')
        : t('Always Allow {0}', shorten(names, MAX_NAMED_LENGTH)),
    title: names,
    reach: isExact
      ? t('Covers exactly that, in every thread of this folder.')
      : t('Covers commands that begin so and stay in this folder, in every thread.'),
    reply: { decision: 'accept', remember: 'commandRules' },
  };
}

/** The most useful first. */
function standingChoices(request: ApprovalRequest, isBundled: boolean): Choice[] {
  const { offers, shell, plan } = request;
  const choices: Choice[] = [];
  if (plan || request.grant || !hasPlainAllow(request)) return choices;
  if (offers?.threadEdits)
    choices.push({
      label: t('Allow All Edits in This Thread'),
      reach: t('Covers files in this folder, except those that make code run or grant more.'),
      reply: { decision: 'accept', remember: 'threadEdits' },
    });
  if (offers?.commandRules) choices.push(ruleChoice(offers.commandRules, request.operation));
  const prefixes = shell?.rememberedPrefixes?.map(words => words.join(' ')).join(' …, ');
  if (prefixes) choices.push({ label: t('Always Allow {0}', `${prefixes} …`), reply: { decision: 'acceptAlways' } });
  const label = sameAgainLabel(request, isBundled);
  return [...choices, { label, reach: t('Holds in this thread only.'), reply: { decision: 'acceptForSession' } }];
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
    reach: kind === 'allow_always' ? t('The agent keeps this, and decides what it covers.') : undefined,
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
