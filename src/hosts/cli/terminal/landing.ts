// What the commands that land a thread's work share.
import type { AppServerClient } from '../../../client/connection/appServerClient';
import { OutdatedRuntimeError } from '../../../protocol/rpcErrors';
import type { WorktreeStatus } from '../../../protocol/worktrees';
import { checkWords } from '../../../state/checkText';
import { runsLaterNotes } from '../../../state/landingText';
import { verdictOf } from '../../../state/threadList';
import { UsageError } from '../command';
import { harmlessLine } from './harmless';
import { shortId } from './ids';
import { err } from './output';
import { listFresh } from './seen';
import { reachBundledThread, type ThreadLink } from './workspaceLink';

export const COMMIT_FLAGS = {
  message: {
    short: 'm',
    value: 'TEXT',
    help: "The commit's message. By default it is drafted from the thread's name, in the form of the recent ones.",
  },
  include: { value: 'FILE', multiple: true, help: 'Take along a file that was left out.' },
  'no-verify': { help: "Skip git's hooks." },
} as const;

export interface CommitFlags {
  message?: string;
  include?: string[];
  'no-verify'?: boolean;
}

export function commitChoices({ message, 'no-verify': noVerify }: CommitFlags): {
  message?: string;
  noVerify?: boolean;
} {
  if (message?.trim() === '') throw new UsageError('The commit message is empty.');
  return { message, noVerify };
}

/** Each file goes to those of the threads that have left it out. */
export async function prepareLanding(
  client: AppServerClient,
  threadIds: string[],
  files: string[] = [],
): Promise<void> {
  if (!client.capabilities.checkedLanding) throw new OutdatedRuntimeError();
  for (const file of files) {
    const errors: Error[] = [];
    for (const threadId of threadIds)
      await client.request('thread/include', { threadId, paths: [file] }).catch((error: Error) => errors.push(error));
    if (errors[0] && errors.length === threadIds.length) throw errors[0];
  }
}

export async function reachForLanding(prefix: string, { include }: CommitFlags): Promise<ThreadLink> {
  const link = await reachBundledThread(prefix);
  await prepareLanding(link.client, [link.threadId], include);
  return link;
}

export const statusOf = async (client: AppServerClient, threadId: string): Promise<WorktreeStatus> =>
  (await client.request('worktree/status', { threadId })).status;

export const HOOK_ADVICE =
  'Mend what the hook names, which may be the message (-m), or skip the hooks with --no-verify.';

export const updateAdvice = (threadId: string): string =>
  `Resolve it in the worktree with: dotcraft-hub update ${shortId(threadId)} [--resolve]`;

/** For work that goes somewhere unchecked. The command does as it is told. */
export async function warnOfWork({ conversations, client, threadId, summary }: ThreadLink): Promise<void> {
  const { work } = summary.worktree ? await statusOf(client, threadId) : {};
  for (const note of runsLaterNotes(work)) err.note(note, 'yellow');
  const { check } = (await listFresh(conversations)).find(({ id }) => id === threadId) ?? {};
  if (!check || verdictOf({ check }) === 'passed') return;
  const doubt =
    verdictOf({ check }) === 'doubtful' ? "this work's pass is in doubt" : 'this work has not passed its check';
  err.line(harmlessLine(`Warning: ${doubt} (${checkWords(check)}).`), 'yellow');
}
