import * as vscode from 'vscode';
import type { App } from '../app';
import type { Panels } from '../chat/panels/panels';
import { registerCommands } from '../commands';
import { onThread, registerOnThreads } from '../threads/invocation';
import { threadName } from '../threads/threadText';
import { asText } from '../toasts';
import type { CommentWidgets, ShownComment } from './commentWidgets';
import { placeAt, sendLabel, takesComments } from './places';
import { askForReview, sendFindings } from './reviewer';
import { discardComments, sendComments } from './sendComments';

const { t } = vscode.l10n;

/** Gives the function that loads the widgets' code, which activation does not pay for. */
function widgetsOnDemand(app: App): () => Promise<CommentWidgets> {
  let loading: Promise<CommentWidgets> | undefined;
  const load = (): Promise<CommentWidgets> =>
    (loading ??= import('./commentWidgets').then(({ CommentWidgets }) => new CommentWidgets(app)));
  app.context.subscriptions.push(vscode.workspace.onDidOpenTextDocument(opened => takesComments(opened) && load()));
  if (vscode.workspace.textDocuments.some(takesComments)) void load();
  return load;
}

/** A button in the status bar, for as long as the thread that the user is in has comments. */
function showSendButton(app: App, panels: Panels): void {
  const item = vscode.window.createStatusBarItem('dotcraft.comments', vscode.StatusBarAlignment.Left, -1);
  item.name = t('Review Comments');
  item.command = 'dotcraft.sendComments';
  item.backgroundColor = new vscode.ThemeColor('statusBarItem.warningBackground');
  let shown: string | undefined;
  const draw = (): void => {
    const thread = placeAt(vscode.window.activeTextEditor?.document.uri) ?? panels.activeThread;
    const label = thread && sendLabel(app, thread);
    if (!!label !== !!shown) void vscode.commands.executeCommand('setContext', 'dotcraft.hasComments', !!label);
    shown = label;
    if (!label) return item.hide();
    item.text = `$(comment-discussion) ${label}`;
    item.tooltip = asText(threadName(app.folders.at(thread.path)?.threads.list.get(thread.threadId)));
    item.show();
  };
  app.notes.on('change', draw);
  panels.on('change', draw);
  app.context.subscriptions.push(item, vscode.window.onDidChangeActiveTextEditor(draw));
}

export function registerComments(app: App, panels: Panels): void {
  const widgets = widgetsOnDemand(app);
  registerCommands(app, {
    addComment: async (reply: vscode.CommentReply) => (await widgets()).add(reply),
    editComment: async (shown: ShownComment) => (await widgets()).edit(shown),
    saveComment: async (shown: ShownComment) => (await widgets()).save(shown),
    cancelCommentEdit: async (shown: ShownComment) => (await widgets()).cancel(shown),
    deleteComment: async (shown: ShownComment) => (await widgets()).delete(shown),
  });
  const commands = {
    sendComments: onThread((_, target) => sendComments(panels.services, target)),
    discardComments: onThread((_, target) => discardComments(app, target)),
    askForReview: onThread((_, target) => askForReview(app, target)),
    sendFindings: onThread((_, target) => sendFindings(app, target)),
  };
  registerOnThreads(app, panels, commands, placeAt);
  showSendButton(app, panels);
  app.notes.on('change', () => panels.all.forEach(({ chat }) => chat.changed()));
  app.folders.on('notification', ({ root }, { method, params }) => {
    if (method === 'thread/deleted') app.notes.remove({ path: root, threadId: params.threadId });
  });
  app.context.subscriptions.push(vscode.window.onDidChangeWindowState(({ focused }) => focused && app.notes.reload()));
}
