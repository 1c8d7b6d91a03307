import * as vscode from 'vscode';
import type { App } from '../app';
import type { ReviewFiles } from './reviewFiles';
import { activeSide } from './target';
import { viewedIn } from './viewed';

const { t } = vscode.l10n;

/** Says in the status bar how many files of the active review are viewed. */
export function showViewedCount(app: App, files: ReviewFiles): void {
  const item = vscode.window.createStatusBarItem('dotcraft.viewed', vscode.StatusBarAlignment.Left, -2);
  Object.assign(item, { name: t('Viewed Files'), tooltip: t('Viewed Files'), command: 'dotcraft.chooseViewed' });
  let attempts = 0;
  const draw = async (): Promise<void> => {
    const [side, attempt] = [activeSide(), ++attempts];
    const listing = side && !side.heldId ? await files.listing(side).catch(() => undefined) : undefined;
    if (attempt !== attempts) return;
    if (!side || !listing) return item.hide();
    const viewed = [...listing.files.values()].filter(viewedIn(app, side));
    const count = `$(eye) ${t('{0} of {1} viewed', viewed.length, listing.files.size)}`;
    // A deleted file's lens can lie far below its first line.
    item.text = listing.isUndone ? `${count} · ${t('This turn is undone')}` : count;
    item.show();
  };
  const redraw = (): void => void draw();
  files.on('changed', redraw);
  app.notes.on('change', redraw);
  app.context.subscriptions.push(item, vscode.window.onDidChangeActiveTextEditor(redraw));
}
