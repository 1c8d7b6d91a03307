import * as vscode from 'vscode';
import type { App } from '../app';
import type { Panels } from '../chat/panels/panels';
import { onThread, registerOnThreads, type ThreadCommand } from '../threads/invocation';
import { toast } from '../toasts';
import { registerReviews } from './registerReviews';
import { sideAt, type ChangeTarget } from './target';
import { redo, revert, stage, undoTurns } from './undo';
import { chooseViewed, setViewed, viewedIn } from './viewed';

const { t } = vscode.l10n;

const askForFile = (): void => toast('info', t('Put the cursor in a file of a review first.'));

/** For a command that needs the snapshots. */
const onRecorded: typeof onThread = run =>
  onThread((invocation, target) => {
    if (invocation.folder.client.isBundled) return run(invocation, target);
    throw new Error(t("This folder's runtime keeps no snapshots, so its changes cannot be taken back or staged here."));
  });

const include = (included: boolean): ThreadCommand =>
  onRecorded(({ folder }, { threadId, turnId = '', file }) =>
    folder.client.request('changes/include', { threadId, turnId, paths: file ? [file] : undefined, included }),
  );

export function registerChangeCommands(app: App, panels: Panels): void {
  const reviews = registerReviews(app);
  const hunkAtCursor = async (): Promise<ChangeTarget | undefined> => {
    const editor = vscode.window.activeTextEditor;
    const contentId = editor && (await reviews()).files.contentIdAt(editor.document.uri);
    const side = contentId && sideAt(editor.document.uri);
    return side ? { ...side, hunk: { contentId, line: editor.selection.active.line + 1 } } : undefined;
  };
  registerOnThreads(app, panels, {
    reviewChanges: onThread(async ({ folder }, target) => {
      if (!(await (await reviews()).show(folder, target))) toast('info', t('There are no changes to review.'));
    }),
    undoTurn: onRecorded((invocation, { turnId, meanwhile }) => undoTurns(invocation, { turnId, all: meanwhile })),
    undoToHere: onRecorded(async (invocation, { threadId, turnId }) => {
      const outcome = await undoTurns(invocation, { turnId, andLater: true });
      if (outcome?.input) (await panels.reveal(invocation.folder, threadId)).draft.putBack(outcome.input);
    }),
    redo: onRecorded(redo),
    stageChanges: onRecorded(invocation => stage(invocation)),
    includeChanges: include(true),
    excludeChanges: include(false),
  });
  const inReview = {
    revertFile: onRecorded((invocation, { turnId, file, meanwhile }) =>
      file ? revert(invocation, { turnId, path: file, meanwhile }) : askForFile(),
    ),
    revertHunk: onRecorded(async (invocation, target) => {
      const { threadId, turnId, file, meanwhile, hunk } = (target.hunk ? target : await hunkAtCursor()) ?? {};
      return threadId && file
        ? revert({ ...invocation, threadId }, { turnId, path: file, meanwhile, hunk })
        : askForFile();
    }),
    toggleViewed: onThread(async (_, target) => {
      const file = target.file && (await (await reviews()).files.listing(target)).files.get(target.file);
      return file ? setViewed(app, target, [file], viewedIn(app, target)(file) ? [] : [file]) : askForFile();
    }),
    chooseViewed: onThread(async (_, target) =>
      chooseViewed(app, target, await (await reviews()).files.listing(target)),
    ),
  };
  registerOnThreads(app, panels, inReview, sideAt);
}
