import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import * as vscode from 'vscode';
import { hasArrived, sendMessage, type Outgoing } from '../../../client/threads/sendMessage';
import { OutcomeUnknownError } from '../../../protocol/rpcErrors';
import { withoutSent } from '../../../state/chatMessages';
import { isBusy } from '../../../state/threadList';
import type { App } from '../app';
import type { EditorLinks } from '../editorLink/editorLinks';
import type { Folder } from '../folder';
import { asText, commandAction, toast } from '../toasts';
import type { Chat } from './chat';
import { Drafts, type Attachment, type Draft } from './drafts';

const { t } = vscode.l10n;

type Attempt = NonNullable<Draft['unconfirmed']>;

const draftKey = (folder: Folder | undefined, threadId = ''): string => `${folder?.root}\n${threadId}`;

/** The open thread's draft, and sending it. A draft leaves only when the server has its message. */
export class Composer extends EventEmitter<{ change: []; sent: [text: string] }> {
  sending = false;
  /** True while the chat moves from a new thread to the thread that its first message has created. */
  isCreatingThread = false;
  private readonly drafts: Drafts;
  private hinted = false;

  constructor(
    private readonly app: App,
    private readonly chat: Chat,
    private readonly links: EditorLinks,
  ) {
    super();
    this.drafts = new Drafts(app.context.workspaceState);
    app.context.subscriptions.push(this.drafts);
    app.folders.on(
      'notification',
      (folder, { method, params }) =>
        method === 'thread/deleted' && this.drafts.remove(draftKey(folder, params.threadId)),
    );
    chat.on('fact', fact => fact.type === 'snapshot' && !this.sending && void this.settleUnconfirmed().catch(() => {}));
  }

  get draft(): Draft {
    return this.drafts.get(this.key);
  }

  private get key(): string {
    return draftKey(this.chat.folder, this.chat.threadId);
  }

  setText(text: string): void {
    this.drafts.update(this.key, { text });
  }

  attach(attachment: Omit<Attachment, 'id'>): void {
    const others = this.draft.attachments.filter(
      ({ part }) => JSON.stringify(part) !== JSON.stringify(attachment.part),
    );
    this.drafts.update(this.key, { attachments: [...others, { ...attachment, id: randomUUID() }] });
    this.emit('change');
  }

  detach(id: string): void {
    this.drafts.update(this.key, { attachments: this.draft.attachments.filter(attachment => attachment.id !== id) });
    this.emit('change');
  }

  async send(text: string): Promise<void> {
    const { chat } = this;
    const { folder } = chat;
    if (this.sending || !folder) return;
    this.setText(text);
    const { attachments, unconfirmed } = this.draft;
    const input = [
      ...(text.trim() ? [{ type: 'text', text: text.trim() }] : []),
      ...attachments.map(({ part }) => part),
    ];
    if (input.length === 0) return;
    const isResend = JSON.stringify(unconfirmed?.message.input) === JSON.stringify(input);
    const message: Outgoing =
      isResend && unconfirmed
        ? unconfirmed.message
        : { id: randomUUID(), input, afterTurnId: chat.transcript?.lastTurnId };
    this.setSending(true);
    try {
      await this.deliver(folder, { message, text, attachmentIds: attachments.map(({ id }) => id) }, isResend);
    } catch (error) {
      chat.fail(error);
    } finally {
      this.setSending(false);
    }
  }

  /** The user may open another thread at any await, so what is sent where is fixed first. */
  private async deliver(folder: Folder, attempt: Attempt, isResend: boolean): Promise<void> {
    const { chat } = this;
    const { conversations, config, threadId: existing } = chat;
    if (!(await this.offerToSave(folder))) return;
    const threadId = existing ?? (await conversations.create(config)).id;
    const key = draftKey(folder, threadId);
    if (!existing) {
      this.drafts.update(key, this.drafts.get(draftKey(folder)));
      this.drafts.remove(draftKey(folder));
      this.isCreatingThread = chat.folder === folder && !chat.threadId;
      const opened = this.isCreatingThread ? chat.open(folder, threadId) : undefined;
      this.isCreatingThread = false;
      await opened;
    }
    // Stored first: the window may be gone before the reply comes.
    this.drafts.update(key, { unconfirmed: attempt });
    try {
      await sendMessage(conversations.client, threadId, attempt.message, {
        busy: isBusy(folder.threads.list.get(threadId)),
        isResend,
      });
    } catch (error) {
      if (!(error instanceof OutcomeUnknownError)) this.drafts.update(key, { unconfirmed: undefined });
      throw error;
    }
    this.delivered(key, attempt);
  }

  private async settleUnconfirmed(): Promise<void> {
    const {
      key,
      chat,
      draft: { unconfirmed },
    } = this;
    if (
      unconfirmed &&
      chat.threadId &&
      (await hasArrived(chat.conversations.client, chat.threadId, unconfirmed.message))
    )
      this.delivered(key, unconfirmed);
  }

  private delivered(key: string, { text, attachmentIds }: Attempt): void {
    const draft = this.drafts.get(key);
    this.drafts.update(key, {
      text: withoutSent(draft.text, text),
      attachments: draft.attachments.filter(({ id }) => !attachmentIds.includes(id)),
      unconfirmed: undefined,
    });
    if (key === this.key) this.emit('sent', text);
    this.emit('change');
  }

  /** False when the user would rather not send yet. */
  private async offerToSave(folder: Folder): Promise<boolean> {
    const { provider } = this.chat;
    const isLinked = await this.links.ensure(folder);
    const unsaved = vscode.workspace.textDocuments.filter(
      ({ isDirty, uri }) => isDirty && uri.scheme === 'file' && this.app.folders.containing(uri) === folder,
    );
    if (unsaved.length === 0) return true;
    if (isLinked && provider?.usesEditorFiles) {
      const hint = t(
        '{0} edits your unsaved text, but reads whole files from the disk. Save them, or add a selection, to show it what you typed.',
        provider.displayName ?? provider.id,
      );
      if (provider.readToolUsesDisk && !this.hinted)
        toast('info', hint, commandAction(t('Save All'), 'workbench.action.files.saveAll'));
      this.hinted ||= !!provider.readToolUsesDisk;
      return true;
    }
    const names = unsaved.map(({ uri }) => vscode.workspace.asRelativePath(uri, false)).join(', ');
    const [save, sendAnyway] = [t('Save and Send'), t('Send Without Saving')];
    const detail = asText(
      t('This agent reads files from the disk, so it does not see your unsaved changes in {0}.', names),
    );
    const choice = await vscode.window.showWarningMessage(
      t('Save your files first?'),
      { modal: true, detail },
      save,
      sendAnyway,
    );
    if (choice !== save) return choice === sendAnyway;
    await Promise.all(unsaved.map(async document => document.save()));
    if (unsaved.some(document => document.isDirty))
      throw new Error(t('Not every file could be saved, so the message was not sent.'));
    return true;
  }

  private setSending(sending: boolean): void {
    this.sending = sending;
    this.emit('change');
  }
}
