// Whether the user is in the middle of a comment.
import * as vscode from 'vscode';
import { confirm } from '../toasts';

const { t } = vscode.l10n;

export const CONTROLLER_ID = 'dotcraft';

/** The widgets of the stored comments, in all documents. */
export const drawnWidgets = new Set<vscode.CommentThread>();

/** VS Code tells nobody of a new comment before it is added, but its box is an editor. */
const isFilledBox = ({ document }: vscode.TextEditor): boolean =>
  document.uri.scheme === 'comment' && document.uri.authority === CONTROLLER_ID && !!document.getText().trim();

export const isWritingComment = (): boolean =>
  vscode.window.visibleTextEditors.some(isFilledBox) ||
  [...drawnWidgets].some(({ comments }) => comments[0]?.mode === vscode.CommentMode.Editing);

/** Asks before an action that would pass over what is being written, or close its box. */
export const mayLeaveUnfinished = async (goAhead: string): Promise<boolean> =>
  !isWritingComment() ||
  confirm(
    t('You are still writing a comment.'),
    t('Add or save it first, or what you have typed is left out.'),
    goAhead,
  );
