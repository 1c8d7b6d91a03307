import { EventEmitter, once } from 'node:events';
import { isFolder } from '../../system/fs/paths';
import type { ChangeTracker } from '../changes/changeTracker';
import { Refusal } from '../errors';
import type { WorkspaceFiles } from './files/workspaceFiles';
import type { CheckoutState } from './model';

/** A place where threads work: the workspace's folder, or a worktree. No checkout waits for another. */
export class Checkout extends EventEmitter<{ state: [] }> {
  private current: CheckoutState = 'ready';
  private tracker?: Promise<ChangeTracker>;

  constructor(
    readonly root: string,
    readonly files: WorkspaceFiles,
    private readonly openTracker: () => Promise<ChangeTracker>,
    /** Starts whatever a turn here must wait for. */
    private readonly prepare?: () => Promise<void>,
  ) {
    super();
    this.setMaxListeners(0);
  }

  get state(): CheckoutState {
    return this.current === 'creating' || isFolder(this.root) ? this.current : 'removed';
  }

  set state(state: CheckoutState) {
    this.current = state;
    this.emit('state');
  }

  /** Its snapshots and recorded changes. Their code is loaded at the first need. */
  changes(): Promise<ChangeTracker> {
    return (this.tracker ??= this.openTracker());
  }

  noteSaved(file: string, unsavedText?: string): void {
    void this.tracker?.then(tracker => tracker.noteSaved(file, unsavedText));
  }

  requireExists(): void {
    if (this.state === 'removed')
      throw new Refusal('invalid', "This thread's worktree has been removed. Start a new thread.");
  }

  /** Resolves once an agent can work here, or `stop` aborts. */
  async ready(stop: AbortSignal): Promise<void> {
    await this.prepare?.();
    while (this.state !== 'ready' && !stop.aborted) {
      this.requireExists();
      if (this.state === 'failed')
        throw new Refusal('invalid', "The worktree's set-up command failed, so the agent has not begun.");
      await once(this, 'state', { signal: stop }).catch(() => {});
    }
  }
}
