// Sends a request that writes files, and lets the user decide about whatever stands in its way.
import path from 'node:path';
import * as vscode from 'vscode';
import { canForce, type WriteOutcome } from '../../../protocol/changes';
import { obstacleText } from '../../../state/changeText';
import { canonicalPath } from '../../../system/fs/paths';
import type { Folder } from '../folder';
import { ask, fileLines } from '../toasts';

const { t } = vscode.l10n;

export interface Choices {
  force?: boolean;
  keep: string[];
  unsaved: string[];
}

interface Wording {
  question: string;
  /** The button that forces, and what it does. Absent where nothing can be forced. */
  force?: { title: string; detail: string };
  /** Whether the other files can go ahead alone. */
  canSkip: boolean;
}

export const unsavedDocuments = ({ remoteAddress }: Folder): vscode.TextDocument[] =>
  remoteAddress ? [] : vscode.workspace.textDocuments.filter(({ isDirty, uri }) => isDirty && uri.scheme === 'file');

export const unsavedFiles = (folder: Folder): string[] => unsavedDocuments(folder).map(({ uri }) => uri.fsPath);

/** Undefined when the user gives up or stops it, in which case nothing has been changed. */
export async function pastObstacles<T extends WriteOutcome>(
  folder: Folder,
  wording: Wording,
  send: (choices: Choices) => Promise<T | undefined>,
): Promise<T | undefined> {
  const choices: Omit<Choices, 'unsaved'> = { keep: [] };
  for (;;) {
    const outcome = await send({ ...choices, unsaved: unsavedFiles(folder) });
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
