import * as vscode from 'vscode';
import type { InputPart } from '../../../protocol/threads';
import type { App } from '../app';
import type { Folder } from '../folder';
import { toast } from '../toasts';
import type { Reviews } from './review';
import { recordingClientOf, sideAt, type ChangeTarget } from './target';
import { redo, revert, stage, undoTurns } from './undo';
import { chooseViewed, setViewed, viewedIn } from './viewed';

const { t } = vscode.l10n;

export interface CommandContext {
  app: App;
  folder: Folder;
  reviews: Reviews;
  restoreMessage: (target: ChangeTarget, input: InputPart[]) => unknown;
}

const include =
  (included: boolean) =>
  ({ folder }: CommandContext, { threadId, turnId = '', file }: ChangeTarget): Promise<unknown> =>
    recordingClientOf(folder).request('changes/include', {
      threadId,
      turnId,
      paths: file ? [file] : undefined,
      included,
    });

export const changeCommands = {
  async reviewChanges({ folder, reviews }, target) {
    if (!(await reviews.show(folder, target))) toast('info', t('There are no changes to review.'));
  },

  async revertFile({ folder }, { threadId, turnId, file, meanwhile }) {
    if (file) await revert(folder, { threadId, turnId, path: file, meanwhile });
    else toast('info', t('Put the cursor in a file of a review first.'));
  },

  async revertHunk({ folder, reviews }, given) {
    const editor = vscode.window.activeTextEditor;
    const contentId = editor && reviews.files.contentIdAt(editor.document.uri);
    const atCursor = editor &&
      contentId && { ...sideAt(editor.document.uri), hunk: { contentId, line: editor.selection.active.line + 1 } };
    const { threadId, turnId, file, meanwhile, hunk }: Partial<ChangeTarget> = given.hunk ? given : atCursor || {};
    if (threadId && file) await revert(folder, { threadId, turnId, path: file, meanwhile, hunk });
    else toast('info', t('Put the cursor in a file of a review first.'));
  },

  undoTurn: ({ folder }, { threadId, turnId, meanwhile }) => undoTurns(folder, { threadId, turnId, all: meanwhile }),

  async undoToHere({ folder, restoreMessage }, target) {
    const outcome = await undoTurns(folder, { threadId: target.threadId, turnId: target.turnId, andLater: true });
    if (outcome?.input) await restoreMessage(target, outcome.input);
  },

  redo: ({ folder }, { threadId }) => redo(folder, threadId),

  stageChanges: ({ folder }, { threadId }) => stage(folder, threadId),

  async toggleViewed({ app, reviews }, target) {
    const file = target.file && (await reviews.files.listing(target)).files.get(target.file);
    if (file) setViewed(app, target, [file], viewedIn(app, target)(file) ? [] : [file]);
    else toast('info', t('Put the cursor in a file of a review first.'));
  },

  chooseViewed: async ({ app, reviews }, target) => chooseViewed(app, target, await reviews.files.listing(target)),

  includeChanges: include(true),
  excludeChanges: include(false),
} satisfies Record<string, (context: CommandContext, target: ChangeTarget) => unknown>;
