// Starts an AppServer that has died, or ended for being idle, when its work falls due. One that the user has stopped stays so.
import type { HubEvent } from '../protocol/hub';
import { atTime } from '../system/async';
import { errorMessage } from '../system/errors';
import { readDueTime, workspacesWithDueTime, writeDueTime } from '../system/fs/dueTimes';
import type { HubContext } from './context';
import type { Workspaces } from './workspaces';

export class WakeUps {
  /** Each with the function that cancels it. */
  private readonly pending = new Map<string, () => void>();
  /** One start for each time, or a message that crashes its AppServer would do so for ever. */
  private readonly tried = new Map<string, string>();

  constructor(
    private readonly hub: HubContext,
    private readonly workspaces: Workspaces,
  ) {
    for (const path of workspacesWithDueTime(hub.home)) this.plan(path);
    hub.stopping.addEventListener('abort', () => this.pending.forEach(cancel => cancel()));
  }

  get busy(): boolean {
    return this.pending.size > 0;
  }

  observe({ kind, workspacePath: path, data }: HubEvent): void {
    if (!path || (kind !== 'appserver.exited' && kind !== 'appserver.running')) return;
    this.pending.get(path)?.();
    this.pending.delete(path);
    if (kind === 'appserver.running' || this.hub.stopping.aborted) return;
    if (data?.stopped && !data.idle) writeDueTime(this.hub.home, path, undefined);
    else this.plan(path);
  }

  private plan(path: string): void {
    const dueAt = readDueTime(this.hub.home, path);
    if (!dueAt || this.tried.get(path) === dueAt) return;
    const wake = (): void => {
      this.pending.delete(path);
      this.tried.set(path, dueAt);
      // The AppServer writes it anew, if it starts and still has the message.
      writeDueTime(this.hub.home, path, undefined);
      this.workspaces
        .use(path, 'start', supervisor => supervisor.ensure())
        .catch((error: unknown) => this.hub.log(`Scheduled work does not begin: ${errorMessage(error)}`));
    };
    this.pending.set(path, atTime(dueAt, wake));
  }
}
