import * as vscode from 'vscode';
import type { WriteOutcome } from '../../../protocol/changes';
import type { ParamsOf, ResultOf } from '../../../protocol/clientRequests';
import type { Folder } from '../folder';
import { commandAction, toast, type Action } from '../toasts';
import { nameSome, pastObstacles } from './obstacles';
import { recordingClientOf } from './target';

const { t } = vscode.l10n;

const forceDetail = (): string => t('Going ahead replaces what these files hold now. Redo brings it back.');

/** A sentence for each kind of file that was passed over. */
function leftOut({ meanwhile, left, unchanged }: WriteOutcome): string[] {
  return [
    meanwhile &&
      t('These changed meanwhile, and were left as they are: {0}.', nameSome(meanwhile.map(file => file.path))),
    left.length > 0 && t('These are not recorded, so they were left as they are: {0}', nameSome(left)),
    unchanged && t('These were already as before: {0}.', nameSome(unchanged)),
  ].filter(text => typeof text === 'string');
}

async function undoInGit(folder: Folder, threadId: string): Promise<void> {
  const wording = { threadId, question: t('Some files cannot simply be unstaged.'), canSkip: false };
  const outcome = await pastObstacles(folder, wording, choices =>
    recordingClientOf(folder).request('changes/undoInGit', { threadId, ...choices }),
  );
  if (outcome?.formerHead)
    toast(
      'info',
      t("The commits are off the branch. Git's reflog keeps them, as {0}.", outcome.formerHead.slice(0, 10)),
    );
}

function tellOfGit(
  folder: Folder,
  threadId: string,
  { stagedFiles, commits, fixedCommits }: NonNullable<WriteOutcome['git']>,
): void {
  const sentences = [
    t('The files are back, but git still holds the work.'),
    stagedFiles > 0 && t('Staged files: {0}.', stagedFiles),
    commits > 0 && t('Commits that are not pushed: {0}.', commits),
    fixedCommits > 0 && t('Commits that stay, since they are pushed or have others on top: {0}.', fixedCommits),
  ];
  const title = commits > 0 ? t('Take Back Commits') : t('Unstage');
  const actions: Action[] = stagedFiles + commits > 0 ? [{ title, run: () => undoInGit(folder, threadId) }] : [];
  toast('warning', sentences.filter(Boolean).join(' '), ...actions);
}

export async function undoTurns(
  folder: Folder,
  params: Pick<ParamsOf<'changes/undo'>, 'threadId' | 'turnId' | 'andLater' | 'all'>,
): Promise<ResultOf<'changes/undo'> | undefined> {
  const { threadId } = params;
  const force = { title: t('Undo Anyway'), detail: forceDetail() };
  const outcome = await pastObstacles(
    folder,
    { threadId, question: t('Some files cannot simply be undone.'), force, canSkip: true },
    choices => recordingClientOf(folder).request('changes/undo', { ...params, ...choices }),
  );
  if (!outcome) return undefined;
  // From the chat, what changed meanwhile is in view beside the button.
  const isInView = !!params.turnId && !params.andLater;
  const notes = leftOut(isInView ? { ...outcome, meanwhile: undefined } : outcome);
  const undoAll = {
    title: t('Undo These Too'),
    run: () => undoTurns(folder, { ...params, turnId: params.turnId ?? outcome.turnIds[0], all: true }),
  };
  if (notes.length > 0)
    toast(
      outcome.left.length > 0 ? 'warning' : 'info',
      notes.join(' '),
      ...(outcome.meanwhile && !isInView ? [undoAll] : []),
    );
  else if (outcome.turnIds.length === 0 && !params.andLater && !outcome.git)
    toast('info', t('There are no recorded changes to undo.'));
  if (outcome.git) tellOfGit(folder, threadId, outcome.git);
  return outcome;
}

export async function redo(folder: Folder, threadId: string): Promise<void> {
  const force = {
    title: t('Redo Anyway'),
    detail: t('Going ahead replaces what these files hold now, and keeps copies of it.'),
  };
  const outcome = await pastObstacles(
    folder,
    { threadId, question: t('Some files cannot simply be redone.'), force, canSkip: true },
    choices => recordingClientOf(folder).request('changes/redo', { threadId, ...choices }),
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
  folder: Folder,
  params: Pick<ParamsOf<'changes/revert'>, 'threadId' | 'turnId' | 'path' | 'hunk' | 'meanwhile'>,
): Promise<void> {
  const force = { title: t('Revert Anyway'), detail: forceDetail() };
  const outcome = await pastObstacles(
    folder,
    { threadId: params.threadId, question: t('This change cannot simply be reverted.'), force, canSkip: false },
    choices => recordingClientOf(folder).request('changes/revert', { ...params, ...choices }),
  );
  if (outcome?.meanwhile) toast('info', t('What changed meanwhile in {0} was kept.', params.path));
  else if (outcome?.unchanged) toast('info', leftOut(outcome).join(' '));
}

export async function stage(folder: Folder, threadId: string, all = false): Promise<void> {
  const force = {
    title: t('Stage Anyway'),
    detail: t("Going ahead stages these files as the thread left them, with others' lines in them."),
  };
  const outcome = await pastObstacles(
    folder,
    { threadId, question: t("This thread's lines cannot be told apart in some files."), force, canSkip: true },
    choices => recordingClientOf(folder).request('changes/stage', { threadId, all, ...choices }),
  );
  if (!outcome) return;
  const { written, left, withheld, meanwhile } = outcome;
  const sentences = [
    written === 0
      ? t('This thread has nothing more to stage.')
      : written === 1
        ? t("Staged this thread's changes in 1 file.")
        : t("Staged this thread's changes in {0} files.", written),
    meanwhile && t('What changed meanwhile was not staged: {0}.', nameSome(meanwhile.map(file => file.path))),
    withheld && t('Git ignores these, or was told not to see them: {0}.', nameSome(withheld)),
    left.length > 0 && t('These belong to another repository: {0}', nameSome(left)),
  ];
  const actions = meanwhile ? [{ title: t('Stage These Too'), run: () => stage(folder, threadId, true) }] : [];
  toast('info', sentences.filter(Boolean).join(' '), ...actions);
}
