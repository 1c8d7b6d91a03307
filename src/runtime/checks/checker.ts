// Runs the check on one checkout, and keeps each result by the files' fingerprint. It knows no turn.
import { LRUCache } from 'lru-cache';
import pLimit, { type LimitFunction } from 'p-limit';
import { inQueue } from '../../system/async';
import { errorMessage } from '../../system/errors';
import { deltasOf, pathsOf, type Change, type Edit, type Snapshot } from '../changes/model';
import { checkLogsFolder } from '../changes/store/layout';
import { sumOf } from '../changes/timeline/sum';
import type { Checkout } from '../checkouts/checkout';
import { variablesMoved } from '../checkouts/surroundings';
import { withChangedTests } from './changedTests';
import { CheckLog } from './checkLog';
import { lacksDependency } from './failureText';
import type { CheckOptions, CheckPurpose, CheckRun, CheckWatch, StoredCheck } from './model';
import type { Run, ScriptOptions } from '../jobs/runScript';
import { environmentInCopy, failureWithout } from './withoutEdits';

const MAX_KNOWN_RESULTS = 20;
const PASSED: Run = { exitCode: 0, output: '' };
/** From before this process. Its output is not stored. */
const FAILED_EARLIER: Run = { output: '' };

export interface Checked {
  run: CheckRun;
  check: StoredCheck;
  /** The files that it wrote. */
  written: Change[];
  /** Those of them that were there before, and are not known as its outputs. Somebody else may have changed them. */
  rewritten: Change[];
}

interface Options extends CheckOptions {
  timeoutSeconds: () => number;
  /** Where it waits for the folder's other checks, unless they may run together. */
  sharedQueue: () => LimitFunction | undefined;
}

export class Checker {
  /** Two runs in one place would share ports and build folders. */
  private readonly queue = pLimit(1);
  /** By fingerprint and command. */
  private readonly known = new LRUCache<string, Run>({ max: MAX_KNOWN_RESULTS });
  /** The files that the check is known to write. */
  private readonly outputs = new Set<string>();

  constructor(
    private readonly checkout: Checkout,
    private readonly options: Options,
  ) {}

  /** Undefined after a stop. */
  async run(command: string, watch: CheckWatch): Promise<Checked | undefined> {
    const checked = await this.whenFree(watch, () => this.runOnFiles(command, watch));
    if (!checked || watch.stop.aborted) return undefined;
    const { check, run } = checked;
    const last = check.files.map(fingerprint => this.known.get(`${fingerprint} ${command}`)).find(Boolean);
    const flaky = last && (last === PASSED) !== (run.exitCode === 0) && ![last, run].some(lacksDependency);
    for (const fingerprint of check.files)
      this.known.set(`${fingerprint} ${command}`, run.exitCode === 0 ? PASSED : run);
    return flaky ? { ...checked, check: { ...check, flaky } } : checked;
  }

  /** Takes in a result from before this process. */
  recall(check: StoredCheck | null | undefined): void {
    for (const key of check?.files.map(fingerprint => `${fingerprint} ${check.command}`) ?? [])
      if (!this.known.has(key)) this.known.set(key, check?.status === 'passed' ? PASSED : FAILED_EARLIER);
  }

  /** The result with the tests that the thread has changed. `running` is what its present turn has done so far. */
  async withChangedTests(
    check: StoredCheck,
    earlier: StoredCheck | null | undefined,
    threadId: string,
    running: Edit[] = [],
  ): Promise<StoredCheck> {
    const tracker = await this.checkout.changes();
    try {
      return await tracker.store.use(async objects => {
        const sum = await sumOf(objects, [...tracker.ownEdits(threadId), ...running]);
        const changes = sum.filter(({ ignored }) => !ignored);
        return withChangedTests(check, earlier, { root: this.checkout.root, changes, blobs: objects.blobs() });
      });
    } catch (error) {
      // The check also runs where nothing can be recorded.
      tracker.store.options.log(`The thread's tests were not compared: ${errorMessage(error)}`);
      return { ...check, testsChanged: earlier?.testsChanged, atFailure: earlier?.atFailure };
    }
  }

  /** Whether it fails on the files as they were when it began, too. */
  async failsWithoutRewrites(checked: Checked, watch: CheckWatch): Promise<boolean> {
    if (checked.rewritten.length === 0) return true;
    const edits = checked.rewritten.map((change): Edit => ({ ...change, author: 'duringCheck', state: 'applied' }));
    const ofCopy: CheckWatch = { ...watch, observe: (_, cwd) => watch.observe('checkOfCopy', cwd) };
    return !!(await this.failureWithout(checked, edits, undefined, ofCopy));
  }

  /**
   * How the check fails without these edits. Undefined if it does not, or if that cannot be found out. `without` is the
   * checkout as it is but for them, where a snapshot has that.
   */
  async failureWithout(
    { check: { command }, run: failure }: Checked,
    edits: Edit[],
    without: Snapshot | undefined,
    watch: CheckWatch,
  ): Promise<Run | undefined> {
    const { root } = this.checkout;
    const tracker = await this.checkout.changes();
    const known = without && this.known.get(`${await tracker.fingerprint(without)} ${command}`);
    if (known && known !== FAILED_EARLIER) return known === PASSED ? undefined : known;
    return this.whenFree(watch, () =>
      failureWithout(tracker.store, { root, edits, failure }, watch.stop, (copy, purpose) =>
        this.runIn(copy, command, purpose, watch),
      ),
    );
  }

  /** Runs it on the files of a checkout that stands in for this one. No result is kept. Undefined after a stop. */
  runInStandIn(
    standIn: Checkout,
    command: string,
    purpose: CheckPurpose,
    watch: CheckWatch,
  ): Promise<CheckRun | undefined> {
    return this.whenFree(watch, () => this.runIn(standIn.root, command, purpose, watch, standIn));
  }

  private whenFree<T>({ stop, note }: CheckWatch, work: () => Promise<T>): Promise<T | undefined> {
    return inQueue(this.queue, stop, () => {
      const shared = this.options.sharedQueue();
      if (shared?.activeCount) note('Another check of this folder runs first.');
      return shared ? inQueue(shared, stop, work) : work();
    });
  }

  /**
   * A result also holds for the files that the run leaves, if only its own outputs differ. Where it has rewritten
   * others, as a formatter does, a second run tells: those that change again are outputs too.
   */
  private async runOnFiles(command: string, watch: CheckWatch, inFirstRun?: string[]): Promise<Checked> {
    const tracker = await this.checkout.changes();
    const { result: run, files } = await tracker.aroundCheck(() =>
      this.runIn(this.checkout.root, command, 'check', watch),
    );
    const status = run.exitCode === 0 ? 'passed' : 'failed';
    const check: StoredCheck = { command, status, exitCode: run.exitCode, attempts: 1, files: [] };
    if (!files) return { run, check, written: [], rewritten: [] };

    const { before, after, changed, byOthers } = files;
    const written = changed.filter(({ path }) => !byOthers.has(path));
    for (const { path, before: was } of written.flatMap(deltasOf))
      if (!was || inFirstRun?.includes(path)) this.outputs.add(path);
    const rewritten = written.filter(change => pathsOf(change).some(path => !this.outputs.has(path)));
    const checked = (more: Partial<StoredCheck>): Checked => ({
      run,
      written,
      rewritten,
      check: { ...check, ...more },
    });
    if (changed.flatMap(pathsOf).some(path => byOthers.has(path)))
      return checked({ isStale: true, changedDuringRun: true });
    if (rewritten.length === 0) return checked({ files: [...new Set([before, after])] });
    if (status === 'failed' || inFirstRun || watch.stop.aborted) return checked({ isStale: true });
    const second = await this.runOnFiles(command, watch, rewritten.flatMap(pathsOf));
    return { ...second, written: [...written, ...second.written], rewritten: [...rewritten, ...second.rewritten] };
  }

  /** `cwd` is `place`, or a copy of it. */
  private async runIn(
    cwd: string,
    command: string,
    purpose: CheckPurpose,
    { observe, stop, onBlocked }: CheckWatch,
    place = this.checkout,
  ): Promise<CheckRun> {
    const { environment, workspace, folder, reaper, timeoutSeconds } = this.options;
    const login = await environment();
    const { variables, notices } = await place.surroundings.addTo(login);
    // `CI` keeps test runners from watching, and from writing the snapshots that they are meant to compare with.
    const env = {
      CI: 'true',
      ...login,
      ...variablesMoved(variables, place.root, cwd),
      DOTCRAFT_SOURCE_TREE_PATH: workspace,
    };
    const observer = observe(purpose, cwd);
    for (const notice of notices) observer.write(`${notice}\n`);
    const log = purpose === 'check' ? new CheckLog(checkLogsFolder(folder)) : undefined;
    const write = (text: string): void => {
      log?.write(text);
      observer.write(text);
    };
    const options: ScriptOptions = {
      cwd,
      env: purpose === 'check' ? env : environmentInCopy(cwd, env),
      timeoutSeconds: timeoutSeconds(),
      reaper,
      observer: { write, end: end => observer.end(end) },
      stop,
    };
    const run = await place.run(command.replaceAll(this.checkout.root, cwd), options, onBlocked);
    if (run.exitCode !== 0 && !stop.aborted) return { ...run, logFile: log?.keep() };
    log?.remove();
    return run;
  }
}
