// Run Check: the check as a job of a thread's, between its turns.
import type { Checks } from '../checks/checks';
import { failureMessage } from '../checks/failureText';
import type { CheckResult, CheckRun, CheckWatch, StoredCheck } from '../checks/model';
import { resultOf, withEarlierBlame } from '../checks/verdict';
import { Refusal } from '../errors';
import type { Turn } from '../history/model';
import type { Job, JobRequest } from '../jobs/job';
import type { Message } from '../model';
import { onceEach } from '../sandbox/refusalText';
import type { Thread } from './thread';

export const watchOf = (job: Job, command: string, isConfined: boolean): CheckWatch => ({
  stop: job.signal,
  observe: () => job.observe(command),
  note: text => job.note(text),
  onBlocked: isConfined ? onceEach(text => job.note(text)) : undefined,
});

/** Runs the check on the thread's files, and makes that its result. */
export async function checkThread(
  thread: Thread,
  checks: Checks,
  command: string,
  job: Job,
): Promise<{ check: StoredCheck; run: CheckRun }> {
  const { checkout } = thread;
  const { id, check: earlier } = thread.header;
  const checker = await checks.in(checkout);
  checker.recall(earlier);
  const checked = await checker.run(command, watchOf(job, command, thread.isConfined));
  if (!checked) throw new Refusal('cancelled', 'The check was stopped.');
  const check = await checker.withChangedTests(checked.check, earlier, id);
  thread.setOutcome({ check: withEarlierBlame(check, earlier) });
  (await checkout.changes()).noteLaterWrites(id, checked.written, 'duringCheck');
  return { check, run: checked.run };
}

/** The work has failed on other files than its own. Tests that it changes from now on are changed after a failure. */
export async function noteFailureElsewhere(
  thread: Thread,
  checks: Checks,
  command: string,
  { exitCode }: CheckRun,
): Promise<void> {
  const { id, check: earlier } = thread.header;
  if (earlier?.status === 'failed') return;
  const failure: StoredCheck = { command, status: 'failed', exitCode, attempts: 1, files: [], isStale: true };
  thread.setOutcome({ check: await (await checks.in(thread.checkout)).withChangedTests(failure, earlier, id) });
}

/** With `fix`, which says what its caller can answer, a failure begins a turn that tells the agent. */
export async function runCheck(
  thread: Thread,
  checks: Checks,
  request: JobRequest,
  fix?: Omit<Message, 'input'>,
): Promise<{ check: CheckResult; turn?: Turn }> {
  const { command } = checks.settings;
  thread.record.requireUnarchived();
  thread.runner.requireIdle();
  thread.checkout.requireExists();
  if (!command) throw new Refusal('invalid', 'The folder has no check.');
  const { check: stored, run } = await thread.runJob('check', request, job =>
    checkThread(thread, checks, command, job),
  );
  const check = resultOf(stored);
  // A message that the user has sent meanwhile goes first, and its turn is checked in the usual way.
  if (!fix || check.status === 'passed' || thread.activity.activeTurnId) return { check };
  const text = failureMessage(command, run);
  return { check, turn: thread.runner.sendFailure({ ...fix, input: [{ type: 'text', text }] }, check) };
}
