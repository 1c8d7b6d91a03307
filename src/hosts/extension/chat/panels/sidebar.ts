import * as vscode from 'vscode';
import type { ChatAddress } from '../../../../state/chatMessages';
import { deferred } from '../../../../system/async';
import { Chat, type ChatServices } from '../chat';
import { ChatPage, type PageHandler } from './chatPage';
import type { Panel } from './panel';

export const CHAT_VIEW_ID = 'dotcraft.chat';

/** The chat view. Until it is first needed it opens no thread, and so costs nothing. */
export class Sidebar implements Panel, vscode.WebviewViewProvider, vscode.Disposable {
  readonly chat: Chat;
  private view?: vscode.WebviewView;
  private page = deferred<ChatPage>();

  constructor(
    services: ChatServices,
    private readonly handle: PageHandler,
  ) {
    this.chat = new Chat(services);
    this.chat.on('target', () => services.memory.setPlace(this.chat.place));
    services.app.folders.on('folders', () => this.view && this.start());
  }

  get visible(): boolean {
    return this.view?.visible ?? false;
  }

  /** Goes back to where it was, unless it is somewhere already. */
  start({ root, threadId }: ChatAddress = this.chat.services.memory.place): void {
    const { folders } = this.chat.services.app;
    const folder = folders.at(root);
    if (!this.chat.folder && folders.active) this.chat.open(folder ?? folders.active, folder && threadId);
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    const page = new ChatPage(this.chat, view.webview, (chat, message) => {
      this.handle(chat, message);
      if (message.type !== 'ready') return;
      this.view = view;
      this.start(message.memory);
    });
    this.page.resolve(page);
    view.onDidChangeVisibility(() => {
      if (view.visible) this.chat.catalog?.refresh('providers');
      this.chat.changed();
    });
    view.onDidDispose(() => {
      page.dispose();
      this.view = undefined;
      this.page = deferred();
    });
  }

  async focus(): Promise<void> {
    await vscode.commands.executeCommand(`${CHAT_VIEW_ID}.focus`);
    await (await this.page.promise).whenLoaded();
    this.start();
    this.chat.emit('message', { type: 'focus' });
  }

  dispose(): void {
    this.chat.dispose();
  }
}
