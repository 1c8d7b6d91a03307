// One run of an automation: a turn that waits for nobody, in a worktree of its own.
import { unlessAborted } from '../../system/async';
import type { Checkouts } from '../checkouts/checkouts';
import { ignoredWrites, isRemade } from '../checkouts/worktrees/notWork';
import type { Worktrees } from '../checkouts/worktrees/worktrees';
import { verdictOf } from '../checks/verdict';
import { Refusal, TurnFailure } from '../errors';
import type { Landings } from '../landing/landings';
import type { Config, Message } from '../model';
import type { Sandboxes } from '../sandbox/sandboxes';
import { nameSome } from '../text';
import type { ThreadDefaults } from '../threads/defaults';
import type { Thread } from '../threads/thread';
import type { Threads } from '../threads/threads';
import type { Automation, Run } from './model';

const DEFAULT_TIMEOUT_SECONDS = 3600;
const MAX_SUMMARY_LENGTH = 2000;
const OWNER = { channelName: 'automations', userId: 'local' };

export interface Parts {
  threads: Threads;
  checkouts: Checkouts;
  defaults: ThreadDefaults;
  sandboxes: Sandboxes;
  worktrees(): Promise<Worktrees>;
  landings(): Promise<Landings>;
}

type Outcome = Pick<Run, 'status' | 'summary' | 'error' | 'threadId' | 'turnId'>;

const titleOf = ({ name }: Automation): string => `${name} ${new Date().toLocaleDateString('sv')}`;
const settingsOf = ({ providerId, model }: Automation): Config => ({
  ...(providerId && { providerId }),
  ...(model && { model }),
});

/** A run that could not begin gets a thread all the same, or neither the inbox nor a toast would tell of it. */
export function failedStart({ threads }: Parts, automation: Automation, error: string): Outcome {
  const { id: threadId } = threads.create(OWNER, settingsOf(automation), titleOf(automation)).header;
  const message = { input: [{ type: 'text', text: automation.prompt }], canApprove: false } satisfies Message;
  const turn = threads.use(threadId, ({ runner }) => runner.refuse(message, new Refusal('invalid', error)));
  return { status: 'failed', error, threadId, turnId: turn.id };
}

async function newThread(parts: Parts, automation: Automation, stop: AbortSignal): Promise<string> {
  const { baseRef, id } = automation;
  const [worktrees, problem] = await Promise.all([parts.worktrees(), parts.sandboxes.problem()]);
  const usual = await parts.defaults.applyTo(settingsOf(automation));
  // The folder's mode may be one that never asks, or Plan.
  const config = { ...usual, mode: 'agent', sandbox: !problem };
  const title = titleOf(automation);
  const cancel = (): void => parts.checkouts.jobs.find(job => job.id === id)?.stop();
  stop.addEventListener('abort', cancel);
  return worktrees
    .create({ task: title, baseRef, copyDirtyChanges: false }, { id }, worktree =>
      parts.threads.create(OWNER, config, title, { worktree }),
    )
    .then(({ header }) => header.id)
    .finally(() => stop.removeEventListener('abort', cancel));
}

function outcomeOf(thread: Thread, turnId: string): Outcome {
  const turn = thread.record.log.turns.get(turnId);
  const { entries } = thread.items({ limit: 20, descending: true }, turnId);
  const [answer] = entries.flatMap(({ body }) => (body.type === 'agentMessage' ? body.text : []));
  const summary = answer?.slice(0, MAX_SUMMARY_LENGTH);
  if (turn?.status === 'cancelled') return { status: 'cancelled', summary };
  const hasFailedCheck = turn?.check && verdictOf(turn.check) === 'failed';
  const error = turn?.failure?.message ?? (hasFailedCheck ? `The check failed: ${turn.check?.command}` : undefined);
  return { status: error ? 'failed' : 'succeeded', summary, error };
}

async function stopSetup(parts: Parts, { header }: Thread): Promise<void> {
  const worktrees = await parts.worktrees();
  await worktrees.setups.stop(worktrees.of(header));
}

/** A run that has changed nothing leaves only its answer, in an archived thread. */
async function discardIfEmpty(parts: Parts, thread: Thread): Promise<void> {
  const { id: threadId } = thread.header;
  const [worktrees, landings] = await Promise.all([parts.worktrees(), parts.landings()]);
  const record = worktrees.of(thread.header);
  const { work, loss } = await worktrees.stateOf(record);
  if (work?.fileCount !== 0 || loss.files.length + loss.commitCount > 0) return;
  const written = await worktrees.read(record, worktree => Promise.resolve(ignoredWrites(worktree, threadId)));
  const results = written.filter(file => !isRemade(file));
  const tell = (text: string): void => thread.record.addItem({ type: 'systemNotice', kind: 'ignoredResults', text });
  if (results.length > 0)
    return tell(
      `Git ignores all that this run has made, so there is nothing to land. It is kept in ${record.checkout}: ${nameSome(results)}`,
    );
  if (thread.runner.active) return;
  if (written.length > 0) tell(`Its worktree is removed, with what it has installed or built: ${nameSome(written)}`);
  await landings.discard(record, { threadId }, () => Promise.resolve());
}

/** `onTurn` is told once the turn has begun. */
export async function perform(
  parts: Parts,
  automation: Automation,
  onTurn: (turn: { threadId: string; turnId: string }) => void,
): Promise<Outcome> {
  const { prompt, targetThreadId, timeoutSeconds = DEFAULT_TIMEOUT_SECONDS } = automation;
  const overdue = AbortSignal.timeout(timeoutSeconds * 1000);
  const limit = `It was ended at its time limit of ${timeoutSeconds} s.`;
  const threadId = targetThreadId ?? (await newThread(parts, automation, overdue));
  // A thread of the user's keeps the permissions that they have given it.
  const grants = targetThreadId ? undefined : { commands: [], edits: true };
  const message: Message = { input: [{ type: 'text', text: prompt }], canApprove: false, canAnswer: false, grants };
  return parts.threads.use(threadId, async thread => {
    const { runner } = thread;
    while (runner.active && !overdue.aborted) await unlessAborted(runner.turnEnded(), overdue);
    if (overdue.aborted) return { status: 'failed', error: limit };
    const { id: turnId } = await parts.threads.operate(threadId, () => thread.startTurn(message));
    const ended = runner.turnEnded();
    onTurn({ threadId, turnId });
    await unlessAborted(ended, overdue);
    if (runner.active?.turn.id === turnId) runner.active.interrupt(new TurnFailure('timeLimit', limit));
    await ended;
    if (overdue.aborted && !targetThreadId) await stopSetup(parts, thread);
    const outcome = outcomeOf(thread, turnId);
    if (outcome.status === 'succeeded' && !targetThreadId) await discardIfEmpty(parts, thread);
    return outcome;
  });
}
