import type { Conversations } from '../../../client/threads/conversations';
import type { OpenThread } from '../../../client/threads/openThread';
import { command } from '../command';
import { Follower, KEYS } from './follower';
import { out } from './output';
import { markSeenIfShown } from './seen';
import { TurnPrinter } from './turnPrinter';
import { reportChanges, reportEnd, resultOf } from './turnResult';
import { currentWorkspace, findThread, loadThread, openWorkspace } from './workspaceLink';

/** Prints a turn to its end, and gives the exit code. */
export async function followTurn(
  conversations: Conversations,
  thread: OpenThread,
  turnId: string,
  json = false,
): Promise<number> {
  const printer = new TurnPrinter({ answer: !json, message: true });
  const follower = new Follower({ root: currentWorkspace(), thread, printer, turnId: () => turnId }, conversations);
  const stop = await follower.follow();
  const result = resultOf(thread, turnId, stop);
  await reportChanges(follower.conversations.client, result);
  await markSeenIfShown(follower.conversations, thread.id);
  const exitCode = reportEnd(result, stop);
  if (json) out.json(result);
  return exitCode;
}

export const attach = command({
  summary: "Show a thread's last turn, and follow it to its end",
  operands: { thread: 'required' },
  details: KEYS,
  async run({ thread: prefix }) {
    const conversations = await openWorkspace();
    const thread = await loadThread(conversations, (await findThread(conversations, prefix)).id);
    const turnId = thread.transcript?.lastTurnId;
    if (!turnId) throw new Error('The thread has no turn yet.');
    while (thread.transcript?.hasOlder && thread.transcript.chunks[0]?.[0]?.turnId === turnId) await thread.loadOlder();
    return followTurn(conversations, thread, turnId);
  },
});

export const interrupt = command({
  summary: "Stop a thread's turn, or else cancel its scheduled message",
  operands: { thread: 'required' },
  async run({ thread: prefix }) {
    const conversations = await openWorkspace();
    const thread = await loadThread(conversations, (await findThread(conversations, prefix)).id);
    const wasRunning = !!thread.runningTurnId;
    const scheduled = !wasRunning && thread.transcript?.thread.queuedInputs?.find(({ sendAt }) => sendAt);
    await (scheduled ? thread.removeQueued(scheduled.id) : thread.interrupt());
    if (scheduled) out.line('The scheduled message was cancelled.');
    else out.line(wasRunning ? 'The turn was told to stop.' : 'No turn is running in that thread.');
    return 0;
  },
});
