// The ways in which a thread's work lands: applied, committed, merged or published.
import * as vscode from 'vscode';
import { leftOutText } from '../../../state/changeText';
import { noteText } from '../../../state/fileNotes';
import { mergedText, notAppliedNote, pushedText } from '../../../state/landingText';
import { pastObstacles, unsavedFiles } from '../changes/obstacles';
import { titleWithCheck } from '../checks/beforeLanding';
import type { ThreadInvocation } from '../threads/invocation';
import { runJob } from '../threads/jobs';
import { ask, commandAction, confirm, fileLines, openUrl, toast, type Action } from '../toasts';
import { offerToResolve } from './conflicts';
import { askMessage, prepareCommit, saveWorktreeFiles, type WorktreeInvocation } from './worktreeInvocation';

const { t } = vscode.l10n;

const discardAction = ({ folder, threadId }: WorktreeInvocation): Action =>
  commandAction(t('Discard Worktree'), 'dotcraft.discardWorktree', { path: folder.root, threadId });

/** A chat that is on show says the same, and a toast would cover its box. */
function announce(invocation: WorktreeInvocation, text: string): void {
  if (!invocation.panels.isInView(invocation.folder, invocation.threadId))
    toast('info', text, discardAction(invocation));
}

export async function applyWorktree(invocation: WorktreeInvocation, force = false): Promise<void> {
  const { folder, threadId, status } = invocation;
  if (!(await saveWorktreeFiles(invocation))) return;
  let clashes: string[] = [];
  const wording = { question: t('The work cannot be applied to {0}.', folder.name), canSkip: false };
  const outcome = await pastObstacles(folder, wording, async ({ unsaved }) => {
    const answer = await runJob(invocation, 'worktree/merge', { threadId, unsaved, force });
    clashes = answer?.obstacles.flatMap(({ path, reason }) => (reason === 'clash' ? path : [])) ?? [];
    return answer && clashes.length > 0 ? { ...answer, obstacles: [] } : answer;
  });
  if (!outcome) return;
  const { otherBranch, uncommitted = [], written, left } = outcome;
  if (otherBranch !== undefined) {
    const detail = t(
      'The worktree began from {0}, and {1} is now on {2}.',
      status.work?.base ?? '',
      folder.name,
      otherBranch || t('no branch'),
    );
    if (await confirm(t('Apply the work to another branch?'), detail, t('Apply Anyway')))
      await applyWorktree(invocation, true);
  } else if (uncommitted.length > 0) {
    const detail = `${fileLines(uncommitted)}\n\n${t('Nothing has been changed. Commit those changes, and then apply again to resolve the conflict in the worktree.')}`;
    const choice = await ask(
      t('This work conflicts with uncommitted changes in {0}.', folder.name),
      detail,
      t('Open Source Control'),
    );
    if (choice) await vscode.commands.executeCommand('workbench.view.scm');
  } else if (clashes.length > 0) await offerToResolve(invocation, clashes);
  else if (left.length > 0)
    toast('warning', `${t('Applied to {0}.', folder.name)} ${noteText(notAppliedNote(outcome, t), t)}`);
  else if (written > 0) announce(invocation, t('Applied to {0}.', folder.name));
  else toast('info', t('There was nothing new to apply.'));
}

export async function undoApply(invocation: ThreadInvocation): Promise<void> {
  const { folder, threadId } = invocation;
  const force = { title: t('Take It Out Anyway'), detail: t('Going ahead replaces what these files hold now.') };
  await pastObstacles(
    folder,
    { question: t('The work cannot simply be taken out of {0}.', folder.name), force, canSkip: true },
    choices => runJob(invocation, 'worktree/merge/undo', { threadId, ...choices }),
  );
}

export async function landWorktree(invocation: WorktreeInvocation): Promise<void> {
  const { folder, threadId, status } = invocation;
  const message = await prepareCommit(invocation, t('Merge into {0}', status.work?.base ?? ''));
  if (!message) return;
  const outcome = await runJob(invocation, 'worktree/land', { threadId, message, unsaved: unsavedFiles(folder) });
  if (!outcome) return;
  const { base, conflicts, uncommitted, unsaved } = outcome;
  if (conflicts.length > 0) return offerToResolve(invocation, conflicts, message);
  if (uncommitted.length + unsaved.length === 0) return announce(invocation, mergedText(outcome, t));
  const detail = `${fileLines([...uncommitted, ...unsaved])}\n\n${t('Nothing has been merged. Commit or stash your changes first, or apply the work beside them.')}`;
  if (await confirm(t('These files have uncommitted changes on {0}.', base), detail, t('Apply to {0}', folder.name)))
    await applyWorktree(invocation);
}

export async function publishWorktree(invocation: WorktreeInvocation): Promise<void> {
  const { folder, threadId, status } = invocation;
  const message = await prepareCommit(invocation, t('Publish {0}', status.branchName));
  if (!message) return;
  const outcome = await runJob(invocation, 'worktree/publish', { threadId, message, unsaved: unsavedFiles(folder) });
  if (!outcome) return;
  const { url } = outcome;
  const open = url ? [{ title: t('Open Pull Request on {0}', new URL(url).host), run: () => openUrl(url) }] : [];
  toast('info', pushedText(outcome, t), ...open);
}

export async function commitChanges(invocation: ThreadInvocation, all = false): Promise<void> {
  const { folder, threadId } = invocation;
  if (!folder.client.isBundled) throw new Error(t("This folder's runtime makes no commits. Commit in Source Control."));
  const title = await titleWithCheck(invocation, t("Commit This Thread's Changes"));
  const message = title && (await askMessage(folder, threadId, title));
  if (!message) return;
  const force = {
    title: t('Commit Anyway'),
    detail: t("Going ahead commits these files as the thread left them, with others' lines in them."),
  };
  const outcome = await pastObstacles(
    folder,
    { question: t("This thread's lines cannot be told apart in some files."), force, canSkip: true },
    choices => runJob(invocation, 'thread/commit', { threadId, message, all, ...choices }),
  );
  if (!outcome) return;
  const { commit, meanwhile } = outcome;
  const done = commit ? t('Committed as {0}.', commit.slice(0, 8)) : t('This thread has nothing more to commit.');
  const rest = meanwhile
    ? [{ title: t('Commit What Changed Meanwhile…'), run: () => commitChanges(invocation, true) }]
    : [];
  toast('info', `${done} ${leftOutText(outcome, 'commit', t)}`.trim(), ...rest);
}
