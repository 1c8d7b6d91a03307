// A workspace's worktrees, from their making to their removal.
import fs from 'node:fs';
import path from 'node:path';
import pLimit, { type LimitFunction } from 'p-limit';
import { errorMessage } from '../../../system/errors';
import { samePath } from '../../../system/fs/paths';
import { suggestSetup, type Suggestion } from '../../../system/fs/suggestions';
import { GitError } from '../../../system/process/git';
import type { Program } from '../../../system/process/programs';
import type { ChangeStore } from '../../changes/store/changeStore';
import { FolderCommand } from '../../jobs/folderCommand';
import { Refusal } from '../../errors';
import type { Checkouts } from '../checkouts';
import { openRepository, type Repository } from '../../git/repository';
import { Trees } from '../../git/trees';
import type { Worktree } from '../model';
import { uncommittedFiles } from './carry';
import { checkOutputs } from './checkOutputs';
import { addWorktree, claimPlace, removeWorktree, renamedBranch, requireUnlocked } from './gitWorktree';
import { planWorktree, type WorktreeChoices } from './plan';
import type { WorktreeRecord } from './record';
import { Records } from './records';
import { SetupRuns } from './setupRuns';
import { readState, stateWithoutGit, type WorktreeState } from './state';
import { baselineFile, upgrade } from './upgrade';
import type { OpenWorktree } from './work';

const MAX_LISTED_BRANCHES = 500;

interface Options {
  reaper?: Program;
  endAgentsIn: (root: string) => Promise<void>;
  onChange: (record: WorktreeRecord) => void;
}

export interface StartOptions {
  currentBranch?: string;
  /** The latest first. */
  branches: string[];
  uncommittedCount: number;
  suggestion?: Suggestion;
}

export class Worktrees {
  readonly setupCommand: FolderCommand;
  readonly setups: SetupRuns;
  /** Merges into a base branch wait here for each other. */
  readonly landing = pLimit(1);
  /** Git can trip over a worktree that another git is just making or removing. */
  private readonly lifecycle = pLimit(1);
  private readonly queues = new WeakMap<WorktreeRecord, LimitFunction>();
  /** Those that no turn has waited for yet. */
  private readonly unused = new WeakSet<WorktreeRecord>();
  private readonly making = new Map<string, AbortController>();
  private readonly records: Records;
  private readonly workspace: string;

  constructor(
    private readonly checkouts: Checkouts,
    private readonly store: ChangeStore,
    private readonly options: Options,
  ) {
    const { folder, loginEnvironment: environment, log } = store.options;
    this.workspace = checkouts.folder.root;
    this.records = new Records(path.join(folder, 'worktrees'));
    this.setupCommand = new FolderCommand(path.join(folder, 'setup.json'));
    const save = (record: WorktreeRecord): void =>
      void (this.records.outdated.has(record.id) || this.records.save(record));
    this.setups = new SetupRuns({ ...options, checkouts, command: this.setupCommand, environment, save, log });
    for (const record of this.list()) this.setups.restore(record);
  }

  /** Removes what a crash has left half made or half gone. */
  async recover(): Promise<this> {
    for (const record of this.records.all.filter(({ state }) => state !== 'ready'))
      await this.removeNow(record).catch((error: unknown) =>
        this.store.options.log(`${record.path} was not removed: ${errorMessage(error)}`),
      );
    return this;
  }

  list(): WorktreeRecord[] {
    return this.records.all.filter(({ state }) => state !== 'creating');
  }

  find({ id }: Worktree): WorktreeRecord | undefined {
    return this.records.get(id);
  }

  at(place: string): WorktreeRecord {
    const found = this.list().find(record => samePath(record.path, place));
    if (!found) throw new Refusal('invalid', `${place} is not one of this workspace's worktrees.`);
    return found;
  }

  /** A turn is about to wait for this checkout. The first set-up belongs to the first turn, however soon it has failed. */
  retryFailedSetup(root: string): void {
    const record = this.list().find(({ checkout }) => checkout === root);
    if (!record) return;
    const isFirst = this.unused.delete(record) && record.setup?.command === this.setupCommand.command;
    if (!isFirst && record.setup?.status === 'failed') this.setups.start(record);
  }

  async startOptions(): Promise<StartOptions> {
    const folder = await this.openFolder();
    const refs = [
      'for-each-ref',
      '--sort=-committerdate',
      `--count=${MAX_LISTED_BRANCHES}`,
      '--format=%(if)%(symref)%(then)%(else)%(refname:short)%(end)',
    ];
    const [current, branches, { tracked, untracked }] = await Promise.all([
      folder.git.text(['branch', '--show-current']),
      folder.git.text([...refs, 'refs/heads', 'refs/remotes']),
      uncommittedFiles(folder),
    ]);
    const suggestion = suggestSetup(this.workspace, folder.top);
    return {
      currentBranch: current || undefined,
      branches: branches.split('\n').filter(Boolean),
      uncommittedCount: tracked.length + untracked.length,
      suggestion: suggestion && this.setupCommand.isWorthOffering(suggestion) ? suggestion : undefined,
    };
  }

  /** If `use` throws, the worktree is removed again. The set-up goes on after this has resolved. */
  create<T>(
    choices: WorktreeChoices,
    operationId: string,
    use: (worktree: Worktree, notices: string[]) => T,
  ): Promise<T> {
    const cancel = new AbortController();
    this.making.set(operationId, cancel);
    const make = async (): Promise<T> => {
      const folder = await this.openFolder();
      const record = await planWorktree(folder, this.store.options.home, this.workspace, choices);
      try {
        this.claim(record);
        const trees = new Trees(folder, this.records.objectsOf(record));
        const { carried, notices } = await addWorktree(
          folder,
          trees,
          record,
          choices.copyDirtyChanges ?? true,
          cancel.signal,
        );
        this.setups.start(record);
        this.unused.add(record);
        const { id, path, checkout, branchName, baseRef, baseHead, createdAt } = record;
        const used = use({ id, path, checkout, branchName, baseRef, baseHead, createdAt }, notices);
        this.records.save(record, { state: 'ready', carried });
        return used;
      } catch (error) {
        if (this.records.get(record.id)) await this.removeNow(record).catch(() => {});
        if (error instanceof Refusal) throw error;
        if (cancel.signal.aborted) throw new Refusal('invalid', 'Making the worktree was cancelled.');
        throw new Refusal('storageFailed', `The worktree could not be made: ${errorMessage(error)}`);
      }
    };
    return this.lifecycle(make).finally(() => this.making.delete(operationId));
  }

  cancelCreate(operationId: string): void {
    this.making.get(operationId)?.abort();
  }

  /** Runs `action` while nothing else of ours uses the worktree's git. */
  use<T>(record: WorktreeRecord, action: (worktree: OpenWorktree) => Promise<T>): Promise<T> {
    return this.queueOf(record)(async () => {
      try {
        return await action(await this.open(record));
      } catch (error) {
        throw error instanceof GitError ? new Refusal('storageFailed', error.message) : error;
      }
    });
  }

  async stateOf(record: WorktreeRecord): Promise<WorktreeState> {
    try {
      return await this.use(record, readState);
    } catch (error) {
      if (fs.existsSync(record.path)) this.store.options.log(`${record.path} cannot be read: ${errorMessage(error)}`);
      return stateWithoutGit(await this.store.userGit(this.workspace), record);
    }
  }

  async requireRemovable(record: WorktreeRecord): Promise<void> {
    await requireUnlocked((await this.openFolder()).git, record.path);
  }

  remove(record: WorktreeRecord): Promise<void> {
    const remove = async (): Promise<void> => {
      // This also learns a new name of its branch.
      await this.open(record).catch(() => {});
      await this.requireRemovable(record);
      this.records.save(record, { state: 'removing' });
      await this.lifecycle(() => this.removeNow(record)).catch((error: unknown) => {
        throw new Refusal('storageFailed', `The worktree could not be removed: ${errorMessage(error)}`);
      });
    };
    return this.queueOf(record)(remove).finally(() => this.options.onChange(record));
  }

  /** The record comes first, so that a crash leaves nothing that `recover` does not know of. */
  private claim(record: WorktreeRecord): void {
    this.records.save(record);
    try {
      claimPlace(this.workspace, record.path);
    } catch (error) {
      // The place may be another's, so nothing in it is removed.
      this.records.remove(record);
      throw error;
    }
    this.checkouts.at(record.checkout).state = 'creating';
  }

  private async removeNow(record: WorktreeRecord): Promise<void> {
    const checkout = this.checkouts.at(record.checkout);
    checkout.state = 'removed';
    await this.setups.skip(record);
    await this.options.endAgentsIn(record.checkout);
    await removeWorktree(await this.store.userGit(this.workspace), record);
    fs.rmSync(baselineFile(this.store.options.folder, record.id), { force: true });
    this.checkouts.markRemoved(checkout);
    this.records.remove(record);
  }

  private async openFolder(): Promise<Repository> {
    return openRepository(await this.store.userGit(this.workspace));
  }

  private async open(record: WorktreeRecord): Promise<OpenWorktree> {
    // Without its `.git`, git would find the repository around a nested one.
    if (record.state !== 'ready' || !fs.existsSync(path.join(record.path, '.git')))
      throw new Refusal('invalid', "This thread's worktree has been removed.");
    const [folder, worktree] = await Promise.all([
      this.openFolder(),
      this.store.userGit(record.path).then(git => openRepository(git)),
    ]);
    // An ignored hooks folder, such as Husky's, is not checked out, and git would run no hook.
    if (!fs.existsSync(worktree.paths.hooks))
      worktree.git = worktree.git.with(worktree.top, {}, [`core.hooksPath=${folder.paths.hooks}`]);
    const trees = new Trees(worktree, this.records.objectsOf(record));
    const save = (change: Partial<WorktreeRecord>): void => this.records.save(record, change);
    const old = this.records.outdated.get(record.id);
    if (old) save(await this.store.use(objects => upgrade(old, objects, folder, trees)));
    const branchName = await renamedBranch(worktree, record.branchName);
    if (branchName) save({ branchName });
    const { checkout } = record;
    return {
      record,
      save,
      folder,
      repository: worktree,
      trees,
      checkOutputs: () => checkOutputs(this.store.timeline(checkout), checkout),
    };
  }

  private queueOf(record: WorktreeRecord): LimitFunction {
    const queue = this.queues.get(record) ?? pLimit(1);
    this.queues.set(record, queue);
    return queue;
  }
}
