import { EventEmitter } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import { l10n } from 'vscode';
import type { AgentCatalog } from '../../../client/threads/agentCatalog';
import type { OpenThread } from '../../../client/threads/openThread';
import { isRpcError } from '../../../protocol/rpcErrors';
import type { ServerNotification } from '../../../protocol/serverMessages';
import type { ThreadFact } from '../../../protocol/threadFacts';
import type { Banner, NewProblems, ChatAddress, ToPage } from '../../../state/chatMessages';
import type { Transcript } from '../../../state/transcript';
import { errorMessage } from '../../../system/errors';
import type { App } from '../app';
import type { EditorLinks } from '../editorLink/editorLinks';
import { errorText } from '../errorText';
import type { Folder } from '../folder';
import { AgentChoice } from './agents/agentChoice';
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
  // `open` replaces these four together.
  folder?: Folder;
  /** Undefined for a new thread, which is created by its first message. */
  thread?: OpenThread;
  draft = new Draft();
  agent: AgentChoice;
  /** The outcome of the last action, where it has one to show. */
  note?: Pick<Banner, 'tone' | 'text'>;
  problems?: NewProblems;
  /** Stops listening to the present thread and draft, and releases the thread. */
  private leave?: () => void;

  constructor(
    readonly services: ChatServices,
    readonly tabId?: string,
  ) {
    super();
    this.agent = new AgentChoice(services.memory, this.changed, this.draft);
    const { folders } = services.app;
    folders.on('folders', this.onFolders).on('state', this.changed).on('threads', this.changed);
    folders.on('notification', this.onNotification);
  }

  get threadId(): string | undefined {
    return this.thread?.id;
  }

  /** What the user has chosen for the worktree that a new thread is to get. */
  get newWorktree(): { branchName?: string; baseRef?: string } | undefined {
    return this.draft.choices?.worktree;
  }

  get transcript(): Transcript | undefined {
    return this.thread?.transcript;
  }

  /** For an action that needs a folder. */
  get ownFolder(): Folder {
    if (!this.folder) throw new Error(l10n.t('Open a folder first.'));
    return this.folder;
  }

  get place(): ChatAddress {
    return { root: this.folder?.root, threadId: this.threadId, tabId: this.tabId };
  }

  /** The folder in which the agent works. */
  get checkout(): string {
    const ownCheckout = this.folder?.remoteAddress ? undefined : this.transcript?.thread.effectiveWorkspacePath;
    return ownCheckout ?? this.folder?.root ?? '';
  }

  get isBundled(): boolean {
    return !!this.folder?.isBundled;
  }

  get catalog(): AgentCatalog | undefined {
    return this.folder?.threads.conversations?.catalog;
  }

  isOpen(folder: Folder, threadId: string | undefined): boolean {
    return this.folder === folder && this.threadId === threadId;
  }

  open(folder: Folder | undefined, threadId: string | undefined): void {
    const lease = threadId ? folder?.threads.open(threadId) : undefined;
    const previous = this.draft;
    this.leave?.();
    // A mode that asks less must not lie in wait for some later thread.
    if (previous.choices && previous.isEmpty && previous === this.services.drafts.get(this.place))
      previous.choose(undefined);
    Object.assign(this, { folder, thread: lease?.thread, note: undefined, problems: undefined });
    this.draft = this.services.drafts.get(this.place);
    this.agent = new AgentChoice(this.services.memory, this.changed, this.draft, folder, this.thread);
    this.listen(lease?.release);
    this.catalog?.refresh('providers', 'defaults', 'permissions', 'check', 'sandbox');
    if (folder && lease) void this.services.links.ensure(folder);
    if (this.transcript) this.onLoaded();
    this.emit('target');
    if (this.draft !== previous) this.emit('message', { type: 'draft', text: this.draft.text });
  }

  planWorktree(choices: Chat['newWorktree']): void {
    this.draft.choose({ worktree: choices });
  }

  setProblems(problems: NewProblems | undefined): void {
    if (isDeepStrictEqual(problems, this.problems)) return;
    this.problems = problems;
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
    this.leave?.();
    const { folders } = this.services.app;
    folders.off('folders', this.onFolders).off('state', this.changed).off('threads', this.changed);
    folders.off('notification', this.onNotification);
    this.removeAllListeners();
  }

  readonly changed = (): void => void this.emit('change');

  private listen(release?: () => void): void {
    const { thread, draft } = this;
    const onReturned = (text: string): void => void this.emit('message', { type: 'returned', text });
    const onArrived = (text: string): void => void this.emit('message', { type: 'arrived', text });
    const onRecorded = (): void => {
      this.emit('message', { type: 'changes', changes: thread?.changes?.value });
      this.changed();
    };
    thread?.on('fact', this.onFact).on('change', this.onThreadChange);
    thread?.changes?.on('change', onRecorded);
    thread?.worktree?.on('change', this.changed);
    draft.on('change', this.changed).on('returned', onReturned).on('arrived', onArrived);
    this.leave = () => {
      thread?.off('fact', this.onFact).off('change', this.onThreadChange);
      thread?.changes?.off('change', onRecorded);
      thread?.worktree?.off('change', this.changed);
      draft.off('change', this.changed).off('returned', onReturned).off('arrived', onArrived);
      release?.();
    };
  }

  private onLoaded(): void {
    if (!this.thread || !this.folder?.connection.client) return;
    // What went wrong on an earlier connection no longer holds.
    this.note = undefined;
    settleUnconfirmed(this.draft, this.thread).catch(this.logError);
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
  };
}
