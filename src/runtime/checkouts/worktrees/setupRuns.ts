// Keeps a worktree's turns waiting until its set-up has succeeded or was skipped.
import { OutputTail } from '../../../system/process/outputTail';
import type { Environment, Program } from '../../../system/process/programs';
import type { FolderCommand } from '../../jobs/folderCommand';
import { runScript } from '../../jobs/runScript';
import { Refusal } from '../../errors';
import type { Checkouts } from '../checkouts';
import type { SetupState } from '../model';
import type { WorktreeRecord } from './record';

const REPORT_EVERY_MS = 250;

interface Options {
  checkouts: Checkouts;
  command: FolderCommand;
  environment: () => Promise<Environment>;
  reaper?: Program;
  save: (record: WorktreeRecord) => void;
  onChange: (record: WorktreeRecord) => void;
  log: (message: string) => void;
}

export class SetupRuns {
  private readonly running = new Map<string, { skip: AbortController; ended: Promise<void> }>();

  constructor(private readonly options: Options) {}

  /** A run that the end of an earlier process cut off has failed. */
  restore(record: WorktreeRecord): void {
    const { setup } = record;
    if (setup?.status !== 'running' && setup?.status !== 'failed') return;
    record.setup = { ...setup, status: 'failed' };
    this.options.checkouts.at(record.checkout).state = 'failed';
  }

  /** Runs the folder's command as it is now, so that a corrected one is used. */
  start(record: WorktreeRecord): void {
    if (this.running.has(record.id)) return;
    const { command } = this.options.command;
    if (!command) return this.enter(record, record.setup && { ...record.setup, status: 'skipped' });
    this.enter(record, { command, status: 'running', outputTail: '' });
    const skip = new AbortController();
    const ended = this.run(record, command, skip.signal)
      .catch((error: Error) => ({ command, status: 'failed' as const, outputTail: error.message }))
      .then(state => {
        this.running.delete(record.id);
        this.enter(record, state);
      });
    this.running.set(record.id, { skip, ended });
  }

  retry(record: WorktreeRecord): void {
    if (!this.options.command.command) throw new Refusal('invalid', 'The folder has no set-up command.');
    this.start(record);
  }

  async skip(record: WorktreeRecord): Promise<void> {
    const run = this.running.get(record.id);
    run?.skip.abort();
    await run?.ended;
    if (record.setup?.status === 'failed') this.enter(record, { ...record.setup, status: 'skipped' });
  }

  private async run(record: WorktreeRecord, command: string, skip: AbortSignal): Promise<SetupState> {
    const { checkouts, environment, reaper, onChange } = this.options;
    const env = { ...(await environment()), DOTCRAFT_SOURCE_TREE_PATH: checkouts.folder.root };
    if (skip.aborted) return { command, status: 'skipped', outputTail: '' };
    const { output, exited } = runScript(command, { cwd: record.checkout, env, reaper }, skip);
    const tail = new OutputTail(output);
    let timer: NodeJS.Timeout | undefined;
    const report = (): void => {
      timer = undefined;
      record.setup = { command, status: 'running', outputTail: tail.text };
      onChange(record);
    };
    output.on('data', () => (timer ??= setTimeout(report, REPORT_EVERY_MS)));
    const { exitCode, error } = await exited;
    clearTimeout(timer);
    const status = skip.aborted ? 'skipped' : exitCode === 0 ? 'succeeded' : 'failed';
    return { command, status, exitCode: exitCode ?? undefined, outputTail: tail.text + (error?.message ?? '') };
  }

  private enter(record: WorktreeRecord, setup: SetupState | undefined): void {
    const { checkouts, save, onChange, log } = this.options;
    record.setup = setup;
    try {
      if (setup) save(record);
    } catch (error) {
      log(`The state of a set-up was not stored: ${(error as Error).message}`);
    }
    const checkout = checkouts.at(record.checkout);
    if (checkout.state !== 'removed')
      checkout.state = setup?.status === 'running' ? 'settingUp' : setup?.status === 'failed' ? 'failed' : 'ready';
    onChange(record);
  }
}
