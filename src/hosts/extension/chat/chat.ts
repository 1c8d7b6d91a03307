import { EventEmitter } from 'node:events';
import type { Conversations } from '../../../client/threads/conversations';
import type { ThreadLease } from '../../../client/threads/workspaceThreads';
import { isRpcError } from '../../../protocol/rpcErrors';
import type { ThreadFact } from '../../../protocol/threadFacts';
import type { Provider, ProviderList, ThreadConfig } from '../../../protocol/threads';
import { type Transcript } from '../../../state/transcript';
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
  private lease?: ThreadLease;
  catalog?: ProviderList;
  /** Why the last action failed. */
  error?: string;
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
    folders.on('notification', (folder, { method, params }) => {
      if (folder !== this.folder) return;
      if (method === 'config/changed') void this.refreshCatalog();
      if (method === 'thread/deleted' && params.threadId === this.threadId) void this.open(folder, undefined);
    });
  }

  get transcript(): Transcript | undefined {
    return this.lease?.thread.transcript;
  }

  get loadError(): string | undefined {
    const error = this.lease?.thread.loadError;
    return error ? errorText(error) : undefined;
  }

  async loadOlder(): Promise<void> {
    await this.lease?.thread.loadOlder();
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
    if (folder !== this.folder) this.catalog = undefined;
    this.lease?.release();
    this.lease = threadId ? folder?.threads.open(threadId) : undefined;
    this.lease?.thread.on('fact', fact => this.emit('fact', fact)).on('change', () => this.emit('change'));
    Object.assign(this, { folder, threadId, error: undefined, newMode: undefined });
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
    if (threadId) await this.lease?.thread.configure(change);
    else this.newMode = mode ?? undefined;
    this.emit('change');
  }

  async interrupt(): Promise<void> {
    await this.lease?.thread.interrupt();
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
    const { folder, lease } = this;
    this.following = folder?.threads.conversations;
    void this.refreshCatalog();
    await lease?.thread.loaded;
    if (lease === this.lease && isRpcError(lease?.thread.loadError, 'ThreadNotFound'))
      await this.open(folder, undefined);
  }
}
