import { EventEmitter } from 'node:events';
import { l10n } from 'vscode';
import type { AgentCatalog } from '../../../client/threads/agentCatalog';
import { followChanges } from '../../../client/threads/changesFeed';
import type { OpenThread } from '../../../client/threads/openThread';
import type { ThreadLease } from '../../../client/threads/workspaceThreads';
import type { ServerCapabilities } from '../../../protocol/clientRequests';
import { isRpcError } from '../../../protocol/rpcErrors';
import type { ServerNotification } from '../../../protocol/serverMessages';
import type { ThreadFact } from '../../../protocol/threadFacts';
import type { ModelList, Provider, ThreadConfig } from '../../../protocol/threads';
import type { Banner, ChatView, Place, RecordedChanges, ToPage } from '../../../state/chatMessages';
import type { Transcript } from '../../../state/transcript';
import { errorMessage } from '../../../system/errors';
import type { App } from '../app';
import type { EditorLinks } from '../editorLink/editorLinks';
import { errorText } from '../errorText';
import type { Folder } from '../folder';
import type { ChatMemory } from './chatMemory';
import { Draft } from './drafts/draft';
import type { Drafts } from './drafts/drafts';
import { settleUnconfirmed } from './drafts/outbox';

/** What the chats of a window share. */
export interface ChatServices {
  app: App;
  drafts: Drafts;
  memory: ChatMemory;
  links: EditorLinks;
}

interface Events {
  /** Another thread, or a new one, is in the chat. */
  target: [];
  fact: [ThreadFact];
  /** Something around the transcript has changed. */
  change: [];
  /** Its thread or its folder is no more, and it has moved on to a new thread. */
  gone: [];
  /** For its page, if it has one. */
  message: [ToPage];
}

/** What one panel shows: a thread or a new one, with its draft. It holds the thread open until it is disposed of. */
export class Chat extends EventEmitter<Events> {
  folder?: Folder;
  draft: Draft;
  changes?: RecordedChanges;
  snapshotProgress: ChatView['snapshotProgress'];
  /** The outcome of the last action, where it has one to show. */
  note?: Pick<Banner, 'tone' | 'text'>;
  /** The agent or the sign-in method that is being set up. */
  settingUp?: string;
  private lease?: ThreadLease;
  /** What the user has picked for a new thread, beyond its agent and model. */
  private newConfig: ThreadConfig = {};
  private stopChanges?: () => void;
  /** Aborting it ends what the chat listens to for its present thread. */
  private visit = new AbortController();

  constructor(
    readonly services: ChatServices,
    readonly tabId?: string,
  ) {
    super();
    this.draft = new Draft({ text: '', attachments: [] });
    const { folders } = services.app;
    folders.on('folders', this.onFolders).on('state', this.changed).on('threads', this.changed);
    folders.on('notification', this.onNotification);
  }

  /** Undefined for a new thread, which is created by its first message. */
  get thread(): OpenThread | undefined {
    return this.lease?.thread;
  }

  get threadId(): string | undefined {
    return this.thread?.id;
  }

  get transcript(): Transcript | undefined {
    return this.thread?.transcript;
  }

  /** For an action that needs a folder. */
  get ownFolder(): Folder {
    if (!this.folder) throw new Error(l10n.t('Open a folder first.'));
    return this.folder;
  }

  get place(): Place {
    return { root: this.folder?.root, threadId: this.threadId, tabId: this.tabId };
  }

  /** The folder in which the agent works. */
  get checkout(): string {
    const ownCheckout = this.folder?.remoteAddress ? undefined : this.transcript?.thread.effectiveWorkspacePath;
    return ownCheckout ?? this.folder?.root ?? '';
  }

  get capabilities(): ServerCapabilities {
    return this.folder?.threads.conversations?.client.server.capabilities ?? {};
  }

  get catalog(): AgentCatalog | undefined {
    return this.folder?.threads.conversations?.catalog;
  }

  get provider(): Provider | undefined {
    const { providerId } = this.agentConfig;
    const providers = this.catalog?.providers?.providers;
    return providers?.find(({ id, isDefault }) => (providerId ? id === providerId : isDefault));
  }

  get providerId(): string | undefined {
    return this.provider?.id ?? this.agentConfig.providerId ?? undefined;
  }

  get models(): ModelList | undefined {
    return this.provider || !this.capabilities.acpAgents ? this.catalog?.models(this.providerId) : undefined;
  }

  get config(): ThreadConfig {
    if (this.thread) return this.agentConfig;
    // The folder's mode may be one that only another agent has.
    const usual = this.catalog?.defaults?.mode;
    const isOffered = this.models?.modes?.some(({ id }) => id === usual) ?? true;
    return { ...this.agentConfig, ...(usual && { mode: isOffered ? usual : 'agent' }), ...this.newConfig };
  }

  isOpen(folder: Folder, threadId: string | undefined): boolean {
    return this.folder === folder && this.threadId === threadId;
  }

  open(folder: Folder | undefined, threadId: string | undefined): void {
    const lease = threadId ? folder?.threads.open(threadId) : undefined;
    const previous = this.draft;
    this.leave();
    Object.assign(this, { folder, lease, note: undefined, newConfig: {} });
    this.draft = this.services.drafts.get(this.place);
    this.listen();
    this.catalog?.refresh('providers', 'defaults', 'permissions');
    if (folder && lease) void this.services.links.ensure(folder);
    if (this.transcript) this.onLoaded();
    this.emit('target');
    if (this.draft !== previous) this.emit('message', { type: 'draft', text: this.draft.text });
  }

  async configure(change: ThreadConfig): Promise<void> {
    const { folder, thread } = this;
    if (!folder) return;
    const { providerId, model, ...others } = { ...this.config, ...change };
    // A mode that asks less is not remembered here: the user sets the folder's own.
    if ('providerId' in change || 'model' in change) this.services.memory.setConfig(folder, { providerId, model });
    if (thread) await thread.configure(change);
    else this.newConfig = others;
    this.changed();
  }

  setNote(note: Chat['note']): void {
    this.note = note;
    this.changed();
  }

  /** Shows a failure in the chat, where the user is looking. */
  fail(error: unknown): void {
    this.logError(error);
    this.setNote({ tone: 'error', text: errorText(error) });
  }

  dispose(): void {
    this.leave();
    const { folders } = this.services.app;
    folders.off('folders', this.onFolders).off('state', this.changed).off('threads', this.changed);
    folders.off('notification', this.onNotification);
    this.removeAllListeners();
  }

  readonly changed = (): void => void this.emit('change');

  /** A new thread gets the agent and model that were picked last, here or else by any client of the folder. */
  private get agentConfig(): ThreadConfig {
    if (this.thread) return this.transcript?.thread.configuration ?? {};
    const { providerId, model } =
      (this.folder && this.services.memory.configFor(this.folder)) ?? this.catalog?.defaults ?? {};
    return { ...(providerId && { providerId }), ...(model && { model }) };
  }

  private listen(): void {
    const { thread, draft } = this;
    const onReturned = (text: string): void => void this.emit('message', { type: 'returned', text });
    const onArrived = (text: string): void => void this.emit('message', { type: 'arrived', text });
    thread?.on('fact', this.onFact).on('change', this.onThreadChange);
    draft.on('change', this.changed).on('returned', onReturned).on('arrived', onArrived);
    this.visit = new AbortController();
    this.visit.signal.addEventListener('abort', () => {
      thread?.off('fact', this.onFact).off('change', this.onThreadChange);
      draft.off('change', this.changed).off('returned', onReturned).off('arrived', onArrived);
    });
  }

  private leave(): void {
    this.visit.abort();
    this.stopChanges?.();
    this.lease?.release();
    this.lease = this.changes = this.snapshotProgress = undefined;
  }

  private onLoaded(): void {
    const { thread, draft } = this;
    const client = this.folder?.connection.client;
    if (!thread || !client) return;
    // What went wrong on an earlier connection no longer holds.
    this.note = this.snapshotProgress = undefined;
    settleUnconfirmed(draft, thread).catch(this.logError);
    this.stopChanges?.();
    const onChanges = (changes: RecordedChanges): void =>
      void this.emit('message', { type: 'changes', changes: (this.changes = changes) });
    if (this.capabilities.turnChanges) this.stopChanges = followChanges(client, thread.id, onChanges, this.logError);
  }

  private moveOn(folder: Folder | undefined): void {
    this.open(folder, undefined);
    this.emit('gone');
  }

  private readonly logError = (error: unknown): void => this.services.app.log.error(errorMessage(error));

  private readonly onFact = (fact: ThreadFact): void => {
    if (fact.type === 'snapshot') this.onLoaded();
    this.emit('fact', fact);
    if (fact.type === 'turn') this.changed();
  };

  private readonly onThreadChange = (): void => {
    if (isRpcError(this.thread?.loadError, 'ThreadNotFound')) this.moveOn(this.folder);
    else this.changed();
  };

  private readonly onFolders = (): void => {
    const { all, active } = this.services.app.folders;
    if (this.folder && !all.includes(this.folder)) this.moveOn(active);
    else this.changed();
  };

  private readonly onNotification = (folder: Folder, { method, params }: ServerNotification): void => {
    if (method === 'thread/deleted' && this.isOpen(folder, params.threadId)) this.moveOn(folder);
    if (method !== 'changes/progress' || !this.isOpen(folder, params.threadId)) return;
    this.snapshotProgress = params.done < params.total ? params : undefined;
    this.changed();
  };
}
