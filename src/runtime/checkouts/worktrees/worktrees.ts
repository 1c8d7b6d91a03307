// A workspace's worktrees, from their making to their removal.
import fs from 'node:fs';
import path from 'node:path';
import pLimit from 'p-limit';
import { errorMessage } from '../../../system/errors';
import { entriesOf } from '../../../system/fs/jsonFile';
import { samePath } from '../../../system/fs/paths';
import { suggestSetup, type Suggestion } from '../../../system/fs/suggestions';
import { GitError } from '../../../system/process/git';
import type { ChangeStore } from '../../changes/store/changeStore';
import { FolderCommand } from '../../jobs/folderCommand';
import { Refusal } from '../../errors';
import type { Checkouts } from '../checkouts';
import { openRepository, type Repository } from '../../git/repository';
import { Trees } from '../../git/trees';
import type { Worktree } from '../model';
import type { Job, JobRequest } from '../../jobs/job';
import { uncommittedFiles } from './carry';
import { addWorktree, claimPlace, removeFolder, removeWorktree, renamedBranch, requireUnlocked } from './gitWorktree';
import { copyHooks, repointHooks, unlinkGitDir } from './hooks';
import { planWorktree, type WorktreeChoices } from './plan';
import type { WorktreeRecord } from './record';
import { Records } from './records';
import { afterSetup } from './setupWrites';
import { Setups } from './setups';
import { readState, stateWithoutGit, type WorktreeState } from './state';
import { upgradeRecords } from './upgrade';
import type { OpenWorktree } from './openWorktree';

const MAX_LISTED_BRANCHES = 500;
const READS_AT_ONCE = 2;

const removed = (): Refusal => new Refusal('invalid', "This thread's worktree has been removed.");

interface Options {
  endAgentsIn: (root: string) => Promise<void>;
  onChange: (record: WorktreeRecord) => void;
  isConfined: (record: WorktreeRecord) => boolean;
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
  readonly setups: Setups;
  /** Git can trip over a worktree that another git is just making or removing. */
  private readonly lifecycle = pLimit(1);
  private readonly reads = pLimit(READS_AT_ONCE);
  private readonly removals = pLimit(1);
  private readonly trash: string;
  private readonly records: Records;
  private readonly workspace: string;

  constructor(
    private readonly checkouts: Checkouts,
    private readonly store: ChangeStore,
    private readonly options: Options,
  ) {
    const { folder, loginEnvironment: environment, log } = store.options;
    this.workspace = checkouts.folder.root;
    this.trash = path.join(folder, 'trash');
    this.records = new Records(path.join(folder, 'worktrees'));
    this.setupCommand = new FolderCommand(path.join(folder, 'setup.json'));
    this.setups = new Setups({
      ...options,
      checkouts,
      records: this.records,
      command: this.setupCommand,
      open: record => this.open(record),
      environment,
      log,
    });
  }

  /** Upgrades older records, and finishes with what a crash has cut off. */
  async recover(): Promise<this> {
    await upgradeRecords(this.records, this.store, () => this.openFolder());
    for (const record of this.records.all) {
      if (record.setup?.status === 'running') record.setup.status = 'failed';
      try {
        unlinkGitDir(record.path);
        if (record.state !== 'ready') await this.removeNow(record);
        else if (record.treeBeforeSetup) await this.use(record, afterSetup);
      } catch (error) {
        this.store.options.log(`${record.path} was not recovered: ${errorMessage(error)}`);
      }
    }
    this.emptyTrash();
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

  of({ worktree }: { worktree?: Worktree }): WorktreeRecord {
    if (!worktree) throw new Refusal('invalid', 'This thread works in the folder itself, not in a worktree.');
    const record = this.find(worktree);
    if (!record) throw removed();
    return record;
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
    request: JobRequest,
    use: (worktree: Worktree, notices: string[]) => T,
  ): Promise<T> {
    const make = async (job: Job): Promise<T> => {
      const folder = await this.openFolder();
      const record = await planWorktree(folder, this.store.options.home, this.workspace, choices);
      try {
        this.claim(record);
        const trees = new Trees(folder, this.records.objectsOf(record));
        const { start, localFiles, notices } = await addWorktree(
          folder,
          trees,
          record,
          choices.copyDirtyChanges ?? true,
          job,
        );
        this.records.save(record, { start, localFiles });
        this.setups.startFirst(record);
        const { id, path, checkout, branchName, baseRef, baseHead, createdAt } = record;
        const used = use({ id, path, checkout, branchName, baseRef, baseHead, createdAt }, notices);
        this.records.save(record, { state: 'ready' });
        return used;
      } catch (error) {
        if (this.records.get(record.id)) await this.removeNow(record).catch(() => {});
        if (job.signal.aborted) throw new Refusal('cancelled', 'Making the worktree was cancelled.');
        if (error instanceof Refusal) throw error;
        throw new Refusal('storageFailed', `The worktree could not be made: ${errorMessage(error)}`);
      }
    };
    return this.checkouts.folder.jobs.run('create', request, job => job.inQueue(this.lifecycle, () => make(job)));
  }

  async use<T>(record: WorktreeRecord, action: (worktree: OpenWorktree) => Promise<T>): Promise<T> {
    try {
      return await action(await this.open(record));
    } catch (error) {
      throw error instanceof GitError ? new Refusal('storageFailed', error.message) : error;
    }
  }

  /** Waits for no job. A read takes several processes, so only a few run at once. */
  read<T>(record: WorktreeRecord, action: (worktree: OpenWorktree) => Promise<T>): Promise<T> {
    return this.reads(() => this.use(record, action));
  }

  async stateOf(record: WorktreeRecord, threadId?: string): Promise<WorktreeState> {
    try {
      return await this.read(record, worktree => readState(worktree, threadId));
    } catch (error) {
      if (fs.existsSync(record.path)) this.store.options.log(`${record.path} cannot be read: ${errorMessage(error)}`);
      return this.reads(async () => stateWithoutGit(await this.store.userGit(this.workspace), record));
    }
  }

  /** `confirm` may refuse. It is asked before a set-up is stopped, and again once all other jobs have ended. */
  async remove(record: WorktreeRecord, request: JobRequest, confirm: () => Promise<void>): Promise<void> {
    const { jobs } = this.checkouts.at(record.checkout);
    if (record.setup?.status === 'running') await confirm().then(() => this.setups.stop(record));
    return jobs.run('discard', request, async job => {
      // This also learns a new name of its branch.
      await this.open(record).catch(() => {});
      await requireUnlocked((await this.openFolder()).git, record.path);
      await confirm();
      await job.inQueue(this.lifecycle, async () => {
        this.records.save(record, { state: 'removing' });
        await this.removeNow(record).catch((error: unknown) => {
          throw new Refusal('storageFailed', `The worktree could not be removed: ${errorMessage(error)}`);
        });
      });
    });
  }

  /** The record comes first, so that a crash leaves nothing that `recover` does not know of. */
  private claim(record: WorktreeRecord): void {
    this.records.add(record);
    try {
      claimPlace(this.workspace, record.path);
    } catch (error) {
      // The place may be another's, so nothing in it is removed.
      this.records.remove(record);
      throw error;
    }
  }

  private async removeNow(record: WorktreeRecord): Promise<void> {
    await this.setups.end(record);
    await this.options.endAgentsIn(record.checkout);
    await repointHooks(await this.openFolder(), record.path);
    await removeWorktree(await this.store.userGit(this.workspace), record, this.trash);
    this.records.remove(record);
    this.emptyTrash();
  }

  /** Nobody waits for this. What an ending process leaves, the next one removes. */
  private emptyTrash(): void {
    for (const entry of entriesOf(this.trash))
      this.removals(removeFolder, entry).catch((error: unknown) => this.store.options.log(errorMessage(error)));
  }

  /** For trees of several worktrees. What it makes goes into `place`. */
  async treesOf(records: WorktreeRecord[], place: string): Promise<Trees> {
    const borrowed = records.map(record => path.join(this.records.objectsOf(record), 'objects'));
    return new Trees(await this.openFolder(), place, borrowed);
  }

  async openFolder(): Promise<Repository> {
    return openRepository(await this.store.userGit(this.workspace));
  }

  private async open(record: WorktreeRecord): Promise<OpenWorktree> {
    // Without its `.git`, git would find the repository around a nested one.
    if (record.state === 'removing' || !fs.existsSync(path.join(record.path, '.git'))) throw removed();
    const [folder, repository, tracker] = await Promise.all([
      this.openFolder(),
      this.store.userGit(record.path).then(openRepository),
      this.checkouts.at(record.checkout).changes(),
    ]);
    const save = (change: Partial<WorktreeRecord>): void => this.records.save(record, change);
    // The folder may have got its hooks only since.
    const hooks = fs.existsSync(repository.paths.hooks) ? [] : copyHooks(folder, record.path);
    if (hooks.length > 0) save({ localFiles: [...new Set([...record.localFiles, ...hooks])] });
    const branchName = await renamedBranch(repository, record.branchName);
    if (branchName) save({ branchName });
    if (!this.records.get(record.id)) throw removed();
    const trees = new Trees(repository, this.records.objectsOf(record));
    return { record, save, folder, repository, trees, tracker };
  }
}
