// Landing is a transaction: prepare the commits, verify the files, advance the base. Several threads are tried together,
// and one at a time only if that fails.
import path from 'node:path';
import type { WriteChoices } from '../changes/model';
import { failureMessage } from '../checks/failureText';
import { Refusal } from '../errors';
import { resolveCommit, type Repository } from '../git/repository';
import type { StayedOut } from '../history/model';
import type { Job } from '../jobs/job';
import { noteFailureElsewhere } from '../threads/runCheck';
import { advance, findTarget, uncommittedAmong, type Target } from './advance';
import type { Landing, Parts } from './model';
import { commitOnto, preparedStill, type Candidate } from './prepare';
import type { Failure, Verifier } from './verify';

const MAX_ATTEMPTS = 5;

/** Without a commit, the base had all of the work already. */
export type Landed = { commit?: string } | Omit<StayedOut, 'base'>;

/** A stop ends the whole landing. Any other refusal concerns one thread. */
export function refused(error: unknown): Landed {
  if (!(error instanceof Refusal) || error.kind === 'cancelled') throw error;
  return { reason: error.kind === 'hookRefused' ? 'hook' : 'refused', message: error.message };
}

interface Options {
  parts: Parts;
  folder: Repository;
  branch: string;
  job: Job;
  choices: WriteChoices;
  /** Absent if nothing is to be checked. */
  verifier?: Verifier;
  /** It may be told of a thread more than once, and the last counts. */
  onResult: (landing: Landing, result: Landed, failure?: Failure) => void;
}

/** Threads' work, one commit upon another, from the base's `from` to `to`. */
interface Stack {
  from: string;
  to: string;
  commits: Map<Candidate, string>;
  /** Those that are not in it. */
  others: Map<Candidate, Landed>;
}

export class Transaction {
  /** Each with the base's commit on which it failed. */
  private readonly failed = new Map<Candidate, string>();

  constructor(private readonly options: Options) {}

  async land(candidates: Candidate[]): Promise<void> {
    if (candidates.length > 1 && (await this.tryToLand(candidates))) return;
    for (let waiting = candidates; waiting.length > 0;) {
      for (const candidate of waiting) await this.tryToLand([candidate]);
      // A later thread may have mended the base, or have brought what an earlier one needs.
      const tip = await this.baseTip();
      waiting = [...this.failed].flatMap(([candidate, failedAt]) => (failedAt === tip ? [] : candidate));
      for (const candidate of waiting) this.failed.delete(candidate);
    }
  }

  /** False if several fail together, and so must be told apart. */
  private async tryToLand(candidates: Candidate[]): Promise<boolean> {
    const { parts, folder, branch, job, choices, verifier, onResult } = this.options;
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const stack = await this.stack(candidates);
      const { from, to, commits, others } = stack;
      const taken = [...commits.keys()];
      const failure = taken.length > 0 ? await verifier?.failureOf(to, taken, from) : undefined;
      // Meanwhile the user may have committed, or have pruned the commits that no branch has yet.
      const isCurrent = async (): Promise<boolean> =>
        from === (await this.baseTip()) && !!(await resolveCommit(folder.git, to));
      const reason = `merge ${taken.map(({ landing }) => landing.record.branchName).join(' ')}`;
      const move = { branch, from, to, reason };
      const advanced = !(await isCurrent())
        ? 'overtaken'
        : failure || taken.length === 0
          ? 'nothing'
          : await advance(parts, folder, move, job, choices);
      if (advanced === 'overtaken') {
        job.note(`${branch} has moved meanwhile.`);
        continue;
      }
      if ((failure ?? Array.isArray(advanced)) && candidates.length > 1) return false;
      for (const [{ landing }, result] of others) onResult(landing, result);
      for (const [candidate, commit] of commits) {
        const { landing, head, squashMessage } = candidate;
        if (failure) await this.blame(candidate, from, failure);
        else if (Array.isArray(advanced))
          onResult(landing, { reason: 'uncommitted', files: advanced.map(one => one.path) });
        else {
          const squashed = squashMessage === undefined ? landing.record.squashed : { head, commit };
          // A list shows this at once, and it is worked out in full when the job has ended.
          landing.save({ squashed, standing: { key: '', stage: 'merged' } });
          landing.thread.setOutcome({ stage: 'merged', overlaps: [] });
          onResult(landing, { commit });
        }
      }
      return true;
    }
    throw new Refusal('invalid', `${branch} has moved ${MAX_ATTEMPTS} times while the work was checked. Try again.`);
  }

  private async stack(candidates: Candidate[]): Promise<Stack> {
    const { folder, branch } = this.options;
    const from = await this.baseTip();
    const target = await findTarget(folder, branch);
    const stack: Stack = { from, to: from, commits: new Map(), others: new Map() };
    for (const candidate of candidates) {
      const result = await this.addTo(stack, candidate, target).catch(refused);
      if (result) stack.others.set(candidate, result);
    }
    return stack;
  }

  /** Gives a result if it is not added. */
  private async addTo(stack: Stack, earlier: Candidate, target: Target | undefined): Promise<Landed | undefined> {
    const candidate = await preparedStill(earlier);
    if ('conflicts' in candidate) return { reason: 'conflict', files: candidate.conflicts };
    Object.assign(earlier, candidate);
    const { trees } = candidate.landing;
    const before = await trees.treeOf(stack.to);
    const { tree, conflicts } = await trees.merge(candidate.from, before, candidate.to);
    if (conflicts.length > 0) return { reason: 'conflict', files: conflicts };
    if (tree === before) return {};
    const files = target ? await uncommittedAmong(target, trees, { from: stack.from, to: tree }) : [];
    if (target)
      for (const file of await trees.changedPaths(before, tree))
        if (!files.includes(file) && (await this.options.choices.isUnsaved(path.join(target.repository.top, file))))
          files.push(file);
    if (files.length > 0) return { reason: 'uncommitted', files };
    stack.to = await commitOnto(candidate, stack.to, tree);
    stack.commits.set(earlier, stack.to);
    return undefined;
  }

  /** The work is to blame only if the base passes without it, given the same dependencies. */
  private async blame(candidate: Candidate, base: string, failure: Failure): Promise<void> {
    const { parts, verifier, onResult, job, branch } = this.options;
    job.note(`That failed, so ${branch} is tried by itself.`);
    const ofBase = await verifier?.failureOf(base, [candidate], base);
    const lacksDependencies = ofBase?.isSetup ?? failure.hasOtherDependencies;
    const reason = lacksDependencies ? 'dependencies' : ofBase ? 'baseFails' : 'check';
    if (reason !== 'dependencies') this.failed.set(candidate, base);
    const { command, run } = failure;
    if (reason === 'check') await noteFailureElsewhere(candidate.landing.thread, parts.checks, command, run);
    onResult(candidate.landing, { reason, command, baseTip: base, message: failureMessage(command, run) }, failure);
  }

  private async baseTip(): Promise<string> {
    const { folder, branch } = this.options;
    const tip = await resolveCommit(folder.git, `refs/heads/${branch}`);
    if (!tip)
      throw new Refusal('invalid', `${branch} is no local branch now. Publish the work, or apply it to the folder.`);
    return tip;
  }
}
