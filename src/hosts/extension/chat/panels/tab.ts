import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { shorten } from '../../../../state/toastRules';
import { isTurnOver } from '../../../../state/transcript';
import { attentionWord, threadName } from '../../threads/threadText';
import { asText } from '../../toasts';
import { Chat, type ChatServices } from '../chat';
import { ChatPage, type PageHandler } from './chatPage';
import type { Panel } from './panel';

const { t } = vscode.l10n;
const NAME_LENGTH = 28;

export const TAB_TYPE = 'dotcraft.thread';

/** A chat in an editor tab. Closing the tab lets go of everything that it holds. */
export class Tab implements Panel {
  readonly chat: Chat;
  private readonly page: ChatPage;
  /** A turn has ended while the tab was hidden. It stands in where the runtime keeps no unread state. */
  private isUnread = false;

  constructor(
    services: ChatServices,
    readonly panel: vscode.WebviewPanel,
    handle: PageHandler,
    tabId: string = randomUUID(),
  ) {
    this.chat = new Chat(services, tabId);
    this.page = new ChatPage(this.chat, panel.webview, handle);
    const icon = (theme: string): vscode.Uri =>
      vscode.Uri.joinPath(services.app.context.extensionUri, 'media', `tab-${theme}.svg`);
    panel.iconPath = { light: icon('light'), dark: icon('dark') };
    this.chat
      .on('target', () => this.retitle())
      .on('change', () => this.retitle())
      .on('fact', fact => (this.isUnread ||= fact.type === 'turn' && isTurnOver(fact.turn.status) && !panel.visible))
      .on('gone', () => void panel.dispose());
    panel.onDidChangeViewState(() => {
      this.isUnread &&= !panel.visible;
      this.chat.changed();
    });
    panel.onDidDispose(() => {
      this.page.dispose();
      this.chat.dispose();
    });
  }

  get visible(): boolean {
    return this.panel.visible;
  }

  async focus(): Promise<void> {
    this.panel.reveal();
    await this.page.whenLoaded();
    this.chat.emit('message', { type: 'focus' });
  }

  private retitle(): void {
    const { folder, threadId, transcript } = this.chat;
    const thread = folder?.threads.list.get(threadId ?? '') ?? transcript?.thread;
    // A restored tab keeps its title until its thread is known.
    if (threadId && !thread) return;
    const name = thread ? asText(shorten(threadName(thread), NAME_LENGTH)) : t('New Thread');
    const state = (thread && attentionWord(thread)) ?? (this.isUnread && !thread?.readState ? t('Ready') : undefined);
    const title = state ? `${state} · ${name}` : name;
    if (this.panel.title !== title) this.panel.title = title;
  }
}
