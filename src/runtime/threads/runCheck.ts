// Run Check: the check as a job of a thread's, between its turns.
import type { Checks } from '../checks/checks';
import { failureMessage } from '../checks/failureText';
import type { CheckResult } from '../checks/model';
import { resultOf, withEarlierBlame } from '../checks/verdict';
import { Refusal } from '../errors';
import type { Turn } from '../history/model';
import type { JobRequest } from '../jobs/job';
import type { Message } from '../model';
import type { Thread } from './thread';

/** With `fix`, which says what its caller can answer, a failure begins a turn that tells the agent. */
export async function runCheck(
  thread: Thread,
  checks: Checks,
  request: JobRequest,
  fix?: Omit<Message, 'input'>,
): Promise<{ check: CheckResult; turn?: Turn }> {
  const { command } = checks.settings;
  const { checkout } = thread;
  thread.record.requireUnarchived();
  thread.runner.requireIdle();
  checkout.requireExists();
  if (!command) throw new Refusal('invalid', 'The folder has no check.');
  const { check, run } = await thread.runJob('check', request, async job => {
    const { id, check: earlier } = thread.header;
    const checker = await checks.in(checkout);
    checker.recall(earlier);
    const checked = await checker.run(command, { stop: job.signal, observe: () => job.observe(command) });
    if (!checked) throw new Refusal('cancelled', 'The check was stopped.');
    const stored = await checker.withChangedTests(checked.check, earlier, id);
    thread.setOutcome({ check: withEarlierBlame(stored, earlier) });
    (await checkout.changes()).noteLaterWrites(id, checked.written, 'duringCheck');
    return { check: resultOf(stored), run: checked.run };
  });
  // A message that the user has sent meanwhile goes first, and its turn is checked in the usual way.
  if (!fix || check.status === 'passed' || thread.activity.activeTurnId) return { check };
  const text = failureMessage(command, run);
  return { check, turn: thread.runner.sendFailure({ ...fix, input: [{ type: 'text', text }] }, check) };
}
