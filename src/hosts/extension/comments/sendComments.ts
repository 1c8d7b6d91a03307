import { createHash } from 'node:crypto';
import fs from 'node:fs/promises';
import * as vscode from 'vscode';
import type { OpenThread } from '../../../client/threads/openThread';
import { linesOf, locate } from '../../../state/codeAnchor';
import { commentsMessage, type PlacedComment } from '../../../state/reviewMessages';
import { resolveInside, samePath } from '../../../system/fs/paths';
import type { App } from '../app';
import type { ReviewComment, ThreadAddress } from '../changes/reviewNotes';
import type { ChatServices } from '../chat/chat';
import { maySend } from '../chat/drafts/beforeSending';
import { targetFolder } from '../commands';
import { confirm, toast } from '../toasts';
import { waitingKeyOf } from './places';
import { mayLeaveUnfinished } from './unfinished';

const { t } = vscode.l10n;

/** The message's id follows from `identity`, so that it does not arrive twice when a lost reply makes the user try again. */
export async function sendOnce(thread: OpenThread, identity: unknown, text: string): Promise<void> {
  const id = createHash('sha256').update(JSON.stringify(identity)).digest('hex').slice(0, 32);
  await thread.send({ ...thread.compose([{ type: 'text', text }]), id }, { isResend: true });
}

/** The agent gets the lines where the code is now, which a later turn or the user may have moved. */
async function placed(app: App, address: ThreadAddress, comment: ReviewComment): Promise<PlacedComment> {
  const { root, remoteAddress, threads } = targetFolder(app, address);
  const isOnProposal = !!waitingKeyOf(app, address, comment);
  const checkout = threads.list.get(address.threadId)?.effectiveWorkspacePath ?? root;
  const file = !remoteAddress && !isOnProposal && comment.side === 'after' && resolveInside(checkout, comment.file);
  if (!file) return { ...comment, isOnProposal, line: comment.anchor.line, isFound: true };
  const unsaved = vscode.workspace.textDocuments.find(({ isDirty, uri }) => isDirty && samePath(uri.fsPath, file));
  const text = unsaved?.getText() ?? (await fs.readFile(file, 'utf8').catch(() => ''));
  return { ...comment, isOnProposal, ...locate(comment.anchor, linesOf(text)) };
}

/** An edit that waits with comments on it is denied, with all of them as the reason. False when nothing was sent. */
async function deliver(services: ChatServices, address: ThreadAddress, comments: ReviewComment[]): Promise<boolean> {
  const { app } = services;
  const folder = targetFolder(app, address);
  if (!(await mayLeaveUnfinished(t('Send Anyway')))) return false;
  return folder.withThread(address.threadId, async thread => {
    const [first, ...others] = new Set(comments.flatMap(comment => waitingKeyOf(app, address, comment) ?? []));
    if (!first && !(await maySend(services, folder, thread))) return false;
    const denial = { decision: 'decline' } as const;
    const typed = first && folder.conversations.requests.reasonFor(first, denial);
    const message = commentsMessage(await Promise.all(comments.map(comment => placed(app, address, comment))));
    const reason = [typed, message].filter(Boolean).join('\n\n');
    const [isTold] = await Promise.all([
      first ? thread.answer(first, { ...denial, reason }) : Promise.resolve(false),
      ...others.map(key => thread.answer(key, denial)),
    ]);
    if (!isTold) await sendOnce(thread, comments, reason);
    return true;
  });
}

const sending = new Set<string>();

export async function sendComments(services: ChatServices, address: ThreadAddress): Promise<void> {
  const { app } = services;
  app.notes.reload();
  const comments = app.notes.of(address).comments.filter(({ id }) => !sending.has(id));
  if (app.notes.of(address).comments.length === 0)
    toast('info', t('There are no comments to send. Add one with the + beside a line of a review.'));
  if (comments.length === 0) return;
  for (const { id } of comments) sending.add(id);
  try {
    if (!(await deliver(services, address, comments))) return;
    // One that was edited meanwhile has not been sent in that form.
    const wasSent = ({ id, text }: ReviewComment): boolean => comments.some(one => one.id === id && one.text === text);
    app.notes.update(address, notes => ({ comments: notes.comments.filter(comment => !wasSent(comment)) }));
    app.notes.emit('sent', address);
  } finally {
    for (const { id } of comments) sending.delete(id);
  }
}

export async function discardComments({ notes }: App, address: ThreadAddress): Promise<void> {
  const { comments } = notes.of(address);
  const detail = [...new Set(comments.map(({ file }) => file))].join('\n');
  if (comments.length === 0) toast('info', t('This thread has no comments.'));
  else if (await confirm(t('Discard the comments on these files?'), detail, t('Discard')))
    notes.update(address, () => ({ comments: [] }));
}
