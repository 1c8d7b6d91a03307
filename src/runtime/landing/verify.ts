// Runs the check on exactly the files that a base would get, unless they have a result already.
import { LRUCache } from 'lru-cache';
import { namesDependencies } from '../../system/fs/suggestions';
import { ignoredWork } from '../checkouts/worktrees/notWork';
import { readWork } from '../checkouts/worktrees/work';
import type { CheckRun } from '../checks/model';
import { Refusal } from '../errors';
import type { Repository } from '../git/repository';
import type { Job } from '../jobs/job';
import { checkThread, watchOf } from '../threads/runCheck';
import type { Parts } from './model';
import type { Candidate } from './prepare';
import { PrivateCheckout } from './privateCheckout';

export interface Failure {
  command: string;
  run: CheckRun;
  /** It was the set-up that failed. */
  isSetup?: boolean;
  /** The dependencies were copied from a worktree that has other ones than these files name. */
  hasOtherDependencies?: boolean;
}

/** By tree and commands. A failure is not kept beyond its landing, since the user may mend its cause outside the files. */
const passed = new WeakMap<Parts, LRUCache<string, true>>();
const MAX_KNOWN_PASSES = 100;

/** For one landing. */
export class Verifier {
  private readonly failures = new Map<string, Failure>();
  private readonly passes: LRUCache<string, true>;
  private readonly setup?: string;
  private checkout?: PrivateCheckout;

  constructor(
    private readonly parts: Parts,
    private readonly folder: Repository,
    private readonly command: string,
    private readonly job: Job,
  ) {
    this.setup = parts.worktrees.setupCommand.command;
    this.passes = passed.get(parts) ?? new LRUCache({ max: MAX_KNOWN_PASSES });
    passed.set(parts, this.passes);
  }

  /** `candidates` are the threads that are being landed on `base`. */
  async failureOf(commit: string, candidates: Candidate[], base: string): Promise<Failure | undefined> {
    const tree = await this.folder.git.text(['rev-parse', `${commit}^{tree}`]);
    const key = JSON.stringify([tree, this.command, this.setup]);
    if (this.passes.has(key) || this.failures.has(key)) return this.failures.get(key);
    const holder = candidates.find(({ to }) => to === tree);
    const result =
      (holder && (await this.inWorktree(holder))) ?? (await this.inPrivateCheckout(commit, candidates, base));
    if (this.job.signal.aborted) throw new Refusal('cancelled', 'The check was stopped.');
    if (result === 'passed') this.passes.set(key, true);
    else this.failures.set(key, result);
    return this.failures.get(key);
  }

  async close(): Promise<void> {
    await this.checkout?.close();
  }

  /** Undefined unless the worktree has exactly these files, before and after. */
  private async inWorktree({ landing, to, leftOut }: Candidate): Promise<Failure | 'passed' | undefined> {
    const isExact = (others: Candidate['leftOut']): boolean =>
      others.every(({ origin, isChanged }) => origin !== 'carried' && !isChanged);
    if (!isExact(leftOut)) return undefined;
    const { thread, tracker } = landing;
    // With no set-up, the private checkout would get copies of those too.
    if (this.setup && ignoredWork(landing, thread.header.id).length > 0) return undefined;
    const { check: known } = thread.header;
    const fingerprint = (): Promise<string | undefined> =>
      tracker.snapshot().then(
        snapshot => tracker.fingerprint(snapshot),
        () => undefined,
      );
    const files = await fingerprint();
    const work = await readWork(landing);
    if (!files || work.to !== to || !isExact(work.leftOut) || files !== (await fingerprint())) return undefined;
    if (known?.status === 'passed' && known.command === this.command && known.files.includes(files)) return 'passed';
    const { check, run } = await checkThread(thread, this.parts.checks, this.command, this.job);
    if (!check.files.includes(files)) return undefined;
    // A fresh set-up tells whether only its dependencies were out of date.
    return check.status === 'passed' ? 'passed' : this.setup ? undefined : { command: this.command, run };
  }

  private async inPrivateCheckout(commit: string, candidates: Candidate[], base: string): Promise<Failure | 'passed'> {
    const { parts, command, setup, job } = this;
    const checkout = (this.checkout ??= new PrivateCheckout(parts, this.folder, job));
    const isConfined = candidates.some(({ landing }) => landing.thread.isConfined);
    const failed =
      setup &&
      (await (isConfined
        ? checkout.prepareConfined(commit, setup, base)
        : checkout.prepareWithSetup(commit, setup, false)));
    if (failed) return { command: setup, run: failed, isSetup: true };
    const lenders = candidates.map(({ landing }) => landing.repository);
    const hasCopies = !setup && (await checkout.prepareWithCopies(commit, lenders, isConfined));
    const checker = await parts.checks.in(parts.checkouts.folder);
    const standIn = parts.checkouts.at(checkout.root);
    const run = await checker.runInStandIn(
      standIn,
      command,
      hasCopies ? 'checkOfCopy' : 'check',
      watchOf(job, command, isConfined),
    );
    if (!run) throw new Refusal('cancelled', 'The check was stopped.');
    if (run.exitCode === 0) return 'passed';
    const [lender] = candidates;
    const differing = hasCopies && lender ? await lender.landing.trees.changedPaths(lender.head, commit) : [];
    // The agent is to look in its own worktree.
    const output = run.output.replaceAll(`${checkout.root}/`, '');
    return { command, run: { ...run, output }, hasOtherDependencies: differing.some(namesDependencies) };
  }
}
