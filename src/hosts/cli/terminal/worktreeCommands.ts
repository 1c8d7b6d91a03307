import { archiveAndRemove } from '../../../client/dotcraft/discardWorktree';
import type { Conversations } from '../../../client/threads/conversations';
import { hasUnmergedWork, type WorktreeStatus } from '../../../protocol/worktrees';
import { checkWords } from '../../../state/checkText';
import {
  lossNote,
  mergedText,
  notAppliedNote,
  pushedText,
  replacedNote,
  updatedText,
} from '../../../state/landingText';
import { verdictOf } from '../../../state/threadList';
import { draftMessage, resolvePrompt } from '../../../state/worktreeTexts';
import { command, UsageError } from '../command';
import { report, reportRestore, sayLeftOut, SKIP } from './changeCommands';
import { harmlessLine } from './harmless';
import { shortId } from './ids';
import { runJob } from './jobs';
import { err, out } from './output';
import { listFresh, markSeen } from './seen';
import { findThread, openWorkspace, reachBundledThread, requireBundled, type ThreadLink } from './workspaceLink';

const MESSAGE_FLAG = {
  message: { short: 'm', value: 'TEXT', help: "The commit's message. By default it is the thread's name." },
};

interface Landing extends ThreadLink {
  /** For the commit of whatever work is not committed yet. */
  message: string;
}

async function prepareLanding(prefix: string, message?: string): Promise<Landing> {
  if (message?.trim() === '') throw new UsageError('The commit message is empty.');
  const link = await reachBundledThread(prefix);
  return { ...link, message: message ?? draftMessage(link.summary) };
}

const statusOf = async ({ client, threadId }: ThreadLink): Promise<WorktreeStatus> =>
  (await client.request('worktree/status', { threadId })).status;

/** Gives the exit code. */
function refuse(heading: string, files: string[], advice: string): number {
  err.note({ heading, files }, 'red');
  err.line(advice);
  return 1;
}

const updateAdvice = (threadId: string): string =>
  `Resolve it in the worktree with: dotcraft-hub update ${shortId(threadId)} [--resolve]`;

/** The command does as it is told, but says where the check has not passed. Work that has landed counts as seen. */
async function land(landing: Landing, how: (landing: Landing) => Promise<number>): Promise<number> {
  const { conversations, threadId } = landing;
  const { check } = (await listFresh(conversations)).find(({ id }) => id === threadId) ?? {};
  if (check && verdictOf({ check }) !== 'passed')
    err.line(`Warning: this work has not passed its check (${checkWords(check)}).`, 'yellow');
  const exitCode = await how(landing);
  if (exitCode === 0) await markSeen(conversations, threadId);
  return exitCode;
}

async function commitChanges({ client, threadId, message }: Landing, all?: boolean): Promise<number> {
  const { commit: id, ...outcome } = await runJob(client, 'thread/commit', { threadId, message, all });
  sayLeftOut(outcome, 'commit');
  if (!id && outcome.obstacles.length === 0) throw new Error('The thread has no changes to commit.');
  const exitCode = report(outcome, `Committed ${id?.slice(0, 8)}, with`);
  if (outcome.obstacles.some(({ reason }) => reason === 'clash'))
    err.line("Those lines may also hold another thread's uncommitted changes, or yours. Commit those first.");
  return exitCode;
}

async function push({ client, threadId, message }: Landing): Promise<number> {
  const outcome = await runJob(client, 'worktree/publish', { threadId, message });
  out.line(pushedText(outcome) + (outcome.url ? ` Open a pull request at ${outcome.url}` : ''));
  return 0;
}

async function apply({ client, threadId }: Landing, force?: boolean): Promise<number> {
  const outcome = await runJob(client, 'worktree/merge', { threadId, force });
  const { otherBranch, uncommitted = [], obstacles } = outcome;
  if (otherBranch !== undefined)
    throw new Error(
      `The folder is on ${otherBranch || 'no branch'}, which is not the worktree's base. Switch back, or pass --force to bring the work here.`,
    );
  const first =
    uncommitted.length > 0 ? `First commit the folder's changes to ${harmlessLine(uncommitted.join(', '))}. ` : '';
  const exitCode = report(outcome, 'Merged');
  if (obstacles.some(({ reason }) => reason === 'clash')) err.line(first + updateAdvice(threadId));
  if (outcome.left.length > 0) err.note(notAppliedNote(outcome), 'yellow');
  return exitCode;
}

async function mergeIntoBase(landing: Landing): Promise<number> {
  const { client, threadId, message } = landing;
  const outcome = await runJob(client, 'worktree/land', { threadId, message });
  const { base, conflicts, uncommitted, unsaved } = outcome;
  if (conflicts.length > 0)
    return refuse(`Nothing was merged, because these files conflict with ${base}:`, conflicts, updateAdvice(threadId));
  if (uncommitted.length + unsaved.length > 0) {
    const { work } = await statusOf(landing);
    const undo = `If they come from an earlier merge, take that out with: dotcraft-hub merge ${shortId(threadId)} --undo`;
    return refuse(
      `Nothing was merged, because ${base} has uncommitted or unsaved changes in these files:`,
      [...uncommitted, ...unsaved],
      `Commit or stash them first, or merge without --commit.${work?.canUndoApply ? `\n${undo}` : ''}`,
    );
  }
  out.line(mergedText(outcome));
  return 0;
}

export const merge = command({
  summary: "Bring a worktree's work into the folder, or into its base branch",
  operands: { thread: 'required' },
  flags: {
    commit: { help: 'Commit the work, and merge it into the base branch.' },
    ...MESSAGE_FLAG,
    skip: { ...SKIP, help: 'With --undo, leave this file as it is.' },
    undo: { help: 'Take the last uncommitted merge out of the folder again.' },
    force: {
      help: 'Bring the work in although the folder is on another branch.\nWith --undo, replace lines that were changed since.',
    },
  },
  details:
    'Without --commit, the work arrives as uncommitted changes.\nA conflict changes nothing, and names the files.',
  async run({ thread, commit, message, undo, force, skip: keep }) {
    if (keep && !undo) throw new UsageError('--skip goes with --undo.');
    if (commit ? (undo ?? force) : message !== undefined)
      throw new UsageError('-m goes with --commit, and --undo and --force do not.');
    const landing = await prepareLanding(thread, message);
    if (!undo) return land(landing, commit ? mergeIntoBase : () => apply(landing, force));
    const outcome = await runJob(landing.client, 'worktree/merge/undo', { threadId: landing.threadId, force, keep });
    return reportRestore(outcome, 'Took the merge out of', '--force replaces them all the same.');
  },
});

export const commit = command({
  summary: "Commit a thread's changes, and nothing else",
  operands: { thread: 'required' },
  flags: { ...MESSAGE_FLAG, all: { help: 'Also commit what changed meanwhile.' } },
  run: async ({ thread, message, all }) =>
    land(await prepareLanding(thread, message), landing => commitChanges(landing, all)),
});

export const update = command({
  summary: "Merge the base branch into a thread's worktree",
  operands: { thread: 'required' },
  flags: {
    resolve: { help: 'Ask the agent to resolve any conflicts.' },
    abort: { help: 'Give up an update that has stopped at a conflict.' },
    ...MESSAGE_FLAG,
  },
  details:
    'Uncommitted work is committed first. A conflict stays in the worktree:\nresolve it there, and update again.',
  async run({ thread, resolve, abort, message: given }): Promise<number> {
    const landing = await prepareLanding(thread, given);
    const { client, threadId, message } = landing;
    if (abort) {
      await runJob(client, 'worktree/abort', { threadId });
      out.line('The worktree is as it was before the update.');
      return 0;
    }
    let outcome = await runJob(client, 'worktree/update', { threadId, message });
    const { base, wasBehind } = outcome;
    if (outcome.replaced.length > 0) err.note(replacedNote(outcome), 'yellow');
    if (resolve && outcome.conflicts.length > 0) {
      const prompt = resolvePrompt(base, outcome.conflicts, (await statusOf(landing)).work?.operation);
      const { run } = await import('./runCommand');
      const code = await run.run({ prompt, thread: threadId });
      if (code !== 0) return code;
      outcome = await runJob(client, 'worktree/update', { threadId, message });
    }
    if (outcome.conflicts.length > 0) {
      const { path, work } = await statusOf(landing);
      const then =
        work?.operation === 'rebase'
          ? 'then run git add and git rebase --continue there.'
          : 'git add each one, and update again.';
      return refuse(
        `These files conflict with ${base}:`,
        outcome.conflicts,
        `Resolve them in ${path}, ${then}\nOr pass --resolve or --abort.`,
      );
    }
    out.line(updatedText({ ...outcome, wasBehind }));
    return 0;
  },
});

export const publish = command({
  summary: "Commit a worktree thread's work, and push its branch",
  operands: { thread: 'required' },
  flags: MESSAGE_FLAG,
  run: async ({ thread, message }) => land(await prepareLanding(thread, message), push),
});

async function confirmLoss(status: WorktreeStatus): Promise<boolean> {
  err.note(lossNote(status), 'yellow');
  const { hasKeyboard, Keyboard } = await import('./keyboard');
  if (!hasKeyboard()) return false;
  const keyboard = new Keyboard();
  const typed = await keyboard.ask('Drop it for good? [y/N] ', new AbortController().signal);
  keyboard.close();
  return /^y(es)?$/i.test(typed?.trim() ?? '');
}

/** A worktree can outlive its thread, and is then known by its branch. */
async function statusNamed(conversations: Conversations, name: string): Promise<WorktreeStatus> {
  const { client } = conversations;
  const thread = await findThread(conversations, name).catch((error: Error) => error);
  if (!(thread instanceof Error)) return (await client.request('worktree/status', { threadId: thread.id })).status;
  const status = (await client.request('worktree/list', {})).data.find(({ branchName }) => branchName === name);
  if (!status) throw thread;
  return status;
}

export const discard = command({
  summary: "Remove a thread's worktree and branch, and archive it",
  operands: { thread: 'required' },
  flags: { force: { help: 'Drop work that is not merged, without asking.' } },
  details: "The worktree's branch can stand for THREAD, also after the thread was deleted.",
  async run({ thread, force }) {
    const conversations = await openWorkspace();
    const { client } = conversations;
    if (!client.capabilities.gitWorktrees) requireBundled(client);
    const status = await statusNamed(conversations, thread);
    if (hasUnmergedWork(status) && !force && !(await confirmLoss(status)))
      throw new Error('Nothing was removed. Merge it first, or pass --force.');
    const discardChanges = !!force || hasUnmergedWork(status);
    if (client.isBundled) await runJob(client, 'worktree/discard', { path: status.path, discardChanges });
    else await archiveAndRemove(conversations, status, discardChanges);
    out.line(`Removed ${status.path} and the branch ${status.worktree.branchName}.`);
    return 0;
  },
});
