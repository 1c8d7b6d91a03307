// A turn's check: run it, find out whether a failure is the turn's, and if so tell the agent.
import { unlessAborted } from '../../system/async';
import { errorMessage } from '../../system/errors';
import type { Progress, TurnRecording } from '../changes/capture/turnRecorder';
import type { ChangeTracker } from '../changes/changeTracker';
import type { Checkout } from '../checkouts/checkout';
import type { ActiveTurn } from './activeTurn';
import type { CheckoutChecks, Checks } from '../checks/checks';
import { failureMessage, hasNewFailures } from '../checks/failureText';
import type { CheckResult, Run, Runner, StoredCheck } from '../checks/model';
import { runAsItem } from './runAsItem';
import { failureWithoutTurn } from '../checks/withoutTurn';

const MAX_ATTEMPTS = 3;
const PASSED: Run = { exitCode: 0, output: '' };

/** Why a turn runs the check: because it may have changed files, or because the user asked, with or without a mend. */
export type CheckReason = 'afterTurn' | 'asked' | 'askedToMend';

type Origin = Pick<CheckResult, 'failedBefore' | 'hasNewFailures'>;

export interface CheckContext {
  active: ActiveTurn;
  checks: Checks;
  checkout: Checkout;
  tracker: ChangeTracker;
  recording: TurnRecording;
  /** The thread's result from before this turn. */
  earlier?: StoredCheck | null;
  save: (check: StoredCheck) => void;
  log: (message: string) => void;
}

export class CheckStage {
  result?: CheckResult;
  private readonly shared: CheckoutChecks;
  private readonly runner: Runner;

  constructor(
    private readonly command: string,
    private readonly reason: CheckReason,
    private readonly context: CheckContext,
  ) {
    const { active, checks, checkout, earlier } = context;
    this.shared = checks.in(checkout);
    this.runner = (script, place, stop) => runAsItem(active.items, checks, { ...place, script, command }, stop);
    // A failure is of no use without its output, which is not stored.
    if (earlier?.command === command && earlier.status === 'passed') this.remember(earlier.files, PASSED);
  }

  /** A failure that the agent is to mend is left with the turn, as its next input. */
  async run(stop: AbortSignal): Promise<void> {
    const { active, checkout, recording, save } = this.context;
    const progress = this.reason === 'afterTurn' && !this.result ? await recording.soFar() : 'settled';
    // Without snapshots, any call that can write may have.
    if (progress === undefined ? active.activity.windows.length === 0 : progress !== 'settled' && !progress.hasChanged)
      return;
    const ran = await this.inQueue(() => this.runOnFiles(stop), stop);
    if (!ran) return;
    const { run, files, isStale } = ran;
    const status = run.exitCode === 0 ? 'passed' : 'failed';
    const attempts = (this.result?.attempts ?? 0) + 1;
    const keep = (origin?: Origin): void => {
      this.result = { command: this.command, status, exitCode: run.exitCode, attempts, ...origin };
      save({ ...this.result, ...this.originInThread(status, files), files, isStale });
    };
    keep();
    const mayMend = status === 'failed' && this.reason !== 'asked' && attempts < MAX_ATTEMPTS;
    const older = mayMend && typeof progress === 'object' ? await this.olderFailure(progress, run, stop) : undefined;
    this.remember(files, status === 'passed' ? PASSED : run);
    if (older) keep({ failedBefore: true, hasNewFailures: hasNewFailures(older, run, checkout.root) || undefined });
    else if (mayMend && !stop.aborted) active.tell(failureMessage(this.command, run));
  }

  /** What an earlier turn broke stays the thread's doing, and a repeat on the same files changes nothing about whose it is. */
  private originInThread(status: CheckResult['status'], files: string[]): Origin {
    const { earlier } = this.context;
    if (status === 'passed' || earlier?.status !== 'failed' || earlier.command !== this.command) return {};
    const { failedBefore, hasNewFailures } = earlier;
    const isSame = files.some(fingerprint => earlier.files.includes(fingerprint));
    return isSame || !failedBefore || hasNewFailures ? { failedBefore, hasNewFailures } : {};
  }

  /** A stop does not wait for another thread's run, but it does for the end of this one's processes. */
  private async inQueue<T>(work: () => Promise<T>, stop: AbortSignal): Promise<T | undefined> {
    let running: Promise<T> | undefined;
    await unlessAborted(
      this.shared.queue(() => (stop.aborted ? undefined : (running = work()))),
      stop,
    );
    const result = await running;
    return stop.aborted ? undefined : result;
  }

  /**
   * A result also holds for the files that the run leaves, if only its own outputs differ. Where it has rewritten
   * others, as a formatter does, a second run tells: those that change again are outputs too.
   */
  private async runOnFiles(
    stop: AbortSignal,
    rewritten?: string[],
  ): Promise<{ run: Run; files: string[]; isStale?: boolean }> {
    const { tracker, checkout } = this.context;
    const { outputs } = this.shared;
    const { result: run, files } = await tracker.apart(() =>
      this.runner(this.command, { cwd: checkout.root, purpose: 'check' }, stop),
    );
    if (!files) return { run, files: [] };
    const { before, after, changed, byOthers } = files;
    for (const { path, before: was } of changed)
      if (!byOthers.has(path) && (!was || rewritten?.includes(path))) outputs.add(path);
    const others = changed.flatMap(({ path }) => (outputs.has(path) && !byOthers.has(path) ? [] : path));
    if (others.length === 0) return { run, files: [...new Set([before, after])] };
    const mayRepeat = run.exitCode === 0 && !rewritten && !stop.aborted && !others.some(path => byOthers.has(path));
    return mayRepeat ? this.runOnFiles(stop, others) : { run, files: [before], isStale: true };
  }

  /** How it fails without the turn's changes. Undefined if it does not, or if that cannot be found out. */
  private async olderFailure(
    { first, own, isAlone }: Progress,
    failure: Run,
    stop: AbortSignal,
  ): Promise<Run | undefined> {
    const { tracker, checks, checkout, log } = this.context;
    try {
      const known = isAlone && this.shared.known.get(this.keyOf(await tracker.fingerprint(first)));
      if (known) return known === PASSED ? undefined : known;
      const subject = { command: this.command, root: checkout.root, edits: own, failure };
      const tools = { folder: checks.options.folder, store: tracker.store, run: this.runner };
      return await this.inQueue(() => failureWithoutTurn(subject, tools, stop), stop);
    } catch (error) {
      if (!stop.aborted) log(`The check was not tried without the turn's changes: ${errorMessage(error)}`);
      return undefined;
    }
  }

  private remember(files: string[], run: Run): void {
    for (const fingerprint of files) this.shared.known.set(this.keyOf(fingerprint), run);
  }

  private keyOf(fingerprint: string): string {
    return `${fingerprint} ${this.command}`;
  }
}
