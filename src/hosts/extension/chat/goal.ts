// A thread's goal in the chat. Only DotCraft's runtime has goals.
import * as vscode from 'vscode';
import { hasSpentBudget } from '../../../client/dotcraft/goals';
import type { Goal } from '../../../protocol/threads';
import type { Banner, GoalAction } from '../../../state/chatMessages';
import { shorten } from '../../../state/toastRules';
import { confirm } from '../toasts';
import type { Chat } from './chat';

const { t } = vscode.l10n;
const OBJECTIVE_LENGTH = 200;

function goalText({ objective, status, tokensUsed = 0, tokenBudget }: Goal): string {
  const headings: Partial<Record<string, string>> = {
    paused: t('Goal paused'),
    blocked: t('Goal blocked'),
    usageLimited: t('Goal stopped by a usage limit'),
    budgetLimited: t('Goal out of budget'),
    complete: t('Goal met'),
  };
  const text = t('{0}: {1}', headings[status] ?? t('Goal'), shorten(objective, OBJECTIVE_LENGTH));
  return tokenBudget
    ? t('{0} ({1} of {2} tokens)', text, tokensUsed.toLocaleString(), tokenBudget.toLocaleString())
    : text;
}

export function goalBanners({ transcript, folder }: Chat): Banner[] {
  const goal = transcript?.thread.goal;
  if (!goal || !folder?.capabilities.threadGoals || transcript.thread.status === 'archived') return [];
  const button = (title: string, action: GoalAction): Banner['actions'][number] => ({
    title,
    message: { type: 'goal', action },
  });
  const isHalted = goal.status !== 'active' && goal.status !== 'complete';
  const actions = [
    ...(isHalted ? [button(t('Resume Goal'), 'resume')] : []),
    ...(goal.status === 'active' ? [button(t('Pause Goal'), 'pause')] : []),
    button(t('Clear Goal'), 'clear'),
  ];
  return [
    {
      tone: isHalted && goal.status !== 'paused' ? 'warning' : 'info',
      text: goalText(goal),
      isQuiet: !isHalted,
      actions,
    },
  ];
}

/** Null for no budget, and undefined if the user has cancelled. */
async function askForBudget({ tokensUsed = 0, tokenBudget }: Goal): Promise<number | null | undefined> {
  const prompt = t('The goal has used {0} tokens. Give it a larger budget, or leave this empty for none.', tokensUsed);
  const isValid = (text: string): boolean =>
    !text.trim() || (Number.isSafeInteger(Number(text)) && Number(text) > tokensUsed);
  const answer = await vscode.window.showInputBox({
    title: t('Resume Goal'),
    prompt,
    value: String(tokensUsed + (tokenBudget ?? 0)),
    validateInput: text => (isValid(text) ? undefined : prompt),
  });
  return answer === undefined ? undefined : answer.trim() ? Number(answer) : null;
}

export async function changeGoal({ ownFolder, threadId, transcript }: Chat, action: GoalAction): Promise<unknown> {
  const goal = transcript?.thread.goal;
  if (!threadId || !goal) return;
  if (action === 'clear') return ownFolder.client.request('thread/goal/clear', { threadId });
  if (action === 'pause') return ownFolder.client.request('thread/goal/set', { threadId, status: 'paused' });
  const tokenBudget = hasSpentBudget(goal) ? await askForBudget(goal) : undefined;
  if (hasSpentBudget(goal) && tokenBudget === undefined) return;
  return ownFolder.client.request('thread/goal/set', { threadId, status: 'active', tokenBudget });
}

/** False if this text would replace an unfinished goal, and the user would rather keep that. */
export async function mayReplaceGoal(goal: Goal | null | undefined, text: string): Promise<boolean> {
  if (!goal || goal.status === 'complete' || !/^\s*\/goal\s+\S/.test(text)) return true;
  const detail = t(
    'It is now: {0}. The tokens that it has used go on counting.',
    shorten(goal.objective, OBJECTIVE_LENGTH),
  );
  return confirm(t("Replace this thread's goal?"), detail, t('Replace Goal'));
}
