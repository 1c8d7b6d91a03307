// `commit`, `update` and `publish`.
import { RpcError } from '../../../protocol/rpcErrors';
import { pushedText, replacedNote, updatedText } from '../../../state/landingText';
import { mendPrompt } from '../../../state/worktreeTexts';
import { command } from '../command';
import { report, sayLeftOut } from './changeCommands';
import { harmlessLine } from './harmless';
import { runJob } from './jobs';
import { COMMIT_FLAGS, commitChoices, HOOK_ADVICE, reachForLanding, statusOf, warnOfWork } from './landing';
import { err, out } from './output';
import { markSeen } from './seen';

const WAYS_PAST: Record<string, string> = {
  HookRefused: HOOK_ADVICE,
  BaseNotPushed: 'Push them first, or pass --with-base.',
};

function withWayPast(error: unknown): never {
  const way = error instanceof RpcError && WAYS_PAST[error.data?.code ?? ''];
  if (way) error.message += `\n${way}`;
  throw error;
}

export const commit = command({
  summary: "Commit a thread's changes, and nothing else",
  operands: { thread: 'required' },
  flags: { ...COMMIT_FLAGS, all: { help: 'Also commit what changed meanwhile.' } },
  async run({ thread, all, ...flags }) {
    const choices = commitChoices(flags);
    const link = await reachForLanding(thread, flags);
    const { conversations, client, threadId } = link;
    await warnOfWork(link);
    const { commit: id, ...outcome } = await runJob(client, 'thread/commit', { threadId, all, ...choices }).catch(
      withWayPast,
    );
    sayLeftOut(outcome, 'commit');
    if (!id && outcome.obstacles.length === 0) throw new Error('The thread has no changes to commit.');
    const exitCode = report(outcome, `Committed ${id?.slice(0, 8)}, with`);
    if (outcome.obstacles.some(({ reason }) => reason === 'clash'))
      err.line("Those lines may also hold another thread's uncommitted changes, or yours. Commit those first.");
    if (exitCode === 0) await markSeen(conversations, threadId);
    return exitCode;
  },
});

export const update = command({
  summary: "Bring the base branch, and others' pushes, into a worktree",
  operands: { thread: 'required' },
  flags: {
    resolve: {
      help: 'Ask the agent to resolve any conflicts, and to mend a failure that has kept the work from landing.',
    },
    abort: { help: 'Give up an update that has stopped at a conflict.' },
    ...COMMIT_FLAGS,
  },
  details:
    'It fetches first, and commits uncommitted work. A conflict stays in the\nworktree: resolve it there, and update again.',
  async run({ thread, resolve, abort, ...flags }): Promise<number> {
    const choices = commitChoices(flags);
    const { client, threadId, summary } = await reachForLanding(thread, flags);
    if (abort) {
      await runJob(client, 'worktree/abort', { threadId });
      out.line('The worktree is as it was before the update.');
      return 0;
    }
    const params = { threadId, ...choices };
    let outcome = await runJob(client, 'worktree/update', params).catch(withWayPast);
    if (outcome.replaced.length > 0) err.note(replacedNote(outcome), 'yellow');
    const { work } = resolve ? await statusOf(client, threadId) : {};
    const prompt = work && mendPrompt(work, summary.stayedOut);
    if (prompt) {
      const { run } = await import('./runCommand');
      const code = await run.run({ prompt, thread: threadId });
      if (code !== 0) return code;
    }
    if (prompt && outcome.conflicts.length > 0)
      outcome = { ...(await runJob(client, 'worktree/update', params).catch(withWayPast)), sources: outcome.sources };
    if (outcome.conflicts.length === 0) {
      out.line(harmlessLine(updatedText(outcome)));
      return 0;
    }
    const { path, work: now } = await statusOf(client, threadId);
    const then =
      now?.operation === 'rebase'
        ? 'then run git add and git rebase --continue there.'
        : 'git add each one, and update again.';
    err.note({ heading: `These files conflict with ${outcome.sources.at(-1)}:`, files: outcome.conflicts }, 'red');
    err.line(`Resolve them in ${path}, ${then}\nOr pass --resolve or --abort.`);
    return 1;
  },
});

export const publish = command({
  summary: "Commit a worktree thread's work, and push its branch",
  operands: { thread: 'required' },
  flags: { ...COMMIT_FLAGS, 'with-base': { help: "Also push the base's commits that its remote branch lacks." } },
  async run({ thread, 'with-base': withBase, ...flags }) {
    const choices = commitChoices(flags);
    const link = await reachForLanding(thread, flags);
    const { conversations, client, threadId } = link;
    await warnOfWork(link);
    const outcome = await runJob(client, 'worktree/publish', { threadId, withBase, ...choices }).catch(withWayPast);
    out.line(pushedText(outcome) + (outcome.url ? ` Open a pull request at ${outcome.url}` : ''));
    sayLeftOut(outcome, 'publish');
    await markSeen(conversations, threadId);
    return 0;
  },
});
