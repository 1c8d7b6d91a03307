import type { Conversations } from '../../../client/threads/conversations';
import type { OpenThread } from '../../../client/threads/openThread';
import { jobTitle } from '../../../state/jobText';
import { command } from '../command';
import { Follower, KEYS } from './follower';
import { out } from './output';
import { markSeenIfShown } from './seen';
import { TurnPrinter } from './turnPrinter';
import { reportChanges, reportEnd, reportJobEnd, resultOf } from './turnResult';
import { currentWorkspace, findThread, loadThread, openWorkspace } from './workspaceLink';
import { explainFailure } from './worktreeStart';

/** Prints a turn to its end, and the thread's job to that one's, and gives the exit code. */
export async function followTurn(
  conversations: Conversations,
  thread: OpenThread,
  turnId: string | undefined,
  json = false,
): Promise<number> {
  const printer = new TurnPrinter({ answer: !json, message: true });
  const follower = new Follower({ root: currentWorkspace(), thread, printer, turnId: () => turnId }, conversations);
  const jobAlone = thread.runningTurnId ? undefined : thread.job;
  const stop = await follower.follow();
  if (jobAlone && !json) return reportJobEnd(thread, jobAlone, stop);
  const result = resultOf(thread, turnId, stop);
  await explainFailure(follower, result);
  await reportChanges(follower.conversations.client, result);
  await markSeenIfShown(follower.conversations, thread.id);
  const exitCode = reportEnd(result, stop);
  if (json) out.json(result);
  return exitCode;
}

export const attach = command({
  summary: "Show a thread's last turn, and follow it or its job to the end",
  operands: { thread: 'required' },
  details: KEYS,
  async run({ thread: prefix }) {
    const conversations = await openWorkspace();
    const thread = await loadThread(conversations, (await findThread(conversations, prefix)).id);
    const turnId = thread.transcript?.lastTurnId;
    if (!turnId && !thread.job) throw new Error('The thread has no turn yet.');
    while (thread.transcript?.hasOlder && thread.transcript.chunks[0]?.[0]?.turnId === turnId) await thread.loadOlder();
    return followTurn(conversations, thread, turnId);
  },
});

export const interrupt = command({
  summary: "Stop a thread's turn and job, or else its scheduled message",
  operands: { thread: 'required' },
  async run({ thread: prefix }) {
    const conversations = await openWorkspace();
    const thread = await loadThread(conversations, (await findThread(conversations, prefix)).id);
    const { runningTurnId, job } = thread;
    const scheduled = thread.transcript?.thread.queuedInputs?.find(({ sendAt }) => sendAt);
    await thread.stop();
    if (runningTurnId) out.line('The turn was told to stop.');
    if (job) out.line(`The job was told to stop: ${jobTitle(job.kind)}.`);
    if (runningTurnId ?? job) return 0;
    if (scheduled) await thread.removeQueued(scheduled.id);
    out.line(scheduled ? 'The scheduled message was cancelled.' : 'No turn is running in that thread.');
    return 0;
  },
});
