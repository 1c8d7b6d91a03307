import fs from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import type { ResultOf } from '../../../../protocol/clientRequests';
import type { InputPart } from '../../../../protocol/threads';
import { mentionsIn } from '../../../../state/mentions';
import { relativeInside } from '../../../../system/fs/paths';
import type { Folder } from '../../folder';
import { ask, commandAction, toast } from '../../toasts';
import { createInWorktree } from '../../worktrees/start';
import type { AgentChoice } from '../agents/agentChoice';
import type { Chat, ChatServices } from '../chat';
import { sendOutgoing } from './outbox';

const { t } = vscode.l10n;

const MAX_TASK_LENGTH = 500;

/** The hint about unsaved files comes once for each folder. */
const hinted = new WeakSet<Folder>();

/** Only what exists is a file, so that `@types/node` or a person's name stays a word. */
function mentionedFiles({ checkout }: Chat, text: string): InputPart[] {
  const found = mentionsIn(text).flatMap(
    paths => paths.find(file => file && fs.existsSync(path.join(checkout, file))) ?? [],
  );
  return [...new Set(found)].map(file => ({ type: 'fileRef', path: file, displayPath: file }));
}

/** False when the user would rather not send yet. */
async function offerToSave(
  { links }: ChatServices,
  agent: AgentChoice,
  folder: Folder,
  worktree?: string,
): Promise<boolean> {
  const isLinked = await links.ensure(folder);
  const unsaved = vscode.workspace.textDocuments.filter(
    ({ isDirty, uri }) =>
      isDirty && (worktree ? uri.scheme === 'file' && !!relativeInside(worktree, uri.fsPath) : folder.contains(uri)),
  );
  if (unsaved.length === 0) return true;
  // Just after a start or a restart, the runtime has not yet said what its agents can do.
  await folder.threads.conversations?.catalog.loadProviders();
  const { provider } = agent;
  if (isLinked && provider?.usesEditorFiles) {
    if (!provider.readToolUsesDisk || hinted.has(folder)) return true;
    hinted.add(folder);
    const hint = t(
      '{0} edits your unsaved text, but reads whole files from the disk. Save them, or add a selection, to show it what you typed.',
      provider.displayName ?? provider.id,
    );
    toast('info', hint, commandAction(t('Save All'), 'workbench.action.files.saveAll'));
    return true;
  }
  const names = unsaved.map(({ uri }) => vscode.workspace.asRelativePath(uri, false)).join(', ');
  const [save, sendAnyway] = [t('Save and Send'), t('Send Without Saving')];
  const detail = t('This agent reads files from the disk, so it does not see your unsaved changes in {0}.', names);
  const choice = await ask(t('Save your files first?'), detail, save, sendAnyway);
  if (choice !== save) return choice === sendAnyway;
  await Promise.all(unsaved.map(async document => document.save()));
  if (unsaved.some(document => document.isDirty))
    throw new Error(t('Not every file could be saved, so the message was not sent.'));
  return true;
}

/** Sends what is in the chat's box. */
export async function send(services: ChatServices, chat: Chat, text: string, now: boolean): Promise<void> {
  const { folder, threadId, draft, agent, newWorktree } = chat;
  const { config } = agent;
  const sending = { mentioned: mentionedFiles(chat, text), now, afterTurnId: chat.transcript?.lastTurnId };
  if (!folder || !draft.take(text, sending)) return;
  const worktree = chat.transcript?.thread.worktree;
  let created: ResultOf<'worktree/createAndStart'> | undefined;
  const mayGo = async (): Promise<boolean> => {
    if (!newWorktree) return offerToSave(services, agent, folder, worktree?.path);
    created = await createInWorktree(services.app, folder, {
      ...newWorktree,
      config,
      task: text.slice(0, MAX_TASK_LENGTH),
    });
    return !!created;
  };
  const create = async (): Promise<string> => {
    const { id } = created?.thread ?? (await folder.conversations.create(config));
    services.drafts.move(draft, { root: folder.root, threadId: id });
    if (chat.draft === draft) chat.open(folder, id);
    // The bundled runtime holds the turn back itself.
    if (created?.setup?.status === 'failed' && !folder.isBundled)
      throw new Error(
        `${t('The set-up failed. Send the message again to go on without it.')}\n${created.setup.outputTail ?? ''}`,
      );
    return id;
  };
  await sendOutgoing(draft, {
    mayGo,
    open: async () => folder.threads.open(threadId ?? (await create())),
    onCommandResult: ({ message, thread }) => {
      if (thread && chat.draft === draft) chat.open(folder, thread.id);
      if (message) chat.setNote({ tone: 'info', text: message });
    },
  });
}
