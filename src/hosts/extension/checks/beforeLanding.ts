import { l10n } from 'vscode';
import { checkWords } from '../../../state/checkText';
import { verdictOf } from '../../../state/threadList';
import { ask } from '../toasts';
import type { ThreadInvocation } from '../threads/invocation';
import { runCheck } from './checkCommands';

const { t } = l10n;

/**
 * Gives the title of a commit's box, with the result for the files as they are now. A failure is asked about first, and
 * then it is undefined unless the user goes on.
 */
export async function titleWithCheck(invocation: ThreadInvocation, title: string): Promise<string | undefined> {
  const { folder, threadId } = invocation;
  const { client } = folder;
  if (!folder.threads.list.get(threadId)?.check) return title;
  await client.request('check/refresh', {});
  const { check } = (await client.request('thread/read', { threadId })).thread;
  if (!check) return title;
  if (verdictOf({ check }) === 'failed') {
    const [anyway, again] = [t('Go On Anyway'), t('Run Check')];
    const detail = check.isStale ? t('The files have changed since {0} failed.', check.command) : check.command;
    const answer = await ask(t('The check of this work has failed.'), detail, again, anyway);
    if (answer === again) await runCheck(invocation, false);
    if (answer !== anyway) return undefined;
  }
  return `${title} · ${checkWords(check, t)}`;
}
