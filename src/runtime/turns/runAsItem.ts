// One run of the check, as an item of a turn.
import { randomUUID } from 'node:crypto';
import { runScript } from '../jobs/runScript';
import type { BodyOf } from '../history/model';
import { clip, extend } from '../text';
import type { TurnItems } from './turnItems';
import type { Checks } from '../checks/checks';
import type { Run, RunPlace } from '../checks/model';

/** A flood of output then costs clients no more than a few clipped pieces a second. */
const REPORT_EVERY_MS = 100;

export async function runAsItem(
  items: TurnItems,
  { options, timeoutSeconds }: Checks,
  { script, command, cwd, purpose, adapt }: RunPlace & { script: string; command: string },
  stop: AbortSignal,
): Promise<Run> {
  const item = items.start<BodyOf<'commandExecution'>>({
    ...{ type: 'commandExecution', callId: `check_${randomUUID()}`, command, cwd, purpose },
    ...{ output: '', outcome: 'inProgress' },
  });
  // `CI` keeps test runners from watching, and from writing the snapshots that they are meant to compare with.
  const env = { CI: 'true', ...(await options.environment()), DOTCRAFT_SOURCE_TREE_PATH: options.workspace };
  const limit = new AbortController();
  const [expire, timeUp] = [(): void => limit.abort(), timeoutSeconds * 1000];
  const deadline = setTimeout(expire, timeUp);
  const place = { cwd, env: adapt?.(env) ?? env, reaper: options.reaper };
  const { output, exited } = runScript(script, place, AbortSignal.any([stop, limit.signal]));
  let pending = '';
  const report = (): void => {
    if (pending) items.append(item, pending);
    pending = '';
  };
  const timer = setInterval(report, REPORT_EVERY_MS);
  output.on('data', (text: string) => (pending = extend(pending, text)));
  const exit = await exited;
  clearTimeout(deadline);
  clearInterval(timer);
  if (limit.signal.aborted) pending += `\nThe check was ended at its time limit of ${timeoutSeconds} s.\n`;
  pending = clip(pending + (exit.error?.message ?? ''));
  report();
  // A shell says 127 too for what it cannot start.
  const exitCode = stop.aborted || limit.signal.aborted ? undefined : (exit.exitCode ?? 127);
  const outcome = stop.aborted ? 'cancelled' : exitCode === 0 ? 'completed' : 'failed';
  return { exitCode, output: items.complete(item, { outcome, exitCode }).body.output };
}
