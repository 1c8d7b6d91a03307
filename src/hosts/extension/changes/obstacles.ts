// Sends a request that writes files, and lets the user decide about whatever stands in its way.
import path from 'node:path';
import * as vscode from 'vscode';
import { watchWriting } from '../../../client/threads/writeFiles';
import { canForce, type WriteOutcome } from '../../../protocol/changes';
import { RpcError } from '../../../protocol/rpcErrors';
import { obstacleText } from '../../../state/changeText';
import { canonicalPath } from '../../../system/fs/paths';
import type { Folder } from '../folder';
import { ask, fileLines, toast } from '../toasts';

const { t } = vscode.l10n;

export interface Choices {
  force?: boolean;
  keep: string[];
  unsaved: string[];
  operationId?: string;
}

interface Wording {
  /** With it, a long request shows its progress and can be cancelled. */
  threadId?: string;
  question: string;
  /** The button that forces, and what it does. Absent where nothing can be forced. */
  force?: { title: string; detail: string };
  /** Whether the other files can go ahead alone. */
  canSkip: boolean;
}

export const unsavedDocuments = ({ remoteAddress }: Folder): vscode.TextDocument[] =>
  remoteAddress ? [] : vscode.workspace.textDocuments.filter(({ isDirty, uri }) => isDirty && uri.scheme === 'file');

export const unsavedFiles = (folder: Folder): string[] => unsavedDocuments(folder).map(({ uri }) => uri.fsPath);

/** Undefined when it was cancelled in time. The notification appears with the first progress, so a quick request has none. */
async function withCancel<T>(
  folder: Folder,
  threadId = '',
  send: (operationId: string) => Promise<T>,
): Promise<T | undefined> {
  const cancel = new AbortController();
  let [shown, report] = [0, undefined as ((increment: number) => void) | undefined];
  const onProgress = (share: number): void => {
    if (!report) {
      const options = {
        location: vscode.ProgressLocation.Notification,
        title: t('Going through the files…'),
        cancellable: true,
      };
      report = () => {};
      void vscode.window.withProgress(options, (progress, token) => {
        token.onCancellationRequested(() => cancel.abort());
        report = increment => progress.report({ increment });
        return request.catch(() => {});
      });
    }
    report(100 * (share - shown));
    shown = share;
  };
  const request = watchWriting(folder.client, threadId, { onProgress, cancelled: cancel.signal }, send);
  try {
    const outcome = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Window, title: 'DotCraft' },
      () => request,
    );
    if (cancel.signal.aborted) toast('info', t('It was too late to cancel, so all of it was done.'));
    return outcome;
  } catch (error) {
    if (!(error instanceof RpcError && error.data?.code === 'Cancelled')) throw error;
    return void toast('info', t('It was cancelled, and no file was changed.'));
  }
}

/** Undefined when the user gives up, in which case nothing has been changed. */
export async function pastObstacles<T extends WriteOutcome>(
  folder: Folder,
  wording: Wording,
  send: (choices: Choices) => Promise<T>,
): Promise<T | undefined> {
  const choices: Omit<Choices, 'unsaved'> = { keep: [] };
  for (;;) {
    const unsaved = unsavedFiles(folder);
    const outcome = await withCancel(folder, wording.threadId, operationId =>
      send({ ...choices, unsaved, operationId }),
    );
    if (!outcome) return undefined;
    const { obstacles } = outcome;
    if (obstacles.length === 0) return outcome;
    const toSave = unsavedDocuments(folder).filter(({ uri }) =>
      obstacles.some(
        ({ path: file, reason }) =>
          reason === 'unsaved' && canonicalPath(uri.fsPath).endsWith(path.join(path.sep, file)),
      ),
    );
    const force = obstacles.every(canForce) ? wording.force : undefined;
    const [save, skip] = [t('Save and Continue'), t('Skip These Files')];
    const buttons = [toSave.length > 0 && save, wording.canSkip && skip, force?.title].filter(
      title => typeof title === 'string',
    );
    const files = fileLines(obstacles.map(obstacle => obstacleText(obstacle, t)));
    const detail = `${files}\n\n${t('Nothing has been changed.')} ${force?.detail ?? ''}`;
    const chosen = await ask(wording.question, detail.trimEnd(), ...buttons);
    if (!chosen) return undefined;
    if (chosen === save) for (const document of toSave) await document.save();
    else if (chosen === skip) choices.keep.push(...obstacles.map(obstacle => obstacle.path));
    else choices.force = true;
  }
}
