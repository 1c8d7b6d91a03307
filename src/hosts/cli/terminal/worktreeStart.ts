// The part of `run` that makes a worktree, and the `setup` command.
import os from 'node:os';
import type { AppServerClient } from '../../../client/connection/appServerClient';
import type { Conversations } from '../../../client/threads/conversations';
import type { ThreadConfig } from '../../../protocol/threads';
import type { Setup } from '../../../protocol/worktrees';
import { canonicalPath } from '../../../system/fs/paths';
import { isInNestedWorktree, workspaceOfWorktree } from '../../../system/fs/worktreePlaces';
import { command, UsageError } from '../command';
import type { Follower } from './follower';
import { shortId } from './ids';
import { runJob } from './jobs';
import { err, out } from './output';
import { refuseInAgentsTree } from './runningWorkspaces';
import type { TurnResult } from './turnResult';
import { currentWorkspace, findThread, openWorkspace, requireBundled } from './workspaceLink';

const SHOWN_LINES = 30;

export const WORKTREE_FLAGS = {
  worktree: { help: 'Start the thread on a branch and checkout of its own.' },
  branch: { value: 'NAME', help: "Name the worktree's branch. By default it is named after the task." },
  base: { value: 'REF', help: 'Start the worktree from this branch or commit.' },
  clean: { help: 'Leave your uncommitted changes out of the worktree.' },
};

export interface StartFlags {
  thread?: string;
  worktree?: boolean;
  branch?: string;
  base?: string;
  clean?: boolean;
}

export function checkStartFlags({ thread, worktree, branch, base, clean }: StartFlags): void {
  if (!worktree && (branch ?? base ?? clean) !== undefined)
    throw new UsageError('--branch, --base and --clean go with --worktree.');
  const [here, workspace] = [canonicalPath(process.cwd()), currentWorkspace()];
  if (!thread && (workspaceOfWorktree(os.homedir(), here) || isInNestedWorktree(workspace, here)))
    throw new Error(
      `This is a worktree, and a new thread would work on ${workspace}. Run it there, or name the worktree's thread with --thread.`,
    );
}

/** Says the ways on after a set-up that has failed. */
function reportSetup(threadId: string, setup: Setup | null | undefined, isOutputShown = false): void {
  if (setup?.status !== 'failed') return;
  const { exitCode, outputTail = '' } = setup;
  if (!isOutputShown) err.line(outputTail.trimEnd().split('\n').slice(-SHOWN_LINES).join('\n'), 'dim');
  err.line(`The set-up command failed${exitCode ? ` with exit code ${exitCode}` : ''}.`, 'red');
  err.line(
    `Another message to thread ${shortId(threadId)} tries it again. To go on without it, first run: dotcraft-hub setup --skip ${shortId(threadId)}`,
  );
}

/** A turn may have failed because its set-up did. */
export async function explainFailure(follower: Follower, { threadId, status, worktree }: TurnResult): Promise<void> {
  const { client } = follower.conversations;
  if (!worktree || status !== 'failed' || !client.isBundled) return;
  // Its worktree may be gone.
  const reply = await client.request('worktree/status', { threadId }).catch(() => undefined);
  reportSetup(threadId, reply?.status.setup, follower.hasShownJobOutput);
}

/** A command cannot be asked whether to run a repository's script, so it only names the suggestion. */
async function mentionSuggestion(client: AppServerClient): Promise<void> {
  const { suggestion } = await client.request('worktree/options', {});
  if (!suggestion) return;
  err.line(
    `${suggestion.source} suggests a set-up for new worktrees. To accept it: dotcraft-hub setup '${suggestion.command.replaceAll("'", "'\\''")}'`,
    'dim',
  );
}

/** Gives the new thread's id. */
export async function startInWorktree(
  { client, identity }: Conversations,
  config: ThreadConfig,
  task: string,
  { branch, base, clean }: StartFlags,
): Promise<string> {
  if (!client.capabilities.gitWorktrees) throw new Error("This workspace's runtime has no worktrees.");
  if (client.isBundled) await mentionSuggestion(client);
  const choices = { task: task.slice(0, 500), branchName: branch, baseRef: base, copyDirtyChanges: !clean };
  const { thread, setup, notices } = await runJob(client, 'worktree/createAndStart', { identity, config, ...choices });
  for (const notice of notices ?? []) err.line(notice, 'yellow');
  reportSetup(thread.id, setup);
  return thread.id;
}

export const setup = command({
  summary: "Show or set the command that prepares this folder's new worktrees",
  operands: { command: 'optional' },
  flags: {
    off: { help: 'Run none.' },
    skip: { value: 'THREAD', help: "Let this thread go on without its worktree's set-up." },
  },
  async run({ command: given, off, skip }) {
    if ([given, off, skip].filter(choice => choice !== undefined).length > 1)
      throw new UsageError('setup takes one of COMMAND, --off and --skip.');
    if (given !== undefined) await refuseInAgentsTree('Setting the set-up command');
    const conversations = await openWorkspace();
    const { client } = conversations;
    requireBundled(client);
    if (skip !== undefined) {
      const { id: threadId } = await findThread(conversations, skip);
      const { status } = await client.request('worktree/status', { threadId });
      await client.request('worktree/skipSetup', { threadId });
      out.line('The thread goes on without its set-up.');
      if (status.setup?.status === 'failed')
        out.line(
          `The agent has not had your message. Send it again with: dotcraft-hub run --thread ${shortId(threadId)} MESSAGE`,
        );
      return 0;
    }
    if (given !== undefined || off) await client.request('worktree/setup/update', { command: given });
    const { command: now } = await client.request('worktree/setup/read', {});
    if (now) out.line(now);
    else err.line('New worktrees get no set-up.');
    return 0;
  },
});
