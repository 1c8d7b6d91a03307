// An AppServer's side of being kept by a Hub, and of going on without one.
import type { Runtime } from '../../runtime/runtime';
import type { ClientConnection } from '../../server/clientConnection';
import type { Handlers } from '../../server/handlers/handler';
import { settlesWithin } from '../../system/async';
import { attempt, errorMessage } from '../../system/errors';
import { rememberWorkspace } from '../../system/fs/knownWorkspaces';
import type { Log } from '../../system/logging/logFile';
import { rememberSecret } from '../../system/logging/secrets';
import { askToBeSpared } from '../../system/process/watchdog';
import type { HubAddress } from './listenOptions';

/** Long enough for a queued message to begin, and for clients to fetch what a turn changed. */
const QUIET_MS = 1500;
/** The next Hub may call before the last one's end has been noticed. */
const OLD_LINK_MS = 1000;
/** Longer than a Hub's launch may take. */
const FIRST_HUB_MS = 45_000;

interface SupervisionOptions {
  runtime: Runtime;
  home: string;
  /** Given by a Hub that says when it wants a stop. With any other, the end of the link says so. */
  marker?: string;
  stop: (reason: string) => void;
  onHubGone: () => void;
  log: Log;
}

export class Supervision {
  private link?: ClientConnection;
  private awaitingHub?: NodeJS.Timeout;
  private lastEventAt = -Infinity;
  private isSpared = false;
  private isCheckDue = false;
  private isStopping = false;
  /** It then stays spared, since that Hub's watchdog may have yet to look. */
  private hasOutlivedHub = false;

  constructor(
    /** Undefined while there is none. */
    public hub: HubAddress | undefined,
    private readonly options: SupervisionOptions,
  ) {
    options.runtime.on('event', () => {
      this.lastEventAt = performance.now();
      if (!this.isCheckDue) setImmediate(() => this.tellWatchdog());
      this.isCheckDue = true;
    });
    options.runtime.on('automation', () => this.tellWatchdog());
    process.on('exit', () => this.spare(false));
  }

  /** Only our own Hub wakes it for what falls due. */
  get mustStay(): boolean {
    const { runtime, marker } = this.options;
    return marker && this.hub ? runtime.busy : runtime.hasWorkAhead;
  }

  hasWorkedWithin(ms: number, countsScheduled = true): boolean {
    const { busy, isWorking } = this.options.runtime;
    return (countsScheduled ? busy : isWorking) || performance.now() - this.lastEventAt < ms;
  }

  /** `serve` makes the connection. That of a later Hub counts once it has taken over. */
  accept(serve: (handlers: Handlers) => ClientConnection, role: 'parent' | 'successor'): void {
    const link: ClientConnection = serve({
      'supervisor/stop': ({ onlyIfIdle, hasSuccessor }) => {
        const stopping = !onlyIfIdle || !this.hasWorkedWithin(QUIET_MS, !hasSuccessor);
        // The reply goes first.
        if (stopping) setImmediate(() => this.stop('its Hub asked'));
        return { stopping };
      },
      'supervisor/takeOver': async ({ apiBaseUrl, token }) => {
        if (this.link) await settlesWithin(this.link.closed, OLD_LINK_MS);
        if (this.link ?? this.isStopping) return { accepted: false };
        this.hub = { apiBaseUrl, token: rememberSecret(token) };
        this.follow(link);
        return { accepted: true };
      },
    });
    if (role === 'parent') this.follow(link);
  }

  /** For a server that was started ahead of its Hub. */
  awaitHub(): void {
    const giveUp = (): void => {
      // The inbox and the next Hub look there.
      attempt(() => rememberWorkspace(this.options.home, this.options.runtime.workspace));
      this.doWithoutHub('no Hub has taken it over');
    };
    this.awaitingHub = setTimeout(giveUp, FIRST_HUB_MS).unref();
  }

  private follow(link: ClientConnection): void {
    clearTimeout(this.awaitingHub);
    this.link = link;
    void link.closed.then(() => {
      this.link = undefined;
      this.doWithoutHub('its input ended');
    });
  }

  private doWithoutHub(reasonToStop: string): void {
    if (!this.options.marker || !this.options.runtime.hasWorkAhead) return this.stop(reasonToStop);
    [this.hub, this.hasOutlivedHub] = [undefined, true];
    this.tellWatchdog();
    this.options.onHubGone();
    this.options.log('Its Hub has gone. It goes on, because it has work.');
  }

  private stop(reason: string): void {
    if (!this.isStopping) this.options.stop(reason);
    this.isStopping = true;
  }

  private tellWatchdog(): void {
    this.isCheckDue = false;
    this.spare(this.hasOutlivedHub || this.options.runtime.hasWorkAhead);
  }

  private spare(spared: boolean): void {
    const { home, marker, log } = this.options;
    if (!marker || spared === this.isSpared) return;
    this.isSpared = spared;
    try {
      askToBeSpared(home, marker, spared);
    } catch (error) {
      log(`Its work may not outlive the Hub: ${errorMessage(error)}`);
    }
  }
}
