// Merges one thread, or those that are selected, and says how each has fared.
import * as vscode from 'vscode';
import type { LandResult } from '../../../protocol/worktrees';
import { leftOutText, originText } from '../../../state/changeText';
import { checkWords } from '../../../state/checkText';
import { nameSome, noteText } from '../../../state/fileNotes';
import { mergedText, runsLaterNotes, stayedOutNote } from '../../../state/landingText';
import { isUnfinished } from '../../../state/threadList';
import { shorten } from '../../../state/toastRules';
import { unsavedFiles } from '../changes/obstacles';
import { runJob } from '../threads/jobs';
import { threadName } from '../threads/threadText';
import { asText, commandAction, confirm, fileLines, toast, type Action } from '../toasts';
import { mergeTitle, waysOn } from './banner';
import { pendingChoices, prepareCommit, type CommitChoices } from './commitChoices';
import { announce } from './landing';
import { saveWorktreeFiles, type WorktreeInvocation } from './worktreeInvocation';

const { t } = vscode.l10n;
const NAME_LENGTH = 30;

const runsLaterText = (results: LandResult[]): string =>
  runsLaterNotes({ runsLater: [...new Set(results.flatMap(({ runsLater = [] }) => runsLater))] }, t)
    .map(note => noteText(note, t))
    .join('');

function reportOne(invocation: WorktreeInvocation, result: LandResult): void {
  const { folder, panels, threadId } = invocation;
  const { stayedOut } = result;
  const sentences = [mergedText(result, t), runsLaterText([result]), leftOutText(result, 'merge', t)];
  if (!stayedOut) return announce(invocation, sentences.filter(Boolean).join(' '));
  if (panels.isInView(folder, threadId)) return;
  const actions = waysOn(stayedOut, folder.name).map(([title, command]) =>
    commandAction(title, `dotcraft.${command}`, { path: folder.root, threadId }),
  );
  toast('warning', noteText(stayedOutNote(stayedOut, t), t), ...actions);
}

function reportSeveral(invocation: WorktreeInvocation, results: LandResult[]): void {
  const { folder } = invocation;
  const nameOf = (threadId: string): string => shorten(threadName(folder.threads.list.get(threadId)), NAME_LENGTH);
  const actionOn = (title: string, command: string, reasons: (string | undefined)[]): Action[] => {
    const rows = results.flatMap(({ threadId, stayedOut }) =>
      reasons.includes(stayedOut?.reason) ? { path: folder.root, threadId } : [],
    );
    return rows.length > 0 ? [commandAction(title, `dotcraft.${command}`, rows[0], rows)] : [];
  };
  const outside = results.flatMap(({ threadId, stayedOut }) =>
    stayedOut ? { name: nameOf(threadId), stayedOut } : [],
  );
  // Each thread's chat has its details. A hook or the base has the same to say to them all.
  const reasons = [...new Set(outside.map(({ stayedOut }) => stayedOut.reason))].map(reason => {
    const group = outside.filter(({ stayedOut }) => stayedOut.reason === reason);
    const names = nameSome(
      group.map(({ name }) => t('"{0}"', name)),
      t,
      3,
    ).join(t(', '));
    const [{ stayedOut }] = group as [(typeof group)[number]];
    if (reason === 'conflict') return t('Conflicts: {0}.', names);
    return reason === 'check'
      ? t('Fails the check: {0}.', names)
      : t('{0}: {1}', names, noteText(stayedOutNote(stayedOut, t), t));
  });
  const notWork = new Map(
    results.flatMap(one => (one.stayedOut ? [] : (one.notWork ?? []))).map(one => [one.path, one]),
  );
  const sentences = [
    t('Merged {0} of {1} threads.', results.length - outside.length, results.length),
    ...reasons,
    runsLaterText(results),
    leftOutText({ notWork: [...notWork.values()] }, 'merge', t),
  ];
  toast(
    reasons.length > 0 ? 'warning' : 'info',
    sentences.filter(Boolean).join(' '),
    ...actionOn(t('Ask the Agents to Fix It'), 'resolveConflicts', ['conflict', 'check']),
    ...actionOn(t('Skip Hooks'), 'landAnyway', ['hook']),
    ...actionOn(t('Discard Merged'), 'discardWorktree', [undefined]),
  );
}

async function land(invocation: WorktreeInvocation, choices: CommitChoices, noCheck = false): Promise<void> {
  const { folder, threadId, selected = [threadId] } = invocation;
  const threadIds = selected.filter(id => id === threadId || folder.threads.list.get(id)?.worktree);
  for (const id of threadIds) pendingChoices.set(id, choices);
  const params = { threadIds, ...choices, noCheck, unsaved: unsavedFiles(folder) };
  const { results = [] } = (await runJob(invocation, 'worktree/landMany', params)) ?? {};
  for (const result of results) if (!result.stayedOut) pendingChoices.delete(result.threadId);
  if (results.length > 1) reportSeveral(invocation, results);
  else if (results[0]) reportOne(invocation, results[0]);
}

/** One thread's result stands in the title of its message's box, which several do not get. */
async function confirmDoubtful({ folder, selected = [] }: WorktreeInvocation): Promise<boolean> {
  const doubts = selected.flatMap(id => {
    const thread = folder.threads.list.get(id);
    if (!thread?.check?.testsChanged)
      return thread && isUnfinished(thread) ? t('{0}: {1}', threadName(thread), t('Interrupted')) : [];
    return t('{0}: {1}', threadName(thread), checkWords(thread.check, t));
  });
  return doubts.length === 0 || confirm(t('Merge these too?'), fileLines(doubts), t('Merge'));
}

/** Several threads get their drafted messages. */
export async function landWorktree(invocation: WorktreeInvocation): Promise<void> {
  const { folder, threadId, selected, status } = invocation;
  const { check, stayedOut } = folder.threads.list.get(threadId) ?? {};
  const title = [mergeTitle(status.work), check && checkWords(check, t)].filter(Boolean).join(' · ');
  const choices = selected
    ? (await confirmDoubtful(invocation)) && (await saveWorktreeFiles(invocation)) && {}
    : await prepareCommit(invocation, title, stayedOut?.reason === 'hook');
  if (choices) await land(invocation, choices);
}

/** Goes past what has kept the work out, which is a hook or the check, and past nothing else. */
export async function landAnyway(invocation: WorktreeInvocation): Promise<void> {
  const { folder, threadId, selected } = invocation;
  const { stayedOut } = folder.threads.list.get(threadId) ?? {};
  const { message, noVerify } = selected ? {} : (pendingChoices.get(threadId) ?? {});
  if (await saveWorktreeFiles(invocation))
    await land(invocation, { message, noVerify: stayedOut?.reason === 'hook' || noVerify }, !!stayedOut?.command);
}

export async function includeFiles({ folder, threadId, status }: WorktreeInvocation): Promise<void> {
  const items = (status.work?.notWork ?? []).map(({ path, origin }) => ({
    path,
    label: asText(path),
    description: originText(origin, t),
  }));
  const picked = await vscode.window.showQuickPick(items, { title: t('Include in the Work'), canPickMany: true });
  if (picked?.length)
    await folder.client.request('thread/include', { threadId, paths: picked.map(({ path }) => path) });
}
