// A turn's check: run it, find out whether a failure is the turn's, and if so tell the agent.
import { randomUUID } from 'node:crypto';
import { errorMessage } from '../../system/errors';
import type { TurnSoFar, TurnRecording } from '../changes/capture/turnRecorder';
import type { Checked, Checker } from '../checks/checker';
import { failureMessage, hasNewFailures } from '../checks/failureText';
import type { CheckPurpose, CheckResult, CheckWatch, StoredCheck } from '../checks/model';
import { isOnSameFiles, resultOf, withEarlierBlame } from '../checks/verdict';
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
  threadId: string;
  root: string;
  recording: TurnRecording;
  /** The thread's result from before this turn. */
  earlier?: StoredCheck | null;
  save: (check: StoredCheck) => void;
  log: (message: string) => void;
}

export class TurnCheck {
  /** The thread's latest result, which after a first attempt is the failure that the agent was sent. */
  private latest?: StoredCheck | null;

  /** `result` is given for a turn that begins with a failure to fix. */
  constructor(
    private readonly command: string,
    private readonly context: CheckContext,
    public result?: CheckResult,
  ) {
    this.latest = context.earlier;
    context.checker.recall(context.earlier);
  }

  /** A failure that the agent is to fix is left with the turn, as its next input. */
  async run(stop: AbortSignal): Promise<void> {
    const { active, checker, threadId, recording } = this.context;
    const { latest } = this;
    const attempts = (this.result?.attempts ?? 0) + 1;
    const progress = await recording.soFar();
    // Without snapshots, any call that can write may have.
    if (attempts === 1 && !(progress?.hasChanged ?? active.monitor.windows.length > 0)) return;
    const watch: CheckWatch = {
      stop,
      observe: (purpose, cwd) => this.asItem(purpose, cwd),
      note: text => active.notice('agentNotice', text),
      onBlocked: active.onCheckBlocked,
    };
    const checked = await checker.run(this.command, watch);
    if (!checked) return;
    const check = await checker.withChangedTests({ ...checked.check, attempts }, latest, threadId, progress?.own);
    this.keep(check);
    if (check.status === 'passed' || check.flaky || check.changedDuringRun || attempts >= MAX_ATTEMPTS) return;
    // The agent has had this failure, and has changed nothing.
    if (attempts > 1 && latest && isOnSameFiles(check, latest)) return;
    const excuse = await this.excuseFor(checked, attempts === 1 ? progress : undefined, watch);
    if (stop.aborted) return;
    if (excuse) this.keep({ ...check, ...excuse });
    else active.tell(failureMessage(this.command, checked.run));
  }

  private keep(check: StoredCheck): void {
    this.latest = check;
    this.result = resultOf(check);
    this.context.save(withEarlierBlame(check, this.context.earlier));
  }

  /** Why a failure is not the turn's, if that can be found out. With `progress`, it may also be older than the turn. */
  private async excuseFor(
    checked: Checked,
    progress: TurnSoFar | undefined,
    watch: CheckWatch,
  ): Promise<Partial<StoredCheck> | undefined> {
    const { checker, root, log } = this.context;
    try {
      if (!(await checker.failsWithoutRewrites(checked, watch)))
        return { files: [], isStale: true, changedDuringRun: true };
      if (!progress) return undefined;
      const older = await checker.failureWithout(
        checked,
        progress.own,
        progress.isAlone ? progress.first : undefined,
        watch,
      );
      return older && { failedBefore: true, hasNewFailures: hasNewFailures(older, checked.run, root) || undefined };
    } catch (error) {
      if (!watch.stop.aborted) log(`The check was not tried in a copy: ${errorMessage(error)}`);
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
