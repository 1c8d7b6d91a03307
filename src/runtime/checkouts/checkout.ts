import { isFolder } from '../../system/fs/paths';
import type { ChangeTracker } from '../changes/changeTracker';
import { Refusal } from '../errors';
import type { Job } from '../jobs/job';
import type { Jobs } from '../jobs/jobs';
import { runScript, type Run, type ScriptOptions } from '../jobs/runScript';
import type { OnBlocked } from '../sandbox/model';
import type { Sandboxes } from '../sandbox/sandboxes';
import type { WorkspaceFiles } from './files/workspaceFiles';
import type { Server } from './model';
import type { Surroundings } from './surroundings';

/** A place where threads work: the workspace's folder, or a worktree. No checkout waits for another. */
export class Checkout {
  /** As last seen. */
  servers: Server[] = [];
  private tracker?: Promise<ChangeTracker>;

  constructor(
    readonly root: string,
    readonly files: WorkspaceFiles,
    readonly jobs: Jobs,
    readonly surroundings: Surroundings,
    readonly sandboxes: Sandboxes,
    private readonly openTracker: () => Promise<ChangeTracker>,
    /** Waits for a worktree's set-up, and refuses if that has failed. */
    private readonly setUp?: (stop: AbortSignal) => Promise<void>,
  ) {}

  get exists(): boolean {
    return isFolder(this.root);
  }

  /** Its files are all there, and are to stay. */
  get isReady(): boolean {
    return this.exists && !this.jobs.all.some(({ kind }) => kind === 'setup' || kind === 'discard');
  }

  /** What a thread shows of the checkout's own activity. */
  activityFor(threadId: string): { job?: Job; servers: Server[] } {
    return {
      job: this.jobs.of(threadId)[0],
      servers: this.servers.filter(({ threadIds }) => threadIds.includes(threadId)),
    };
  }

  /** Its snapshots and recorded changes. Their code is loaded at the first need. */
  changes(): Promise<ChangeTracker> {
    return (this.tracker ??= this.openTracker());
  }

  /** Runs a check or a set-up, here or in a copy. With `onBlocked` it runs in the sandbox, or not at all. */
  async run(command: string, options: ScriptOptions & { isSetup?: boolean }, onBlocked?: OnBlocked): Promise<Run> {
    if (!onBlocked) return runScript(command, options);
    const { root, sandboxes } = this;
    const copy = options.cwd === root ? undefined : options.cwd;
    const sandbox = await sandboxes.open({
      root,
      copy,
      port: await this.surroundings.port(),
      env: options.env,
      isSetup: options.isSetup,
      onBlocked,
    });
    try {
      const run = await runScript(command, { ...options, env: sandbox.env, confinement: sandbox.enclosure });
      if (run.exitCode !== 0) sandbox.explain(run.output);
      return run;
    } finally {
      sandbox.close();
    }
  }

  noteSaved(file: string, unsavedText?: string): void {
    void this.tracker?.then(tracker => tracker.noteSaved(file, unsavedText));
  }

  requireExists(): void {
    if (!this.exists) throw new Refusal('invalid', "This thread's worktree has been removed. Start a new thread.");
  }

  /** Resolves once the thread's agent can work here, or `stop` aborts. */
  async ready(threadId: string, stop: AbortSignal): Promise<void> {
    await this.setUp?.(stop);
    await this.jobs.idle(threadId, stop);
    this.requireExists();
  }
}
