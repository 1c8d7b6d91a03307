import type { AppServerClient } from '../client/connection/appServerClient';
import { OutcomeUnknownError } from '../protocol/rpcErrors';
import type { Exit, Tree } from '../system/process/processTree';
import { startHeartbeat } from '../transport/heartbeat';

/** Why an AppServer ended although the Hub had not asked. No `error` means that it had been idle. */
export interface Ending {
  error?: string;
  stderr: string;
}

/** An AppServer that this Hub keeps, whether it started it or took it over. */
export class AppServerLink {
  constructor(
    readonly tree: Tree,
    readonly ending: (exit: Exit) => Ending,
    /** There is none until it has answered. */
    public client?: AppServerClient,
  ) {}

  end(graceMs: number): Promise<Exit> {
    return this.tree.endAfter(() => void this.askToStop(), graceMs);
  }

  /** True when it is stopping. */
  async askToStop(onlyIfIdle = false, hasSuccessor = false): Promise<boolean> {
    const reply = await this.client?.request('supervisor/stop', { onlyIfIdle, hasSuccessor }).catch(() => undefined);
    return !!reply?.stopping;
  }

  /** Leaves it to go on without this Hub. */
  release(): void {
    this.client?.close();
  }

  /** Reports whether it answers, until it exits. */
  watchHealth(intervalMs: number, report: (healthy: boolean) => void): void {
    let asking = false;
    const answered = (): void => {
      heartbeat.heard();
      report(true);
    };
    const ping = (): void => {
      if (asking) return;
      asking = true;
      // An error reply is a sign of life too.
      void this.client
        ?.request('ping', {})
        .then(answered, error => error instanceof OutcomeUnknownError || answered())
        .finally(() => (asking = false));
    };
    const heartbeat = startHeartbeat(intervalMs, ping, () => report(false));
    void this.tree.exited.then(() => heartbeat.stop());
  }
}
