// Runs the check on one checkout, and keeps each result by the files' fingerprint. It knows no thread and no turn.
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { inQueue } from '../../system/async';
import { deltasOf, pathsOf, type Change, type Edit, type Snapshot } from '../changes/model';
import type { Checkout } from '../checkouts/checkout';
import type { CheckOptions, CheckPurpose, CheckWatch, StoredCheck } from './model';
import { runScript, type Run } from '../jobs/runScript';
import { environmentInCopy, failureWithout } from './withoutEdits';

const MAX_KNOWN_RESULTS = 20;
const PASSED: Run = { exitCode: 0, output: '' };

export interface Checked {
  run: Run;
  check: StoredCheck;
  /** The files that it wrote. */
  written: Change[];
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
    private readonly options: CheckOptions & { timeoutSeconds: () => number },
  ) {}

  /** Undefined after a stop. */
  async run(command: string, watch: CheckWatch): Promise<Checked | undefined> {
    const checked = await inQueue(this.queue, watch.stop, () => this.runOnFiles(command, watch));
    if (!checked || watch.stop.aborted) return undefined;
    this.remember(checked.check, checked.run.exitCode === 0 ? PASSED : checked.run);
    return checked;
  }

  /** Takes in a result from before this process. A failure is of no use without its output, which is not stored. */
  recall(check: StoredCheck | null | undefined): void {
    if (check?.status === 'passed') this.remember(check, PASSED);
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
    if (known) return known === PASSED ? undefined : known;
    return inQueue(this.queue, watch.stop, () =>
      failureWithout(tracker.store, { root, edits, failure }, watch.stop, (copy, purpose) =>
        this.runIn(copy, command, purpose, watch),
      ),
    );
  }

  /**
   * A result also holds for the files that the run leaves, if only its own outputs differ. Where it has rewritten
   * others, as a formatter does, a second run tells: those that change again are outputs too.
   */
  private async runOnFiles(command: string, watch: CheckWatch, rewritten?: string[]): Promise<Checked> {
    const tracker = await this.checkout.changes();
    const { result: run, files } = await tracker.aroundCheck(() =>
      this.runIn(this.checkout.root, command, 'check', watch),
    );
    const status = run.exitCode === 0 ? 'passed' : 'failed';
    const check: StoredCheck = { command, status, exitCode: run.exitCode, attempts: 1, files: [] };
    if (!files) return { run, check, written: [] };

    const { before, after, changed, byOthers } = files;
    const written = changed.filter(({ path }) => !byOthers.has(path));
    for (const { path, before: was } of written.flatMap(deltasOf))
      if (!was || rewritten?.includes(path)) this.outputs.add(path);
    const others = changed.flatMap(pathsOf).filter(path => byOthers.has(path) || !this.outputs.has(path));
    if (others.length === 0) return { run, written, check: { ...check, files: [...new Set([before, after])] } };
    if (status === 'failed' || rewritten || watch.stop.aborted || others.some(path => byOthers.has(path)))
      return { run, written, check: { ...check, files: [before], isStale: true } };
    const second = await this.runOnFiles(command, watch, others);
    return { ...second, written: [...written, ...second.written] };
  }

  /** `cwd` is the checkout, or a copy of it. */
  private async runIn(
    cwd: string,
    command: string,
    purpose: CheckPurpose,
    { observe, stop }: CheckWatch,
  ): Promise<Run> {
    const { environment, workspace, reaper, timeoutSeconds } = this.options;
    // `CI` keeps test runners from watching, and from writing the snapshots that they are meant to compare with.
    const env = { CI: 'true', ...(await environment()), DOTCRAFT_SOURCE_TREE_PATH: workspace };
    return runScript(command.replaceAll(this.checkout.root, cwd), {
      cwd,
      env: purpose === 'check' ? env : environmentInCopy(cwd, env),
      timeoutSeconds: timeoutSeconds(),
      reaper,
      observer: observe(purpose, cwd),
      stop,
    });
  }

  private remember({ files, command }: StoredCheck, run: Run): void {
    for (const fingerprint of files) this.known.set(`${fingerprint} ${command}`, run);
  }
}
