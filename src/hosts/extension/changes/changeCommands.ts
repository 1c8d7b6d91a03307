import * as vscode from 'vscode';
import type { InputPart } from '../../../protocol/threads';
import type { Folder } from '../folder';
import { toast } from '../toasts';
import { openReview, reviewTitle } from './review';
import type { ReviewFiles } from './reviewFiles';
import { sideAt, type ChangeTarget, type SideAddress } from './target';
import { redo, revert, stage, undoTurns } from './undo';

const { t } = vscode.l10n;

export interface CommandContext {
  folder: Folder;
  files: ReviewFiles;
  restoreMessage: (target: ChangeTarget, input: InputPart[]) => unknown;
}

/** A review shows fixed versions, so after a revert it is opened anew. */
async function revertInReview(
  { folder, files }: CommandContext,
  { path, threadId, turnId, file, isOneOfMany }: SideAddress,
  hunk?: { contentId: string; line: number },
): Promise<void> {
  const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
  if (!(await revert(folder, { threadId, turnId, path: file, hunk }))) return;
  const target = { path, threadId, turnId, file: isOneOfMany ? undefined : file };
  if (!tab?.label.startsWith(reviewTitle(folder, target))) return;
  await vscode.window.tabGroups.close(tab);
  await openReview(folder, files, target);
}

export const changeCommands = {
  async reviewChanges({ folder, files }, target) {
    if (!(await openReview(folder, files, target))) toast('info', t('There are no changes to review.'));
  },

  async revertFile(context, target) {
    const { threadId, turnId, file } = target;
    if ('contentId' in target) await revertInReview(context, target as SideAddress);
    else if (file) await revert(context.folder, { threadId, turnId, path: file });
    else toast('info', t('Put the cursor in a file of a review first.'));
  },

  async revertHunk(context) {
    const editor = vscode.window.activeTextEditor;
    const side = sideAt(editor?.document.uri);
    if (!editor || !side) return toast('info', t('Put the cursor in a file of a review first.'));
    const hunk = side.contentId ? { contentId: side.contentId, line: editor.selection.active.line + 1 } : undefined;
    await revertInReview(context, side, hunk);
  },

  undoTurn: ({ folder }, { threadId, turnId }) => undoTurns(folder, { threadId, turnId }),

  async undoToHere({ folder, restoreMessage }, target) {
    const outcome = await undoTurns(folder, { threadId: target.threadId, turnId: target.turnId, andLater: true });
    if (outcome?.input) await restoreMessage(target, outcome.input);
  },

  redo: ({ folder }, { threadId }) => redo(folder, threadId),

  stageChanges: ({ folder }, { threadId }) => stage(folder, threadId),
} satisfies Record<string, (context: CommandContext, target: ChangeTarget) => unknown>;
