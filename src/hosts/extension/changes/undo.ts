import * as vscode from 'vscode';
import type { WriteOutcome } from '../../../protocol/changes';
import type { ParamsOf, ResultOf } from '../../../protocol/clientRequests';
import type { Folder } from '../folder';
import { toast } from '../toasts';
import { nameSome, pastObstacles } from './obstacles';
import { recordingClientOf } from './target';

const { t } = vscode.l10n;

const forceDetail = (): string => t('Going ahead replaces what these files hold now. Redo brings it back.');

export async function undoTurns(
  folder: Folder,
  params: Pick<ParamsOf<'changes/undo'>, 'threadId' | 'turnId' | 'andLater'>,
): Promise<ResultOf<'changes/undo'> | undefined> {
  const force = { title: t('Undo Anyway'), detail: forceDetail() };
  const outcome = await pastObstacles(
    folder,
    { question: t('Some files cannot simply be undone.'), force, canSkip: true },
    choices => recordingClientOf(folder).request('changes/undo', { ...params, ...choices }),
  );
  if (outcome?.left.length)
    toast('warning', t('These are not recorded, so they were left as they are: {0}', nameSome(outcome.left)));
  else if (outcome?.turnIds.length === 0 && !params.andLater) toast('info', t('There are no changes to undo.'));
  return outcome;
}

export function redo(folder: Folder, threadId: string): Promise<WriteOutcome | undefined> {
  return pastObstacles(folder, { question: t('Some files cannot simply be redone.'), canSkip: true }, choices =>
    recordingClientOf(folder).request('changes/redo', { threadId, ...choices }),
  );
}

export function revert(
  folder: Folder,
  params: Pick<ParamsOf<'changes/revert'>, 'threadId' | 'turnId' | 'path' | 'hunk'>,
): Promise<WriteOutcome | undefined> {
  const force = { title: t('Revert Anyway'), detail: forceDetail() };
  return pastObstacles(
    folder,
    { question: t('This change cannot simply be reverted.'), force, canSkip: false },
    choices => recordingClientOf(folder).request('changes/revert', { ...params, ...choices }),
  );
}

export async function stage(folder: Folder, threadId: string): Promise<void> {
  const force = {
    title: t('Stage Anyway'),
    detail: t("Going ahead stages these files as the thread left them, with others' lines in them."),
  };
  const outcome = await pastObstacles(
    folder,
    { question: t("This thread's lines cannot be told apart in some files."), force, canSkip: true },
    choices => recordingClientOf(folder).request('changes/stage', { threadId, ...choices }),
  );
  if (!outcome) return;
  const { written, left } = outcome;
  const staged =
    written === 0
      ? t('This thread has nothing more to stage.')
      : written === 1
        ? t("Staged this thread's changes in 1 file.")
        : t("Staged this thread's changes in {0} files.", written);
  const passedOver = left.length > 0 ? ` ${t('These belong to another repository: {0}', nameSome(left))}` : '';
  toast('info', staged + passedOver);
}
