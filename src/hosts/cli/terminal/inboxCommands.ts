import type { Conversations } from '../../../client/threads/conversations';
import { requestKey, type PendingRequest } from '../../../protocol/threadFacts';
import type { ApprovalReply } from '../../../protocol/threads';
import { phaseOf } from '../../../state/threadList';
import type { Flags } from '../commands';
import { harmlessLine } from './harmless';
import { byPrefix, shortId } from './ids';
import { err, out } from './output';
import { howToAnswer, inboxId, showRequest, summaryOf } from './requestText';
import { isInAgentsTree, runningWorkspaces } from './runningWorkspaces';
import { joinWorkspace } from './workspaceLink';

interface Entry {
  id: string;
  workspacePath: string;
  threadName: string | null;
  request: PendingRequest;
  conversations: Conversations;
}

async function waitingIn(workspacePath: string): Promise<Entry[]> {
  const conversations = await joinWorkspace(workspacePath);
  if (!conversations) {
    err.line(`The AppServer of ${workspacePath} does not answer.`);
    return [];
  }
  const waiting = (await conversations.list()).filter(thread => phaseOf(thread) === 'waiting');
  for (const { id: threadId } of waiting) {
    await conversations.subscriptions.hold(threadId, waiting);
    // A server asks right after it has attached us, so its requests are here before this reply.
    await conversations.client.request('thread/read', { threadId });
  }
  return conversations.requests.all.map(request => {
    const threadName = waiting.find(({ id }) => id === request.threadId)?.displayName ?? null;
    return { id: inboxId(workspacePath, request), workspacePath, threadName, request, conversations };
  });
}

const entriesOf = async (roots: string[]): Promise<Entry[]> => (await Promise.all(roots.map(waitingIn))).flat();

export async function inbox({ json }: Flags): Promise<number> {
  const entries = await entriesOf(await runningWorkspaces());
  if (json) {
    out.json(
      entries.map(({ id, workspacePath, threadName, request }) => ({
        ...request,
        id,
        workspacePath,
        threadName,
        summary: summaryOf(request),
      })),
    );
    return 0;
  }
  if (entries.length === 0) out.line('Nothing waits for you.');
  for (const [index, { id, workspacePath, threadName, request }] of entries.entries()) {
    if (index > 0) out.line();
    out.line(`${id}  ${harmlessLine(threadName ?? 'Untitled thread')}`, 'yellow');
    out.line(`  ${harmlessLine(workspacePath)}, thread ${shortId(request.threadId)}`, 'dim');
    showRequest(out, request);
    out.line(`  ${howToAnswer(id, request, shortId(request.threadId))}`, 'dim');
  }
  return 0;
}

async function answer(roots: string[], prefix: string, reply: ApprovalReply): Promise<number> {
  const { id, request, conversations } = byPrefix(await entriesOf(roots), prefix, 'waiting request');
  const { threadId } = request;
  const isAllowed = reply.decision === 'accept';
  if (request.kind === 'question' && isAllowed)
    throw new Error(`That is a question. ${howToAnswer(id, request, shortId(threadId))}`);
  const { OpenThread } = await import('../../../client/threads/openThread');
  const thread = new OpenThread(threadId);
  await thread.follow(conversations);
  if (!(await thread.answer(requestKey(request), request.kind === 'question' ? { answers: {} } : reply)))
    throw new Error('That request is no longer waiting.');
  // The answer is itself a reply, so nothing acknowledges it but the replies that follow it.
  await new Promise(setImmediate);
  await conversations.client.request('thread/read', { threadId });
  out.line(`${isAllowed ? 'Allowed' : 'Denied'}: ${harmlessLine(summaryOf(request))}`);
  return 0;
}

export async function allow(prefix: string): Promise<number> {
  const roots = await runningWorkspaces();
  if (await isInAgentsTree(roots))
    throw new Error("allow does not run within an agent's processes, because an approval is for its user to give.");
  return answer(roots, prefix, { decision: 'accept' });
}

export async function deny(prefix: string, { reason }: Flags): Promise<number> {
  return answer(await runningWorkspaces(), prefix, { decision: 'decline', reason });
}
