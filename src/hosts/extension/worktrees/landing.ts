// The ways in which a thread's work lands: applied, committed or published.
import * as vscode from 'vscode';
import { RpcError } from '../../../protocol/rpcErrors';
import { leftOutText } from '../../../state/changeText';
import { noteText } from '../../../state/fileNotes';
import { notAppliedNote, pushedText } from '../../../state/landingText';
import { pastObstacles, unsavedFiles } from '../changes/obstacles';
import { titleWithCheck } from '../checks/beforeLanding';
import type { ThreadInvocation } from '../threads/invocation';
import { runJob } from '../threads/jobs';
import { ask, commandAction, confirm, fileLines, openUrl, toast, type Action } from '../toasts';
import { askMessage, pastHooks, prepareCommit, type CommitChoices } from './commitChoices';
import { offerToResolve } from './conflicts';
import { saveWorktreeFiles, type WorktreeInvocation } from './worktreeInvocation';

const { t } = vscode.l10n;

const discardAction = ({ folder, threadId }: WorktreeInvocation): Action =>
  commandAction(t('Discard Worktree'), 'dotcraft.discardWorktree', { path: folder.root, threadId });

/** A chat that is on show says the same, and a toast would cover its box. */
export function announce(invocation: WorktreeInvocation, text: string): void {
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

async function push(invocation: WorktreeInvocation, choices: CommitChoices, withBase = false): Promise<void> {
  const { folder, threadId } = invocation;
  const params = { threadId, withBase, ...choices, unsaved: unsavedFiles(folder) };
  try {
    const outcome = await runJob(invocation, 'worktree/publish', params);
    if (!outcome) return;
    const { url } = outcome;
    const open = url ? [{ title: t('Open Pull Request on {0}', new URL(url).host), run: () => openUrl(url) }] : [];
    toast('info', `${pushedText(outcome, t)} ${leftOutText(outcome, 'publish', t)}`.trim(), ...open);
  } catch (error) {
    if (!(error instanceof RpcError) || error.data?.code !== 'BaseNotPushed') throw error;
    if (await confirm(t('Publish your own commits too?'), error.message, t('Publish Anyway')))
      await push(invocation, choices, true);
  }
}

export async function publishWorktree(invocation: WorktreeInvocation): Promise<void> {
  const { threadId, status } = invocation;
  const title = await titleWithCheck(invocation, t('Publish {0}', status.branchName));
  if (!title) return;
  const run = (choices: CommitChoices): Promise<void> => push(invocation, choices);
  await pastHooks({ threadId, ask: isAgain => prepareCommit(invocation, title, isAgain), run });
}

export async function commitChanges(invocation: ThreadInvocation, all = false): Promise<void> {
  const { folder, threadId } = invocation;
  if (!folder.client.isBundled) throw new Error(t("This folder's runtime makes no commits. Commit in Source Control."));
  const title = await titleWithCheck(invocation, t("Commit This Thread's Changes"));
  if (!title) return;
  const run = (choices: CommitChoices): Promise<void> => commit(invocation, { ...choices, all });
  await pastHooks({ threadId, ask: () => askMessage(invocation, title), run });
}

async function commit(invocation: ThreadInvocation, chosen: CommitChoices & { all: boolean }): Promise<void> {
  const { folder, threadId } = invocation;
  const force = {
    title: t('Commit Anyway'),
    detail: t("Going ahead commits these files as the thread left them, with others' lines in them."),
  };
  const outcome = await pastObstacles(
    folder,
    { question: t("This thread's lines cannot be told apart in some files."), force, canSkip: true },
    choices => runJob(invocation, 'thread/commit', { threadId, ...chosen, ...choices }),
  );
  if (!outcome) return;
  const { commit: id, meanwhile } = outcome;
  const done = id ? t('Committed as {0}.', id.slice(0, 8)) : t('This thread has nothing more to commit.');
  const rest = meanwhile
    ? [{ title: t('Commit What Changed Meanwhile…'), run: () => commitChanges(invocation, true) }]
    : [];
  toast('info', `${done} ${leftOutText(outcome, 'commit', t)}`.trim(), ...rest);
}
