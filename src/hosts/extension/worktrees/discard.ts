// Removes worktrees, after one question about all that would be lost.
import * as vscode from 'vscode';
import { archiveAndRemove } from '../../../client/dotcraft/discardWorktree';
import { hasUnmergedWork, type WorktreeStatus } from '../../../protocol/worktrees';
import { noteText } from '../../../state/fileNotes';
import { lossNote } from '../../../state/landingText';
import { groupOf, newestFirst } from '../../../state/threadList';
import { diskUsage } from '../../../system/fs/diskUsage';
import type { Folder } from '../folder';
import type { Invocation } from '../threads/invocation';
import { runJob } from '../threads/jobs';
import { threadName } from '../threads/threadText';
import { confirm, fileLines, toast, withProgress } from '../toasts';
import { statusFor } from './worktreeInvocation';

const { t } = vscode.l10n;
const MEASURE_MS = 1500;

/** Empty if nothing would be lost. */
function lossText({ threads }: Folder, status: WorktreeStatus): string {
  const thread = threads.list.get(status.threadId ?? '');
  const scheduled = thread?.sendAt && t('The scheduled message of "{0}" would be dropped.', threadName(thread));
  return [hasUnmergedWork(status) && noteText(lossNote(status, t), t), scheduled].filter(Boolean).join(' ');
}

export async function discard(invocation: Invocation): Promise<void> {
  const { folder, threadId, selected } = invocation;
  const threadIds = selected?.filter(id => folder.threads.list.get(id)?.worktree) ?? [threadId];
  const found = await Promise.all(threadIds.map(id => statusFor({ ...invocation, threadId: id })));
  // Forks share a worktree.
  const statuses = [...new Map(found.flatMap(status => (status ? [[status.path, status] as const] : []))).values()];
  const losses = statuses.map(status => lossText(folder, status)).filter(Boolean);
  const question =
    statuses.length > 1
      ? t('Discard {0} worktrees?', statuses.length)
      : t('Discard the work of "{0}"?', threadName(folder.threads.list.get(statuses[0]?.threadId ?? '')));
  if (losses.length > 0 && !(await confirm(question, losses.join('\n\n'), t('Discard')))) return;
  for (const status of statuses) {
    const params = { path: status.path, discardChanges: hasUnmergedWork(status) };
    const removeThere = (): Promise<void> => archiveAndRemove(folder.conversations, status, params.discardChanges);
    if (!folder.isBundled) await withProgress(t('Removing the worktree…'), removeThere);
    else if (!(await runJob({ ...invocation, threadId: status.threadId ?? '' }, 'worktree/discard', params))) return;
  }
}

export async function discardMerged(invocation: Invocation): Promise<void> {
  const { folder } = invocation;
  const merged = newestFirst(folder.threads.list).filter(
    one => one.stage === 'merged' && groupOf(one) === 'none' && one.status !== 'archived',
  );
  const byPlace = new Map(merged.map(({ id, worktree }) => [worktree?.path ?? '', id]));
  if (byPlace.size === 0) return toast('info', t('No worktree has been merged.'));
  const { bytes, isWhole } = await diskUsage(folder.remoteAddress ? [] : [...byPlace.keys()], MEASURE_MS);
  const size = new Intl.NumberFormat(vscode.env.language, {
    style: 'unit',
    unit: 'megabyte',
    maximumSignificantDigits: 2,
  }).format(bytes / 1e6);
  const freed = bytes === 0 ? '' : isWhole ? t('This frees about {0}.', size) : t('This frees more than {0}.', size);
  const detail = `${fileLines(merged.map(threadName))}\n\n${freed}`.trim();
  if (await confirm(t('Discard the merged worktrees, and archive their threads?'), detail, t('Discard')))
    await discard({ ...invocation, selected: [...byPlace.values()] });
}
