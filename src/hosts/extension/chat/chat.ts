import { EventEmitter } from 'node:events';
import type { Conversations } from '../../../client/conversations';
import { isRpcError } from '../../../protocol/rpcErrors';
import type { ThreadFact } from '../../../protocol/threadFacts';
import type { Provider, ProviderList, ThreadConfig } from '../../../protocol/threads';
import { reduceTranscript, runningTurnId, type Transcript } from '../../../state/transcript';
import { errorMessage } from '../../../system/errors';
import type { App } from '../app';
import { errorText } from '../errorText';
import type { Folder } from '../folder';
import { explainState } from '../runtime/stateText';

const STORAGE_KEY = 'chat';

interface Stored {
  version: 1;
  root?: string;
  threadId?: string;
  /** By folder and runtime: the agent and model that its next new thread gets. */
  configs: Record<string, ThreadConfig>;
}

interface Events {
  /** Another thread, or a new one, is in the chat. */
  target: [];
  fact: [ThreadFact];
  /** Something around the transcript has changed. */
  change: [];
}

/** Which thread the chat has open, and that thread's transcript across connections. */
export class Chat extends EventEmitter<Events> {
  folder?: Folder;
  /** Undefined for a new thread, which is created by its first message. */
  threadId?: string;
  transcript?: Transcript;
  catalog?: ProviderList;
  /** Why the last action failed. */
  error?: string;
  /** Why the thread could not be loaded or followed. It stays until the thread is opened again. */
  loadError?: string;
  /** Supplied by the view. */
  surface = { visible: (): boolean => false, focus: (): Promise<void> => Promise.resolve() };
  private stored: Stored;
  private newMode?: string;
  private following?: Conversations;
  private started = false;

  constructor(private readonly app: App) {
    super();
    const { folders } = app;
    this.stored = app.context.workspaceState.get(STORAGE_KEY) ?? { version: 1, configs: {} };
    folders.on('folders', () => this.started && this.keepValidFolder());
    folders.on('state', folder => folder === this.folder && this.onState());
    folders.on('threads', () => this.emit('change'));
    folders.on('outOfStep', (folder, threadId) => this.isOpen(folder, threadId) && void this.follow());
    folders.on('fact', (folder, threadId, fact) => this.isOpen(folder, threadId) && this.apply(fact));
    folders.on('notification', (folder, { method, params }) => {
      if (folder !== this.folder) return;
      if (method === 'config/changed') void this.refreshCatalog();
      if (method === 'thread/deleted' && params.threadId === this.threadId) void this.open(folder, undefined);
    });
  }

  get config(): ThreadConfig {
    if (this.threadId) return this.transcript?.thread.configuration ?? {};
    return { ...this.stored.configs[this.configKey], ...(this.newMode && { mode: this.newMode }) };
  }

  get provider(): Provider | undefined {
    const { providerId } = this.config;
    return this.catalog?.providers?.find(({ id, isDefault }) => (providerId ? id === providerId : isDefault));
  }

  /** One runtime's agents and models mean nothing to another. */
  private get configKey(): string {
    return [this.folder?.root, this.folder?.remoteAddress, this.following?.client.server.serverInfo.name].join('\n');
  }

  get conversations(): Conversations {
    const conversations = this.folder?.threads.conversations;
    if (!conversations) throw new Error(this.folder ? explainState(this.folder.name, this.folder.state) : '');
    return conversations;
  }

  isOpen(folder: Folder, threadId: string): boolean {
    return this.folder === folder && this.threadId === threadId;
  }

  isInView(folder: Folder, threadId: string): boolean {
    return this.isOpen(folder, threadId) && this.surface.visible();
  }

  /** Reopens the last thread. Until the chat is first needed, it costs nothing. */
  start(): void {
    if (this.started) return;
    const folder = this.app.folders.at(this.stored.root);
    void this.open(folder ?? this.app.folders.active, folder && this.stored.threadId);
  }

  async reveal(folder: Folder, threadId: string | undefined): Promise<void> {
    if (this.folder !== folder || this.threadId !== threadId || this.loadError) void this.open(folder, threadId);
    await this.surface.focus();
  }

  /** Resolves when the thread's snapshot has been applied. */
  open(folder: Folder | undefined, threadId: string | undefined): Promise<void> {
    this.started = true;
    if (folder !== this.folder) {
      this.following?.show(undefined).catch(() => {});
      this.catalog = undefined;
    }
    Object.assign(this, { folder, threadId, transcript: undefined, error: undefined, newMode: undefined });
    this.store({ root: folder?.root, threadId });
    this.emit('target');
    return this.follow();
  }

  async configure(change: ThreadConfig): Promise<void> {
    const { folder, threadId } = this;
    if (!folder) return;
    const { mode, providerId, model } = { ...this.config, ...change };
    // A mode that asks less must be chosen anew for each thread.
    if (!('mode' in change) || 'providerId' in change)
      this.store({ configs: { ...this.stored.configs, [this.configKey]: { providerId, model } } });
    if (threadId) {
      const { configuration, status } = await this.conversations.configure(threadId, change);
      if (this.isOpen(folder, threadId))
        this.apply({
          type: 'notification',
          notification: { method: 'thread/updated', params: { thread: { id: threadId, status, configuration } } },
        });
    } else this.newMode = mode ?? undefined;
    this.emit('change');
  }

  async interrupt(): Promise<void> {
    const turnId = this.transcript && runningTurnId(this.transcript);
    if (!this.threadId || !turnId) return;
    await this.conversations.client
      .request('turn/interrupt', { threadId: this.threadId, turnId })
      .catch((error: unknown) => {
        if (!isRpcError(error, 'TurnNotRunning')) throw error;
      });
  }

  async refreshCatalog(): Promise<void> {
    const { following } = this;
    if (!following) return;
    const catalog = following.client.server.capabilities.acpAgents
      ? await following.client.request('provider/list', {}).catch(() => this.catalog)
      : undefined;
    if (following === this.following) this.catalog = catalog;
    this.emit('change');
  }

  clearError(): void {
    this.error = undefined;
    this.emit('change');
  }

  /** Shows a failure in the chat, where the user is looking. */
  fail(error: unknown): void {
    this.app.log.error(errorMessage(error));
    this.error = errorText(error);
    this.emit('change');
  }

  private store(change: Partial<Stored>): void {
    this.stored = { ...this.stored, ...change };
    void this.app.context.workspaceState.update(STORAGE_KEY, this.stored);
  }

  private apply(fact: ThreadFact): void {
    const before = this.transcript;
    this.transcript = reduceTranscript(before, fact);
    this.emit('fact', fact);
    if (this.transcript?.thread !== before?.thread) this.emit('change');
  }

  private keepValidFolder(): void {
    const { all, active } = this.app.folders;
    if (this.folder ? !all.includes(this.folder) : active) void this.open(active, undefined);
    else this.emit('change');
  }

  private onState(): void {
    if (this.folder?.threads.conversations !== this.following) {
      this.error = undefined;
      void this.follow();
    }
    this.emit('change');
  }

  private async follow(): Promise<void> {
    const { folder, threadId } = this;
    const conversations = (this.following = folder?.threads.conversations);
    this.loadError = undefined;
    void this.refreshCatalog();
    try {
      await conversations?.show(threadId);
    } catch (error) {
      if (this.threadId !== threadId || conversations?.client.closed) return;
      if (isRpcError(error, 'ThreadNotFound')) await this.open(folder, undefined);
      else this.loadError = errorText(error);
      this.emit('change');
    }
  }
}
