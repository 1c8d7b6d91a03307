// A turn's check: run it, find out whether a failure is the turn's, and if so tell the agent.
import { randomUUID } from 'node:crypto';
import { errorMessage } from '../../system/errors';
import type { TurnSoFar, TurnRecording } from '../changes/capture/turnRecorder';
import type { Checked, Checker } from '../checks/checker';
import { failureMessage, hasNewFailures } from '../checks/failureText';
import type { CheckPurpose, CheckResult, CheckWatch, StoredCheck } from '../checks/model';
import type { Run } from '../jobs/runScript';
import { withEarlierBlame } from '../checks/verdict';
import type { BodyOf, Item } from '../history/model';
import type { CommandObserver } from '../model';
import { clip, extend } from '../text';
import type { ActiveTurn } from './activeTurn';

const MAX_ATTEMPTS = 3;
/** A flood of output then costs clients no more than a few clipped pieces a second. */
const REPORT_EVERY_MS = 100;

export interface CheckContext {
  active: ActiveTurn;
  checker: Checker;
  root: string;
  recording: TurnRecording;
  /** The thread's result from before this turn. */
  earlier?: StoredCheck | null;
  save: (check: StoredCheck) => void;
  log: (message: string) => void;
}

export class TurnCheck {
  /** `result` is given for a turn that begins with a failure to fix. */
  constructor(
    private readonly command: string,
    private readonly context: CheckContext,
    public result?: CheckResult,
  ) {
    context.checker.recall(context.earlier);
  }

  /** A failure that the agent is to fix is left with the turn, as its next input. */
  async run(stop: AbortSignal): Promise<void> {
    const { active, checker, root, recording } = this.context;
    const progress = this.result ? undefined : await recording.soFar();
    // Without snapshots, any call that can write may have.
    if (!this.result && !(progress?.hasChanged ?? active.monitor.windows.length > 0)) return;
    const watch: CheckWatch = { stop, observe: (purpose, cwd) => this.asItem(purpose, cwd) };
    const checked = await checker.run(this.command, watch);
    if (!checked) return;
    const check = { ...checked.check, attempts: (this.result?.attempts ?? 0) + 1 };
    this.keep(check);
    if (check.status === 'passed' || check.attempts >= MAX_ATTEMPTS) return;
    const older = progress && (await this.olderFailure(checked, progress, watch));
    if (older)
      this.keep({
        ...check,
        failedBefore: true,
        hasNewFailures: hasNewFailures(older, checked.run, root) || undefined,
      });
    else if (!stop.aborted) active.tell(failureMessage(this.command, checked.run));
  }

  private keep(check: StoredCheck): void {
    const { command, status, exitCode, attempts, failedBefore, hasNewFailures } = check;
    this.result = { command, status, exitCode, attempts, failedBefore, hasNewFailures };
    this.context.save(withEarlierBlame(check, this.context.earlier));
  }

  private async olderFailure(
    checked: Checked,
    { first, own, isAlone }: TurnSoFar,
    watch: CheckWatch,
  ): Promise<Run | undefined> {
    try {
      const older = await this.context.checker.failureWithout(checked, own, isAlone ? first : undefined, watch);
      return watch.stop.aborted ? undefined : older;
    } catch (error) {
      if (!watch.stop.aborted)
        this.context.log(`The check was not tried without the turn's changes: ${errorMessage(error)}`);
      return undefined;
    }
  }

  private asItem(purpose: CheckPurpose, cwd: string): CommandObserver {
    const { items } = this.context.active;
    const item: Item<BodyOf<'commandExecution'>> = items.start({
      type: 'commandExecution',
      callId: `check_${randomUUID()}`,
      command: this.command,
      cwd,
      purpose,
      output: '',
      outcome: 'inProgress',
    });
    let pending = '';
    const report = (): void => {
      if (pending) items.append(item, clip(pending));
      pending = '';
    };
    const timer = setInterval(report, REPORT_EVERY_MS);
    return {
      write: text => (pending = extend(pending, text)),
      end: end => {
        clearInterval(timer);
        report();
        items.complete(item, end);
      },
    };
  }
}
