// What says that a review shows only a part of its files, and leads to the others.
import * as vscode from 'vscode';
import { listParts, shownPart, type Move, type Paging, type Part } from '../../../state/reviewParts';
import type { App } from '../app';
import { asText } from '../toasts';

const { t } = vscode.l10n;

const countOf = ({ parts }: Paging): number => parts.flat().length;

/** Without a part, it names all files. */
export function partName(paging: Paging, part: Part | undefined): string {
  const total = countOf(paging);
  if (!part) return t('All {0} files', total);
  return part.first === part.last
    ? t('File {0} of {1}', part.first, total)
    : t('Files {0}–{1} of {2}', part.first, part.last, total);
}

export async function pickPart(paging: Paging): Promise<Move | undefined> {
  const item = (move: Move, name: string, description: string): vscode.QuickPickItem & { move: Move } => ({
    move,
    label: `$(${move === paging.shown ? 'check' : 'blank'}) ${name}`,
    description,
  });
  const ends = (files: string[]): string => asText([...new Set([files[0], files.at(-1)])].join(' … '));
  const items = [
    item('all', partName(paging, undefined), t('Slower to open')),
    ...listParts(paging.parts).map(part => item(part.index, partName(paging, part), ends(part.files))),
  ];
  return (await vscode.window.showQuickPick(items, { title: t('Show Which Files?'), matchOnDescription: true }))?.move;
}

/** Gives the function that sets the status bar and the title bar's buttons for the review in front. */
export function partControls({ context }: App): (paging: Paging | undefined) => void {
  const place = vscode.window.createStatusBarItem('dotcraft.part', vscode.StatusBarAlignment.Left, -1.1);
  const next = vscode.window.createStatusBarItem('dotcraft.nextPart', vscode.StatusBarAlignment.Left, -1.2);
  Object.assign(place, {
    name: t('Show Which Files?'),
    tooltip: t('Show Which Files?'),
    command: 'dotcraft.choosePart',
  });
  Object.assign(next, {
    name: t('Next Files'),
    text: `${t('Next Files')} $(arrow-right)`,
    command: 'dotcraft.nextPart',
  });
  context.subscriptions.push(place, next);
  return paging => {
    const part = paging && shownPart(paging);
    const ways = {
      inParts: !!paging,
      hasPreviousPart: !!part && part.first > 1,
      hasNextPart: !!part && part.last < countOf(paging),
    };
    for (const [key, value] of Object.entries(ways))
      void vscode.commands.executeCommand('setContext', `dotcraft.${key}`, value);
    if (paging) place.text = `$(files) ${partName(paging, part)}`;
    place[paging ? 'show' : 'hide']();
    next[ways.hasNextPart ? 'show' : 'hide']();
  };
}
