import * as vscode from 'vscode';
import { chatCommands, type FromPage } from '../../../state/chatMessages';
import type { App } from '../app';
import { registerCommands } from '../commands';
import { EditorLinks } from '../editorLink/editorLinks';
import { commandId } from '../runtime/stateText';
import { chooseAgent, openAgentsFile } from './agentSetup';
import { Attachments } from './attachments';
import { Chat } from './chat';
import { CHAT_VIEW_ID, ChatWebview } from './chatWebview';
import { Composer } from './composer';
import { Diffs } from './diffs';
import { openFile } from './files';
import { pickFolder, pickMode, pickModel } from './pickers';

/** Puts the chat together, and routes what its page asks for. */
export function registerChat(app: App): Chat {
  const chat = new Chat(app);
  const links = new EditorLinks(app);
  const composer = new Composer(app, chat, links);
  const webview = new ChatWebview(app, chat, composer);
  const attachments = new Attachments(app, chat, composer);
  const diffs = new Diffs(app, chat);
  chat.on('target', () => chat.folder && chat.threadId && void links.ensure(chat.folder));

  const handle = async (message: FromPage): Promise<unknown> => {
    const threadId = chat.threadId ?? '';
    switch (message.type) {
      case 'draft':
        return composer.setText(message.text);
      case 'send':
        return composer.send(message.text).finally(() => webview.post({ type: 'sendSettled' }));
      case 'stop':
        return chat.interrupt();
      case 'loadOlder':
        return chat.loadOlder();
      case 'startQueue':
        return chat.conversations.client.request('turn/queue/start', { threadId });
      case 'removeQueued':
        return chat.conversations.client.request('turn/queue/remove', { threadId, queuedInputId: message.id });
      case 'decide':
        return chat.conversations.requests.answer(message.key, { decision: message.decision });
      case 'answer':
        return chat.conversations.requests.answer(message.key, { answers: message.answers });
      case 'pick':
        await { agent: chooseAgent, model: pickModel, mode: pickMode, folder: pickFolder }[message.picker](app, chat);
        return webview.post({ type: 'focus' });
      case 'pickFile':
        if ((await attachments.pickFile()) && message.mention) webview.post({ type: 'mentioned' });
        return webview.focus();
      case 'pasteImage':
        return attachments.addImageData(message.name, message.url);
      case 'removeAttachment':
        return composer.detach(message.id);
      case 'copy':
        return vscode.env.clipboard.writeText(message.text);
      case 'openText':
        return diffs.showText(message.text);
      case 'openFile':
        return openFile(chat, message.path);
      case 'showProposal':
        return diffs.showProposal(message.key, message.path);
      case 'showEdits':
        return diffs.showEdits(message.turnId, message.path);
      case 'command':
        return (
          chatCommands.includes(message.command) &&
          vscode.commands.executeCommand(commandId(message.command), { path: chat.folder?.root, threadId })
        );
    }
  };
  webview.onMessage = message => {
    if (chat.error && message.type !== 'draft') chat.clearError();
    handle(message).catch((error: unknown) => chat.fail(error));
  };

  app.context.subscriptions.push(
    links,
    vscode.window.registerWebviewViewProvider(CHAT_VIEW_ID, webview, {
      webviewOptions: { retainContextWhenHidden: true },
    }),
  );
  registerCommands(app, {
    stopTurn: () => chat.interrupt(),
    chooseAgent: () => chooseAgent(app, chat),
    openAgentsFile: () => openAgentsFile(app),
  });
  return chat;
}
