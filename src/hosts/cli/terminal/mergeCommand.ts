import type { AppServerClient } from '../../../client/connection/appServerClient';
import type { ParamsOf } from '../../../protocol/clientRequests';
import type { StayedOut, ThreadSummary } from '../../../protocol/threads';
import { wasMadeThere } from '../../../state/changeText';
import { checkWords } from '../../../state/checkText';
import { mergedText, notAppliedNote, runsLaterNotes, stayedOutNote } from '../../../state/landingText';
import { command, UsageError } from '../command';
import { report, reportRestore, sayLeftOut, SKIP } from './changeCommands';
import { harmlessLine } from './harmless';
import { byPrefix, shortId } from './ids';
import { runJob } from './jobs';
import {
  COMMIT_FLAGS,
  commitChoices,
  HOOK_ADVICE,
  prepareLanding,
  reachForLanding,
  statusOf,
  updateAdvice,
  warnOfWork,
} from './landing';
import { err, out } from './output';
import { markSeen } from './seen';
import { mentionServers } from './serversCommand';
import { findThreads, openWorkspace, requireBundled, type ThreadLink } from './workspaceLink';

async function apply(link: ThreadLink, force?: boolean): Promise<number> {
  const { conversations, client, threadId } = link;
  await warnOfWork(link);
  const outcome = await runJob(client, 'worktree/merge', { threadId, force });
  const { otherBranch, uncommitted = [], obstacles } = outcome;
  if (otherBranch !== undefined)
    throw new Error(
      `The folder is on ${otherBranch || 'no branch'}, which is not the worktree's base. Switch back, or pass --force to bring the work here.`,
    );
  const first =
    uncommitted.length > 0
      ? `First commit the folder's changes to ${harmlessLine(uncommitted.join(', '))}, or move away what git ignores. `
      : '';
  const exitCode = report(outcome, 'Merged');
  if (obstacles.some(({ reason }) => reason === 'clash')) err.line(first + updateAdvice(threadId));
  if (outcome.left.length > 0) err.note(notAppliedNote(outcome), 'yellow');
  sayLeftOut({ notWork: outcome.notWork }, 'merge');
  if (exitCode === 0) await markSeen(conversations, threadId);
  return exitCode;
}

async function adviceFor(client: AppServerClient, threadId: string, { reason, base }: StayedOut): Promise<string> {
  const id = shortId(threadId);
  if (reason === 'uncommitted') {
    const { work } = await statusOf(client, threadId);
    const undo = `\nIf they come from an earlier merge, take that out with: dotcraft-hub merge ${id} --undo`;
    return `Commit or stash yours first, and move away any that git ignores. Or merge without --commit.${work?.canUndoApply ? undo : ''}`;
  }
  return {
    conflict: updateAdvice(threadId),
    check: `Send its agent the failure with: dotcraft-hub update ${id} --resolve\nOr pass --no-check.`,
    baseFails: `Mend ${harmlessLine(base)} first, or pass --no-check.`,
    dependencies:
      'Give the folder a set-up command that installs them, with: dotcraft-hub setup COMMAND\nOr pass --no-check.',
    hook: HOOK_ADVICE,
    refused: '',
  }[reason];
}

const titleOf = ({ id, displayName }: ThreadSummary): string => harmlessLine(`${shortId(id)} ${displayName ?? ''}`);

async function mergeIntoBase(
  prefixes: string[],
  include: string[] | undefined,
  choices: Omit<ParamsOf<'worktree/landMany'>, 'threadIds'>,
): Promise<number> {
  const conversations = await openWorkspace();
  const { client } = conversations;
  const threads = await findThreads(conversations, prefixes);
  const threadIds = threads.map(({ id }) => id);
  requireBundled(client);
  await prepareLanding(client, threadIds, include);
  const { results } = await runJob(client, 'worktree/landMany', { threadIds, ...choices });
  for (const result of results) {
    const { threadId, stayedOut } = result;
    const thread = byPrefix(threads, threadId, 'thread');
    if (results.length > 1) (stayedOut ? err : out).line(titleOf(thread), 'bold');
    if (stayedOut) {
      err.note(stayedOutNote(stayedOut), 'red');
      if (stayedOut.reason === 'check' && sayLeftOut(result, 'merge') && result.notWork)
        err.line('If the check needs one of those, pass --include FILE.');
      const advice = await adviceFor(client, threadId, stayedOut);
      if (advice) err.line(advice);
      continue;
    }
    out.line(harmlessLine(mergedText(result)));
    for (const note of runsLaterNotes(result)) err.note(note, 'yellow');
    if (thread.check?.testsChanged ?? thread.check?.flaky)
      err.line(harmlessLine(`Warning: this work's pass is in doubt (${checkWords(thread.check)}).`), 'yellow');
    if (sayLeftOut(result, 'merge') && result.notWork?.some(wasMadeThere))
      err.line(`To land one too: dotcraft-hub merge ${shortId(threadId)} --commit --include FILE`, 'dim');
    await mentionServers(client, threadId);
  }
  return results.some(({ stayedOut }) => stayedOut) ? 1 : 0;
}

export const merge = command({
  summary: "Bring worktrees' work into the folder, or into their base",
  operands: { thread: 'many' },
  flags: {
    commit: { help: 'Commit the work, check it together with the base branch, and merge it there.' },
    squash: { help: 'Land each thread as one commit. The folder remembers this.' },
    'no-squash': { help: "Keep each thread's commits. The folder remembers this." },
    'no-check': { help: 'Land it without running the check.' },
    ...COMMIT_FLAGS,
    skip: { ...SKIP, help: 'With --undo, leave this file as it is.' },
    undo: { help: 'Take the last uncommitted merge out of the folder again.' },
    force: {
      help: 'Bring the work in although the folder is on another branch.\nWith --undo, replace lines that were changed since.',
    },
  },
  details:
    "Without --commit, one thread's work arrives as uncommitted changes.\nWith it, the threads land in order. One that conflicts or fails the check\nstays out with its reason, and the exit code is 1.",
  async run({ thread: threads, commit, undo, force, skip: keep, ...flags }) {
    const [thread] = threads;
    const { squash, 'no-squash': noSquash, 'no-check': noCheck } = flags;
    const choices = commitChoices(flags);
    if (!thread) throw new UsageError('merge needs THREAD.');
    if (keep && !undo) throw new UsageError('--skip goes with --undo.');
    if (squash && noSquash) throw new UsageError('merge takes one of --squash and --no-squash.');
    if (threads.length > 1 && choices.message) throw new UsageError('-m is for one thread.');
    if (commit) {
      if (undo ?? force) throw new UsageError('--undo and --force do not go with --commit.');
      return mergeIntoBase(threads, flags.include, { ...choices, noCheck, squash: noSquash ? false : squash });
    }
    if (threads.length > 1 || (choices.message ?? choices.noVerify ?? squash ?? noSquash ?? noCheck))
      throw new UsageError('Several threads, -m, --squash, --no-check and --no-verify go with --commit.');
    const link = await reachForLanding(thread, flags);
    if (!undo) return apply(link, force);
    const outcome = await runJob(link.client, 'worktree/merge/undo', { threadId: link.threadId, force, keep });
    return reportRestore(outcome, 'Took the merge out of', '--force replaces them all the same.');
  },
});
