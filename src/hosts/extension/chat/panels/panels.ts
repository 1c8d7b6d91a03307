import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import * as vscode from 'vscode';
import type { ChatAddress } from '../../../../state/chatMessages';
import type { Folder } from '../../folder';
import type { Chat, ChatServices } from '../chat';
import type { PageHandler } from './chatPage';
import type { Panel } from './panel';
import { CHAT_VIEW_ID, Sidebar } from './sidebar';
import { Tab, TAB_TYPE } from './tab';

const { t } = vscode.l10n;
const keptAlive = { retainContextWhenHidden: true };

/** The window's chats. A thread is in one of them at most, so that it has one draft. */
export class Panels extends EventEmitter<{ change: []; used: [] }> {
  readonly sidebar: Sidebar;
  /** The one that the user was in last. */
  active: Panel;
  private readonly tabs = new Set<Tab>();

  constructor(
    readonly services: ChatServices,
    private readonly handleAction: PageHandler,
  ) {
    super();
    this.active = this.sidebar = new Sidebar(services, this.handle);
    this.watch(this.sidebar);
    services.app.context.subscriptions.push(
      this.sidebar,
      vscode.window.registerWebviewViewProvider(CHAT_VIEW_ID, this.sidebar, { webviewOptions: keptAlive }),
      vscode.window.registerWebviewPanelSerializer(TAB_TYPE, {
        deserializeWebviewPanel: (panel, place: ChatAddress | undefined) =>
          Promise.resolve(this.restoreTab(panel, place)),
      }),
    );
  }

  get all(): Panel[] {
    return [this.sidebar, ...this.tabs];
  }

  /** What a command from the palette is about. */
  get activeThread(): { path: string; threadId: string } | undefined {
    const { root, threadId } = this.active.chat.place;
    return root && threadId ? { path: root, threadId } : undefined;
  }

  of(chat: Chat): Panel {
    return this.all.find(panel => panel.chat === chat) ?? this.sidebar;
  }

  showing(folder: Folder, threadId: string | undefined): Panel | undefined {
    return threadId ? this.all.find(({ chat }) => chat.isOpen(folder, threadId)) : undefined;
  }

  isInView(folder: Folder, threadId: string): boolean {
    return this.showing(folder, threadId)?.visible ?? false;
  }

  /** A chat of this folder is on show, which has a line for each of its threads that needs the user. */
  showsNewsOf(folder: Folder): boolean {
    return this.all.some(({ chat, visible }) => visible && chat.folder === folder);
  }

  /** Shows the thread where it is open, or else in `panel`. Without an id it is a new thread. */
  async reveal(folder: Folder, threadId: string | undefined, panel: Panel = this.sidebar): Promise<Chat> {
    const shown = this.showing(folder, threadId) ?? panel;
    if (!shown.chat.isOpen(folder, threadId)) shown.chat.open(folder, threadId);
    else if (shown.chat.thread?.loadError) void shown.chat.thread.reload();
    this.activate(shown);
    await shown.focus();
    return shown.chat;
  }

  /** The active chat, shown and ready. */
  async focus(): Promise<Chat> {
    const { active } = this;
    await active.focus();
    return active.chat;
  }

  /** With `takesDraft`, a new thread is the one that has been begun in the side bar. */
  async openInTab(folder: Folder, threadId: string | undefined, { takesDraft = false } = {}): Promise<void> {
    const shown = this.showing(folder, threadId);
    if (shown && shown !== this.sidebar) return shown.focus();
    const panel = vscode.window.createWebviewPanel(TAB_TYPE, t('New Thread'), vscode.ViewColumn.Active, {
      ...keptAlive,
      enableFindWidget: true,
    });
    const place = { root: folder.root, threadId, tabId: randomUUID() };
    const { chat } = this.sidebar;
    if (takesDraft && !threadId && chat.isOpen(folder, undefined) && chat.draft.outgoing.length === 0) {
      this.services.drafts.move(chat.draft, place);
      chat.open(folder, undefined);
    }
    this.services.memory.setLatestTab(place);
    const tab = this.addTab(panel, folder, place);
    this.activate(tab);
    await tab.focus();
  }

  private restoreTab(panel: vscode.WebviewPanel, stored: ChatAddress | undefined): void {
    // A page stores its place once it has loaded, and a reload can come sooner.
    const { latestTab } = this.services.memory;
    const place = stored ?? (this.all.some(({ chat }) => chat.tabId === latestTab?.tabId) ? undefined : latestTab);
    const folder = this.services.app.folders.at(place?.root);
    // VS Code restores a tab only once it is shown, and by then its thread may have another.
    const shown = folder && this.showing(folder, place?.threadId);
    if (folder && place && (!shown || shown === this.sidebar)) return void this.addTab(panel, folder, place);
    panel.dispose();
    void shown?.focus();
  }

  private addTab(panel: vscode.WebviewPanel, folder: Folder, { threadId, tabId }: ChatAddress): Tab {
    const tab = new Tab(this.services, panel, this.handle, tabId);
    tab.chat.open(folder, threadId);
    if (threadId && this.sidebar.chat.isOpen(folder, threadId)) this.sidebar.chat.open(folder, undefined);
    this.tabs.add(tab);
    this.watch(tab);
    panel.onDidChangeViewState(() => panel.active && this.activate(tab));
    panel.onDidDispose(() => {
      this.tabs.delete(tab);
      this.activate(this.active === tab ? this.sidebar : this.active);
      this.rescueDraft(tab, folder);
    });
    return tab;
  }

  /** No tab can come back to a closed one's new thread, so its draft joins that of the side bar. */
  private rescueDraft({ chat: { tabId } }: Tab, { root }: Folder): void {
    const { drafts } = this.services;
    const { text, attachments, outgoing } = drafts.get({ root, tabId });
    if (outgoing.length > 0) return;
    if (text || attachments.length > 0)
      drafts.get({ root }).putBack([{ type: 'text', text }, ...attachments.map(({ part }) => part)]);
    drafts.remove({ root, tabId });
  }

  private watch({ chat }: Panel): void {
    chat.on('target', () => this.emit('change')).on('change', () => this.emit('change'));
  }

  private activate(panel: Panel): void {
    this.active = panel;
    this.emit('change');
  }

  private readonly handle: PageHandler = (chat, message) => {
    if (message.type !== 'ready') this.emit('used');
    if (message.type === 'focused') this.activate(this.of(chat));
    else this.handleAction(chat, message);
  };
}
