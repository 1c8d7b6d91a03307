import * as vscode from 'vscode';
import type { App } from '../app';
import type { Panels } from '../chat/panels/panels';
import { registerCommands, targetFolder } from '../commands';
import { onThread, registerOnThreads, type ThreadCommand } from '../threads/invocation';
import { asText, toast } from '../toasts';
import { registerReviews } from './registerReviews';
import type { ReviewFiles } from './reviewFiles';
import { activeSide, sideAt, type ChangeTarget } from './target';
import { redo, revert, stage, undoTurns } from './undo';
import { chooseViewed, setViewed, viewedIn } from './viewed';

const { t } = vscode.l10n;

const askForFile = (): void => toast('info', t('Put the cursor in a file of a review first.'));

/** VS Code does not tell which of a review's files is on screen, and the cursor's may have long been scrolled away. */
async function pickFile(reviewFiles: ReviewFiles): Promise<ChangeTarget | undefined> {
  const side = activeSide();
  if (!side) askForFile();
  if (!side?.isOneOfMany) return side;
  const { files } = await reviewFiles.listing(side);
  const items = [...files.keys()].map(file => ({ file, label: asText(file) }));
  const picked =
    items.length === 1 ? items[0] : await vscode.window.showQuickPick(items, { title: t('Revert Which File?') });
  return picked && { ...side, file: picked.file };
}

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
  const revertFile = onRecorded((invocation, { turnId, file, meanwhile }) =>
    file ? revert(invocation, { turnId, path: file, meanwhile }) : askForFile(),
  );
  registerCommands(app, {
    previousPart: async () => (await reviews()).open.turn('previous'),
    nextPart: async () => (await reviews()).open.turn('next'),
    choosePart: async () => (await reviews()).open.turn(),
    // The chat and a file's own menu name the file. The title bar of a review of many files and the palette do not.
    async revertFile(given?: ChangeTarget | vscode.Uri) {
      const named = given instanceof vscode.Uri ? sideAt(given) : given;
      const target = named ?? (await pickFile((await reviews()).files));
      return target && revertFile({ folder: targetFolder(app, target), panels, threadId: target.threadId }, target);
    },
  });
}
