// Runs a worktree's set-up as a job, and keeps its turns waiting until that has succeeded or was skipped.
import { errorMessage } from '../../../system/errors';
import { canEndMarked, endMarked } from '../../../system/process/descendants';
import type { Environment } from '../../../system/process/programs';
import { Refusal } from '../../errors';
import type { FolderCommand } from '../../jobs/folderCommand';
import type { Job } from '../../jobs/job';
import type { Checkouts } from '../checkouts';
import type { SetupState } from '../model';
import type { Run } from '../../jobs/runScript';
import { onceEach } from '../../sandbox/refusalText';
import type { WorktreeRecord } from './record';
import type { Records } from './records';
import { afterSetup, beforeSetup } from './setupWrites';
import type { OpenWorktree } from './openWorktree';

interface Options {
  checkouts: Checkouts;
  records: Records;
  command: FolderCommand;
  environment: () => Promise<Environment>;
  open: (record: WorktreeRecord) => Promise<OpenWorktree>;
  onChange: (record: WorktreeRecord) => void;
  /** Whether a sandboxed agent has worked on its files. */
  isConfined: (record: WorktreeRecord) => boolean;
  log: (message: string) => void;
}

/** What a set-up starts has this variable, by which it is ended with its checkout. */
const markerOf = (id: string): string => `DOTCRAFT_SETUP_${id}`;

export class Setups {
  /** Worktrees that no turn has waited for yet. */
  private readonly unused = new WeakSet<WorktreeRecord>();

  constructor(private readonly options: Options) {}

  stateOf(record: WorktreeRecord): SetupState | undefined {
    const [job] = this.jobsOf(record);
    return record.setup && job ? { ...record.setup, outputTail: job.outputTail } : record.setup;
  }

  startFirst(record: WorktreeRecord): void {
    this.start(record);
    this.unused.add(record);
  }

  retry(record: WorktreeRecord): void {
    if (!this.options.command.command) throw new Refusal('invalid', 'The folder has no set-up command.');
    this.start(record);
  }

  async stop(record: WorktreeRecord): Promise<void> {
    await this.options.checkouts.at(record.checkout).jobs.stop(this.jobsOf(record));
  }

  /** Also ends the services that it has left running. */
  async end(record: WorktreeRecord): Promise<void> {
    await this.stop(record);
    await this.endServices(record.id);
  }

  /** Gives whether there were any. */
  endServices(checkoutId: string): Promise<boolean> {
    return endMarked(markerOf(checkoutId));
  }

  /** The services of an earlier run would hold this one's ports. */
  async runIn(cwd: string, checkoutId: string, command: string, job: Job, isConfined: boolean): Promise<Run> {
    const { checkouts, environment } = this.options;
    await this.endServices(checkoutId);
    const login = await environment();
    const checkout = checkouts.at(cwd);
    const { surroundings } = checkout;
    const { variables, notices } = await surroundings.addTo(login);
    const markers = { [markerOf(checkoutId)]: '1', [surroundings.marker]: '1' };
    for (const notice of notices) job.note(notice);
    const options = {
      cwd,
      env: { ...login, ...variables, DOTCRAFT_SOURCE_TREE_PATH: checkouts.folder.root, ...markers },
      reaper: job.reaper,
      stop: job.signal,
      observer: job.observe(command),
      leavesDescendants: canEndMarked,
      isSetup: true,
    };
    return checkout.run(command, options, isConfined ? onceEach(text => job.note(text)) : undefined);
  }

  async skip(record: WorktreeRecord): Promise<void> {
    await this.stop(record);
    if (record.setup?.status === 'failed') this.enter(record, { ...record.setup, status: 'skipped' });
  }

  /** A set-up that has failed is tried again. The first one belongs to the first turn, however soon it has failed. */
  async beforeTurn(root: string, stop: AbortSignal): Promise<void> {
    const { records, checkouts, command } = this.options;
    const record = records.all.find(({ checkout }) => checkout === root);
    if (!record) return;
    const isFirst = this.unused.delete(record) && record.setup?.command === command.command;
    if (!isFirst && record.setup?.status === 'failed') this.start(record);
    await checkouts.at(root).jobs.idle(undefined, stop);
    if (record.state === 'removing')
      throw new Refusal('invalid', "This thread's worktree has been removed. Start a new thread.");
    if (record.setup?.status === 'failed' && !stop.aborted)
      throw new Refusal('invalid', "The worktree's set-up command failed, so the agent has not begun.");
  }

  private jobsOf({ checkout }: WorktreeRecord): Job[] {
    return this.options.checkouts.at(checkout).jobs.all.filter(({ kind }) => kind === 'setup');
  }

  /** Runs the folder's command as it is now, so that a corrected one is used. */
  private start(record: WorktreeRecord): void {
    if (this.jobsOf(record).length > 0) return;
    const { command } = this.options.command;
    if (!command) return this.enter(record, record.setup && { ...record.setup, status: 'skipped' });
    this.enter(record, { command, status: 'running', outputTail: '' });
    this.options.checkouts
      .at(record.checkout)
      .jobs.run('setup', {}, async job => this.enter(record, await this.run(record, command, job)))
      // It was stopped before it began.
      .catch(() => this.enter(record, { command, status: 'skipped', outputTail: '' }));
  }

  private async run(record: WorktreeRecord, command: string, job: Job): Promise<SetupState> {
    try {
      const worktree = await this.options.open(record);
      await beforeSetup(worktree);
      const { exitCode } = await this.runIn(record.checkout, record.id, command, job, this.options.isConfined(record));
      await afterSetup(worktree);
      const status = job.signal.reason === 'asked' ? 'skipped' : exitCode === 0 ? 'succeeded' : 'failed';
      return { command, status, exitCode, outputTail: job.outputTail };
    } catch (error) {
      return { command, status: 'failed', outputTail: errorMessage(error) };
    }
  }

  private enter(record: WorktreeRecord, setup: SetupState | undefined): void {
    const { records, onChange, log } = this.options;
    record.setup = setup;
    try {
      if (setup) records.save(record);
    } catch (error) {
      log(`The state of a set-up was not stored: ${errorMessage(error)}`);
    }
    onChange(record);
  }
}
