import type { Conversations } from '../../../client/threads/conversations';
import { requestKey, type PendingRequest } from '../../../protocol/threadFacts';
import type { ApprovalReply } from '../../../protocol/threads';
import { findRow } from '../../../state/rows';
import { attentionOf, checkStateOf, phaseOf } from '../../../state/threadList';
import { command, JSON_FLAG } from '../command';
import { harmlessLine } from './harmless';
import { byPrefix, shortId } from './ids';
import { err, out } from './output';
import { howToAnswer, inboxId, showRequest, standingChoice, summaryOf } from './requestText';
import { refuseInAgentsTree, runningWorkspaces } from './runningWorkspaces';
import { outcomeText, unseenThreads, type Unseen } from './seen';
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
  const waiting = (await conversations.list({ only: 'waiting' })).filter(thread => phaseOf(thread) === 'waiting');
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

function endText({ thread, isStopped }: Omit<Unseen, 'workspacePath'>): string {
  const ended = thread.runtime?.lastTurnStatus === 'cancelled' ? 'Interrupted' : 'Failed';
  const outcome = outcomeText(thread) + (isStopped && thread.check ? ', as of when its runtime stopped' : '');
  const text = [attentionOf(thread) === 'failed' ? ended : 'Ready to review', outcome].filter(Boolean).join(': ');
  return thread.hasPausedAutomation ? `${text}. Its automation has paused, since too many runs wait for you.` : text;
}

export const inbox = command({
  summary: 'List what waits for you in every running workspace',
  flags: {
    all: { help: 'Also list the threads that have ended unseen, in workspaces that have stopped too.' },
    ...JSON_FLAG,
  },
  async run({ json, all }) {
    const running = await runningWorkspaces();
    const [entries, unseen] = await Promise.all([entriesOf(running), all ? unseenThreads(running) : []]);
    if (json) {
      out.json([
        ...entries.map(({ id, workspacePath, threadName, request }) => ({
          ...request,
          id,
          workspacePath,
          threadName,
          summary: summaryOf(request),
        })),
        ...unseen.map(({ workspacePath, thread, isStopped }) => ({
          kind: 'finished',
          id: thread.id,
          threadId: thread.id,
          workspacePath,
          threadName: thread.displayName ?? null,
          attention: attentionOf(thread),
          check: checkStateOf(thread),
          summary: endText({ thread, isStopped }),
        })),
      ]);
      return 0;
    }
    if (entries.length + unseen.length === 0) out.line('Nothing waits for you.');
    for (const [index, { id, workspacePath, threadName, request }] of entries.entries()) {
      if (index > 0) out.line();
      out.line(`${id}  ${harmlessLine(threadName ?? 'Untitled thread')}`, 'yellow');
      out.line(`  ${harmlessLine(workspacePath)}, thread ${shortId(request.threadId)}`, 'dim');
      showRequest(out, request);
      out.line(`  ${howToAnswer(id, request, shortId(request.threadId))}`, 'dim');
    }
    for (const [index, { workspacePath, thread, isStopped }] of unseen.entries()) {
      if (index + entries.length > 0) out.line();
      const name = harmlessLine(thread.displayName ?? 'Untitled thread');
      out.line(`${shortId(thread.id)}  ${name}`, attentionOf(thread) === 'failed' ? 'red' : 'green');
      out.line(`  ${endText({ thread, isStopped })}`);
      out.line(`  In ${harmlessLine(workspacePath)}, see it with: dotcraft-hub attach ${shortId(thread.id)}`, 'dim');
    }
    return 0;
  },
});

async function answer(prefix: string, once: ApprovalReply, always = false): Promise<number> {
  const { id, request, conversations } = byPrefix(
    await entriesOf(await runningWorkspaces()),
    prefix,
    'waiting request',
  );
  const [reach, reply] =
    always && request.kind === 'approval' && !request.plan ? standingChoice(request) : [undefined, once];
  const { threadId } = request;
  const isAllowed = reply.decision !== 'decline';
  if (request.kind === 'question' && isAllowed)
    throw new Error(`That is a question. ${howToAnswer(id, request, shortId(threadId))}`);
  const thread = await loadThread(conversations, threadId);
  const before = thread.transcript?.chunks.flat().map(({ key }) => key) ?? [];
  if (!(await thread.answer(requestKey(request), request.kind === 'question' ? { answers: {} } : reply)))
    throw new Error('That request is no longer waiting.');
  // The answer is itself a reply, so nothing acknowledges it but the replies that follow it.
  await new Promise(setImmediate);
  await conversations.client.request('thread/read', { threadId });
  out.line(`${isAllowed ? 'Allowed' : 'Denied'}: ${harmlessLine(summaryOf(request))}`);
  if (!reach) return 0;
  const lost = findRow(
    thread.transcript?.chunks ?? [],
    ({ key, items }) => items.systemNotice?.payload.kind === 'notRemembered' && !before.includes(key),
  );
  if (lost) throw new Error(lost.items.systemNotice?.payload.message);
  out.line(`From now on this allows ${harmlessLine(reach)}.`);
  return 0;
}

export const allow = command({
  summary: 'Allow a request from the inbox. An agent cannot do that',
  operands: { request: 'required' },
  flags: { always: { help: 'Also allow its like from now on, and say what that is.' } },
  examples: ['allow 3f9a --always'],
  async run({ request, always }) {
    await refuseInAgentsTree('allow');
    return answer(request, { decision: 'accept' }, always);
  },
});

export const deny = command({
  summary: 'Refuse a request from the inbox',
  operands: { request: 'required' },
  flags: { reason: { value: 'TEXT', help: 'Tell the agent why.' } },
  run: async ({ request, reason }) => answer(request, { decision: 'decline', reason }),
});
