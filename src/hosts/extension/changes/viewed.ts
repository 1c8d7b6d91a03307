// A mark names the content of both sides, so it lapses by itself when the file changes again.
import * as vscode from 'vscode';
import type { ChangedFile } from '../../../protocol/changes';
import type { App } from '../app';
import { asText } from '../toasts';
import type { Listing } from './reviewFiles';
import type { ThreadAddress } from './reviewNotes';

const { t } = vscode.l10n;
const MAX_MARKS = 5000;

const markOf = ({ path, before, after }: ChangedFile): string => [before?.contentId, after?.contentId, path].join(' ');

/** Gives the test for whether a file of this thread is marked. */
export function viewedIn({ notes }: App, thread: ThreadAddress): (file: ChangedFile) => boolean {
  const marks = new Set(notes.of(thread).viewed);
  return file => marks.has(markOf(file));
}

/** Of the files `among`, exactly those in `viewed` end up marked. */
export function setViewed({ notes }: App, thread: ThreadAddress, among: ChangedFile[], viewed: ChangedFile[]): void {
  const replaced = new Set(among.map(markOf));
  notes.update(thread, old => ({
    viewed: [...old.viewed.filter(mark => !replaced.has(mark)), ...viewed.map(markOf)].slice(-MAX_MARKS),
  }));
}

export async function chooseViewed(app: App, thread: ThreadAddress, { files }: Listing): Promise<void> {
  const isViewed = viewedIn(app, thread);
  const all = [...files.values()];
  const items = all.map(file => ({ file, label: asText(file.path), picked: isViewed(file) }));
  const picked = await vscode.window.showQuickPick(items, { title: t('Viewed Files'), canPickMany: true });
  const viewed = picked?.map(({ file }) => file);
  if (viewed) setViewed(app, thread, all, viewed);
}
