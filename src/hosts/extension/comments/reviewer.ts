// Has another agent review a thread's changes, and carries its findings back.
import * as vscode from 'vscode';
import type { Conversations } from '../../../client/threads/conversations';
import { ReviewReader } from '../../../client/threads/reviewReader';
import { ThreadHistory } from '../../../client/threads/threadHistory';
import type { Provider, Thread, ThreadConfig } from '../../../protocol/threads';
import { findingsIn, findingsMessage, reviewRequest } from '../../../state/reviewMessages';
import { shorten } from '../../../state/toastRules';
import type { App } from '../app';
import type { ThreadAddress } from '../changes/reviewNotes';
import { taskOf } from '../changes/reviewTitle';
import { type ChangeTarget } from '../changes/target';
import { targetFolder } from '../commands';
import { mayLeaveTerminal } from '../threads/inTerminal';
import { threadName } from '../threads/threadText';
import { asText, toast, withProgress } from '../toasts';
import { sendOnce } from './sendComments';

const { t } = vscode.l10n;
const MAX_NAME_LENGTH = 60;

const openThread = (address: ThreadAddress): Thenable<unknown> =>
  vscode.commands.executeCommand('dotcraft.openThread', address);

/** The thread's own agent comes last. It too reviews in a new thread, with no memory of its reasons. */
async function pickReviewer({ client }: Conversations, author: Thread | undefined): Promise<Provider | undefined> {
  const { providers = [] } = await client.request('provider/list', {});
  const isAuthor = ({ id }: Provider): boolean => id === author?.providerId;
  const items = providers
    .toSorted((a, b) => Number(isAuthor(a)) - Number(isAuthor(b)))
    .map(provider => ({
      provider,
      label: asText(provider.displayName ?? provider.id),
      description: isAuthor(provider) ? t('Made these changes') : undefined,
    }));
  const placeHolder = t('It gets the task and the diff, in a new thread that changes nothing.');
  return (await vscode.window.showQuickPick(items, { title: t('Ask Another Agent to Review'), placeHolder }))?.provider;
}

async function readOnlyMode({ catalog }: Conversations, providerId: string): Promise<string> {
  const { modes } = await catalog.readModels(providerId);
  // An agent that has not started lists none. Its turn then says why, and can be tried again.
  if (!modes?.length) return 'plan';
  return modes.find(({ id }) => /^(plan|native:(read.?only|ask))$/i.test(id))?.id ?? 'agent';
}

async function startReviewer(app: App, target: ChangeTarget, providerId: string, patch: string): Promise<string> {
  const folder = targetFolder(app, target);
  const { conversations } = folder;
  const { client, identity } = conversations;
  const { threadId } = target;
  const author = folder.threads.list.get(threadId);
  const config: ThreadConfig = { providerId, mode: await readOnlyMode(conversations, providerId) };
  const page = { threadId, limit: 1, sortDirection: 'ascending' } as const;
  const task = await taskOf(folder, target);
  const displayName = t('Review: {0}', shorten(threadName(author), MAX_NAME_LENGTH));
  const [oldest] = author?.worktree ? (await client.request('thread/turns/list', page)).data : [];
  // A fork from before the first turn has no history, and works in the same worktree.
  const forkPoint = oldest && ({ turnId: oldest.id, position: 'before' } as const);
  const { thread } = await (forkPoint
    ? client.request('thread/fork', { threadId, forkPoint, identity, config, displayName })
    : client.request('thread/start', { identity, config, displayName }));
  app.notes.update({ path: folder.root, threadId: thread.id }, () => ({ reviewOf: { threadId } }));
  const input = reviewRequest(task, patch);
  // Without a mode for reading, whatever it asks to do is denied.
  const grants = config.mode === 'agent' ? { declineOthers: true } : undefined;
  await folder.withThread(thread.id, reviewer => reviewer.send({ ...reviewer.compose(input), grants }));
  return thread.id;
}

export async function askForReview(app: App, target: ChangeTarget): Promise<void> {
  const folder = targetFolder(app, target);
  const { conversations } = folder;
  if (!folder.isBundled) throw new Error(t("This folder's runtime cannot hand a thread's changes to another agent."));
  const author = folder.threads.list.get(target.threadId);
  const scope = { threadId: target.threadId, turnId: target.turnId, againstBase: !target.turnId && !!author?.worktree };
  const patch = String((await new ReviewReader(folder.client, scope).patch(!target.turnId)).bytes);
  if (!patch) return toast('info', t('There are no changes to review.'));
  const provider = await pickReviewer(conversations, author);
  if (!provider) return;
  const title = t('Starting {0}…', provider.displayName ?? provider.id);
  const threadId = await withProgress(title, () => startReviewer(app, target, provider.id, patch));
  await openThread({ path: folder.root, threadId });
}

export async function sendFindings(app: App, address: ThreadAddress): Promise<void> {
  const folder = targetFolder(app, address);
  const { reviewOf } = app.notes.of(address);
  if (!reviewOf) return toast('info', t('Open a thread that was asked to review another first.'));
  const { items } = await new ThreadHistory(folder.client, address.threadId).older();
  const turnId = items.at(-1)?.turnId;
  const findings = findingsIn(items.filter(item => item.turnId === turnId));
  if (!findings || folder.threads.list.get(address.threadId)?.runtime?.running)
    return toast('info', t('The reviewer has not answered yet.'));
  const author = { path: folder.root, threadId: reviewOf.threadId };
  if (!(await folder.withThread(author.threadId, mayLeaveTerminal))) return;
  await folder.withThread(author.threadId, thread =>
    sendOnce(thread, [address.threadId, turnId], findingsMessage(findings)),
  );
  app.notes.update(address, () => ({ reviewOf: { ...reviewOf, sentTurnId: turnId } }));
  app.notes.emit('sent', author);
  await openThread(author);
}
