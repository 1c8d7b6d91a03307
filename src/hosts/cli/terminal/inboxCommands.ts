import type { Conversations } from '../../../client/threads/conversations';
import { requestKey, type PendingRequest } from '../../../protocol/threadFacts';
import type { ApprovalReply } from '../../../protocol/threads';
import { phaseOf } from '../../../state/threadList';
import { command, JSON_FLAG } from '../command';
import { harmlessLine } from './harmless';
import { byPrefix, shortId } from './ids';
import { err, out } from './output';
import { howToAnswer, inboxId, showRequest, summaryOf } from './requestText';
import { isInAgentsTree, runningWorkspaces } from './runningWorkspaces';
import { joinWorkspace, loadThread } from './workspaceLink';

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

export const inbox = command({
  summary: 'List what waits for you in every running workspace',
  flags: JSON_FLAG,
  async run({ json }) {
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
  },
});

async function answer(roots: string[], prefix: string, reply: ApprovalReply): Promise<number> {
  const { id, request, conversations } = byPrefix(await entriesOf(roots), prefix, 'waiting request');
  const { threadId } = request;
  const isAllowed = reply.decision === 'accept';
  if (request.kind === 'question' && isAllowed)
    throw new Error(`That is a question. ${howToAnswer(id, request, shortId(threadId))}`);
  const thread = await loadThread(conversations, threadId);
  if (!(await thread.answer(requestKey(request), request.kind === 'question' ? { answers: {} } : reply)))
    throw new Error('That request is no longer waiting.');
  // The answer is itself a reply, so nothing acknowledges it but the replies that follow it.
  await new Promise(setImmediate);
  await conversations.client.request('thread/read', { threadId });
  out.line(`${isAllowed ? 'Allowed' : 'Denied'}: ${harmlessLine(summaryOf(request))}`);
  return 0;
}

export const allow = command({
  summary: 'Allow a request from the inbox, once. An agent cannot do that',
  operands: { request: 'required' },
  async run({ request }) {
    const roots = await runningWorkspaces();
    if (await isInAgentsTree(roots))
      throw new Error("allow does not run within an agent's processes, because an approval is for its user to give.");
    return answer(roots, request, { decision: 'accept' });
  },
});

export const deny = command({
  summary: 'Refuse a request from the inbox',
  operands: { request: 'required' },
  flags: { reason: { value: 'TEXT', help: 'Tell the agent why.' } },
  run: async ({ request, reason }) => answer(await runningWorkspaces(), request, { decision: 'decline', reason }),
});
