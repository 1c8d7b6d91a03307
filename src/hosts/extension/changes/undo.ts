import * as vscode from 'vscode';
import type { WriteOutcome } from '../../../protocol/changes';
import type { ParamsOf, ResultOf } from '../../../protocol/clientRequests';
import { heldByGitText, leftOutText, takenOffBranchText } from '../../../state/changeText';
import type { ThreadInvocation } from '../threads/invocation';
import { runJob } from '../threads/jobs';
import { commandAction, toast } from '../toasts';
import { pastObstacles } from './obstacles';

const { t } = vscode.l10n;

const forceDetail = (): string => t('Going ahead replaces what these files hold now. Redo brings it back.');

async function undoInGit(invocation: ThreadInvocation): Promise<void> {
  const { folder, threadId } = invocation;
  const wording = { question: t('Some files cannot simply be unstaged.'), canSkip: false };
  const outcome = await pastObstacles(folder, wording, choices =>
    runJob(invocation, 'changes/undoInGit', { threadId, ...choices }),
  );
  if (outcome?.formerHead) toast('info', takenOffBranchText(outcome.formerHead, t));
}

function tellOfGit(invocation: ThreadInvocation, held: NonNullable<WriteOutcome['git']>): void {
  const title = held.commits > 0 ? t('Take Back Commits') : t('Unstage');
  const actions = held.stagedFiles + held.commits > 0 ? [{ title, run: () => undoInGit(invocation) }] : [];
  toast('warning', heldByGitText(held, t), ...actions);
}

export async function undoTurns(
  invocation: ThreadInvocation,
  params: Pick<ParamsOf<'changes/undo'>, 'turnId' | 'andLater' | 'all'>,
): Promise<ResultOf<'changes/undo'> | undefined> {
  const { folder, threadId } = invocation;
  const force = { title: t('Undo Anyway'), detail: forceDetail() };
  const outcome = await pastObstacles(
    folder,
    { question: t('Some files cannot simply be undone.'), force, canSkip: true },
    choices => runJob(invocation, 'changes/undo', { threadId, ...params, ...choices }),
  );
  if (!outcome) return undefined;
  // From the chat, what changed meanwhile is in view beside the button.
  const isInView = !!params.turnId && !params.andLater;
  const leftOut = leftOutText(isInView ? { ...outcome, meanwhile: undefined } : outcome, 'restore', t);
  const undoAll = {
    title: t('Undo These Too'),
    run: () => undoTurns(invocation, { ...params, turnId: params.turnId ?? outcome.turnIds[0], all: true }),
  };
  if (leftOut)
    toast(outcome.left.length > 0 ? 'warning' : 'info', leftOut, ...(outcome.meanwhile && !isInView ? [undoAll] : []));
  else if (outcome.turnIds.length === 0 && !params.andLater && !outcome.git)
    toast('info', t('There are no recorded changes to undo.'));
  if (outcome.git) tellOfGit(invocation, outcome.git);
  return outcome;
}

export async function redo(invocation: ThreadInvocation): Promise<void> {
  const { folder, threadId } = invocation;
  const force = {
    title: t('Redo Anyway'),
    detail: t('Going ahead replaces what these files hold now, and keeps copies of it.'),
  };
  const outcome = await pastObstacles(
    folder,
    { question: t('Some files cannot simply be redone.'), force, canSkip: true },
    choices => runJob(invocation, 'changes/redo', { threadId, ...choices }),
  );
  if (!outcome?.copiesIn) return;
  const open = commandAction(t('Open Folder'), 'vscode.openFolder', vscode.Uri.file(outcome.copiesIn), {
    forceNewWindow: true,
  });
  toast(
    'info',
    t('Copies of what was replaced are in {0}.', outcome.copiesIn),
    ...(folder.remoteAddress ? [] : [open]),
  );
}

export async function revert(
  invocation: ThreadInvocation,
  params: Pick<ParamsOf<'changes/revert'>, 'turnId' | 'path' | 'hunk' | 'meanwhile'>,
): Promise<void> {
  const { folder, threadId } = invocation;
  const force = { title: t('Revert Anyway'), detail: forceDetail() };
  const outcome = await pastObstacles(
    folder,
    { question: t('This change cannot simply be reverted.'), force, canSkip: false },
    choices => runJob(invocation, 'changes/revert', { threadId, ...params, ...choices }),
  );
  if (outcome?.meanwhile) toast('info', t('What changed meanwhile in {0} was kept.', params.path));
  else if (outcome?.unchanged) toast('info', leftOutText(outcome, 'restore', t));
}

export async function stage(invocation: ThreadInvocation, all = false): Promise<void> {
  const { folder, threadId } = invocation;
  const force = {
    title: t('Stage Anyway'),
    detail: t("Going ahead stages these files as the thread left them, with others' lines in them."),
  };
  const outcome = await pastObstacles(
    folder,
    { question: t("This thread's lines cannot be told apart in some files."), force, canSkip: true },
    choices => runJob(invocation, 'changes/stage', { threadId, all, ...choices }),
  );
  if (!outcome) return;
  const { written, meanwhile } = outcome;
  const done =
    written === 0
      ? t('This thread has nothing more to stage.')
      : written === 1
        ? t("Staged this thread's changes in 1 file.")
        : t("Staged this thread's changes in {0} files.", written);
  const actions = meanwhile ? [{ title: t('Stage These Too'), run: () => stage(invocation, true) }] : [];
  toast('info', `${done} ${leftOutText(outcome, 'stage', t)}`.trim(), ...actions);
}
