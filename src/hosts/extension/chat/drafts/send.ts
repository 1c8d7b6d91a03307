import fs from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import type { ResultOf } from '../../../../protocol/clientRequests';
import type { InputPart } from '../../../../protocol/threads';
import { mentionsIn } from '../../../../state/mentions';
import { createInWorktree } from '../../worktrees/start';
import type { Chat, ChatServices } from '../chat';
import { compact } from '../compact';
import { mayReplaceGoal } from '../goal';
import { maySend } from './beforeSending';
import { sendOutgoing } from './outbox';

const { t } = vscode.l10n;

const MAX_TASK_LENGTH = 500;

/** Only what exists is a file, so that `@types/node` or a person's name stays a word. */
function mentionedFiles({ checkout }: Chat, text: string): InputPart[] {
  const found = mentionsIn(text).flatMap(
    paths => paths.find(file => file && fs.existsSync(path.join(checkout, file))) ?? [],
  );
  return [...new Set(found)].map(file => ({ type: 'fileRef', path: file, displayPath: file }));
}

/** Sends what is in the chat's box. */
export async function send(services: ChatServices, chat: Chat, text: string, now: boolean): Promise<void> {
  const { folder, thread, threadId, draft, agent, newWorktree } = chat;
  const { config } = agent;
  const sending = { mentioned: mentionedFiles(chat, text), now, afterTurnId: chat.transcript?.lastTurnId };
  if (!folder || !draft.take(text, sending)) return;
  let created: ResultOf<'worktree/createAndStart'> | undefined;
  const mayGo = async (): Promise<boolean> => {
    if (!(await mayReplaceGoal(thread?.transcript?.thread.goal, text))) return false;
    if (!newWorktree) return maySend(services, folder, thread, config);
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
    onCommandResult: ({ message, thread: next, compacts }) => {
      if (compacts && chat.draft === draft) void compact(chat);
      if (next && chat.draft === draft) chat.open(folder, next.id);
      if (message) chat.setNote({ tone: 'info', text: message });
    },
  });
}
