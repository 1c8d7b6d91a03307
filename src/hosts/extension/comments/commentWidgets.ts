// Draws the stored comments in every open review and proposed edit, by VS Code's Comments API.
import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { requestKey } from '../../../protocol/threadFacts';
import { anchorAt, linesOf, locate } from '../../../state/codeAnchor';
import type { App } from '../app';
import type { ReviewComment } from '../changes/reviewNotes';
import { placeAt, takesComments, waitingKeyOf, type CommentableSide } from './places';
import { CONTROLLER_ID, drawnWidgets } from './unfinished';

const { t } = vscode.l10n;
const { Editing, Preview } = vscode.CommentMode;

/** What VS Code hands back to a comment's commands. */
export interface ShownComment extends vscode.Comment {
  id: string;
  place: CommentableSide;
  document: vscode.TextDocument;
  savedText: string;
}

const shownIn = (widget: vscode.CommentThread | undefined): ShownComment | undefined =>
  widget?.comments[0] as ShownComment | undefined;

function erase(widget: vscode.CommentThread): void {
  drawnWidgets.delete(widget);
  widget.dispose();
}

export class CommentWidgets {
  private readonly controller = vscode.comments.createCommentController(CONTROLLER_ID, 'DotCraft');
  /** By document, and then by comment. */
  private readonly widgets = new Map<vscode.TextDocument, Map<string, vscode.CommentThread>>();

  constructor(private readonly app: App) {
    this.controller.options = { placeHolder: t('What should the agent change here?') };
    this.controller.commentingRangeProvider = {
      provideCommentingRanges: ({ uri, lineCount }) => (placeAt(uri) ? [new vscode.Range(0, 0, lineCount - 1, 0)] : []),
    };
    const drawAll = (): void => vscode.workspace.textDocuments.forEach(document => this.draw(document));
    app.notes.on('change', drawAll);
    // A comment moves from a proposed edit to the reviews once that edit no longer waits.
    let waiting = '';
    app.folders.on('threads', () => {
      const before = waiting;
      waiting = app.folders.all.flatMap(({ threads }) => threads.requests.map(requestKey)).join();
      if (waiting !== before) drawAll();
    });
    app.context.subscriptions.push(
      this.controller,
      vscode.workspace.onDidOpenTextDocument(document => this.draw(document)),
      vscode.workspace.onDidChangeTextDocument(({ document }) => this.draw(document)),
      vscode.workspace.onDidCloseTextDocument(document => {
        this.widgets.get(document)?.forEach(erase);
        this.widgets.delete(document);
      }),
    );
    drawAll();
  }

  async add({ thread: widget, text }: vscode.CommentReply): Promise<void> {
    const place = placeAt(widget.uri);
    if (!place || !widget.range || !text.trim()) return;
    const { start, end } = widget.range;
    const document = await vscode.workspace.openTextDocument(widget.uri);
    // A selection of whole lines ends at the start of the next.
    const last = end.character === 0 && end.line > start.line ? end.line - 1 : end.line;
    const anchor = anchorAt(linesOf(document.getText()), start.line, last);
    const { file, side } = place;
    const comment = { id: randomUUID(), file, side, requestKey: place.requestKey, anchor, text: text.trim() };
    this.app.notes.update(place, ({ comments }) => ({ comments: [...comments, comment] }));
    widget.dispose();
    // A review opens as a preview, which the next file would replace.
    await vscode.commands.executeCommand('workbench.action.keepEditor');
  }

  edit(shown: ShownComment): void {
    this.replace({ ...shown, mode: Editing });
  }

  cancel(shown: ShownComment): void {
    this.replace({ ...shown, body: shown.savedText, mode: Preview });
  }

  /** VS Code has put the edited text into `body`. */
  save(shown: ShownComment): void {
    const text = (typeof shown.body === 'string' ? shown.body : shown.body.value).trim();
    if (!text) return this.delete(shown);
    this.app.notes.update(shown.place, ({ comments }) => ({
      comments: comments.map(comment => (comment.id === shown.id ? { ...comment, text } : comment)),
    }));
    this.cancel({ ...shown, savedText: text });
  }

  delete({ id, place }: ShownComment): void {
    this.app.notes.update(place, ({ comments }) => ({ comments: comments.filter(comment => comment.id !== id) }));
  }

  private replace(shown: ShownComment): void {
    const widget = this.widgets.get(shown.document)?.get(shown.id);
    if (widget) widget.comments = [shown];
  }

  private draw(document: vscode.TextDocument): void {
    const place = takesComments(document) && placeAt(document.uri);
    if (!place) return;
    const comments = this.app.notes
      .of(place)
      .comments.filter(({ file, side }) => file === place.file && side === place.side)
      .filter(comment => waitingKeyOf(this.app, place, comment) === place.requestKey);
    const old = this.widgets.get(document);
    for (const [id, widget] of old ?? []) if (!comments.some(comment => comment.id === id)) erase(widget);
    const lines = comments.length > 0 ? linesOf(document.getText()) : [];
    const drawn = comments.map(comment => {
      const widget = this.drawOne(document, place, lines, comment, old?.get(comment.id));
      return [comment.id, widget] as const;
    });
    this.widgets.set(document, new Map(drawn));
  }

  private drawOne(
    document: vscode.TextDocument,
    place: CommentableSide,
    lines: string[],
    { id, anchor, text }: ReviewComment,
    old: vscode.CommentThread | undefined,
  ): vscode.CommentThread {
    const { line, isFound } = locate(anchor, lines);
    const last = isFound ? line + anchor.code.length - 1 : line;
    const range = new vscode.Range(line, 0, last, lines[last]?.length ?? 0);
    const label = isFound ? t('Not sent yet') : t('Not sent yet. Its code has changed.');
    const shown = shownIn(old);
    const isEdited = shown?.mode === Editing;
    if (old?.range?.isEqual(range) && old.label === label && (isEdited || shown?.savedText === text)) return old;
    const author = { name: t('You') };
    const comment: ShownComment = { id, place, document, author, savedText: text, body: text, mode: Preview };
    // The Comments view misses a widget that is created empty and filled afterwards.
    const widget = old ?? this.controller.createCommentThread(document.uri, range, [comment]);
    drawnWidgets.add(widget);
    if (!old) widget.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    else if (!isEdited) widget.comments = [comment];
    return Object.assign(widget, { range, label, canReply: false });
  }
}
