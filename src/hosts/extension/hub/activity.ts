import { EventEmitter } from 'node:events';
import { parseRemoteAddress, RemoteConnection } from '../../../client/connection/remoteConnection';
import { probeGreeting } from '../../../client/connection/workspaceOwner';
import { WorkspaceThreads } from '../../../client/threads/workspaceThreads';
import { endpointOf, recordPath, type AppServerRecord } from '../../../protocol/hub';
import type { Thread } from '../../../protocol/threads';
import { isUnseen } from '../../../state/threadList';
import { readUnseen, workspacesWithUnseen } from '../../../system/fs/unseenThreads';
import { isLoopbackUrl } from '../../../system/loopback';
import type { App } from '../app';
import type { Folder } from '../folder';

/** The window's folder whose threads run in the Hub's AppServer at this path. */
export function localFolderAt({ folders }: App, root: string): Folder | undefined {
  const folder = folders.at(root);
  return folder?.remoteAddress ? undefined : folder;
}

interface Watch {
  url: string;
  connection: RemoteConnection;
  threads: WorkspaceThreads;
}

/** What every running workspace is doing, also those that this window does not have open. */
export class Activity extends EventEmitter<{ change: [] }> {
  private readonly watches = new Map<string, Watch>();
  /** Read again whenever an AppServer has gone. */
  private stored?: Map<string, Thread[]>;

  constructor(
    private readonly app: App,
    private readonly model: { servers: AppServerRecord[] },
  ) {
    super();
    app.folders
      .on('threads', () => this.emit('change'))
      .on('folders', this.sync)
      .on('state', this.sync);
    app.context.subscriptions.push({ dispose: () => this.watches.forEach(({ connection }) => connection.dispose()) });
  }

  /** The threads that work or wait. Undefined while that is not known. */
  busyIn(root: string): Thread[] | undefined {
    return (localFolderAt(this.app, root) ?? this.watches.get(root))?.threads.busy;
  }

  /** What has ended unseen in other folders, also in those whose AppServers have gone. */
  get unseenElsewhere(): { root: string; thread: Thread }[] {
    const { home } = this.app;
    this.stored ??= new Map(workspacesWithUnseen(home).map(root => [root, readUnseen(home, root).filter(isUnseen)]));
    const byRoot = new Map(this.stored);
    for (const [root, { threads }] of this.watches) byRoot.set(root, threads.unseen);
    return [...byRoot]
      .filter(([root]) => !localFolderAt(this.app, root))
      .flatMap(([root, threads]) => threads.map(thread => ({ root, thread })));
  }

  readonly sync = (): void => {
    const wanted = new Map(
      this.model.servers.flatMap((record): [string, string][] => {
        const [root, url] = [recordPath(record), endpointOf(record, 'appServerWebSocket')];
        const isWatchable = record.state === 'running' && url && isLoopbackUrl(url);
        return isWatchable && !localFolderAt(this.app, root) ? [[root, url]] : [];
      }),
    );
    for (const [root, { url, connection }] of this.watches) {
      if (wanted.get(root) === url) continue;
      this.watches.delete(root);
      this.stored = undefined;
      connection.dispose();
    }
    for (const [root, url] of wanted) if (!this.watches.has(root)) this.watch(root, url);
  };

  /** It connects as a probe, so it keeps no server from idling. */
  private watch(root: string, url: string): void {
    const { address = '', token } = parseRemoteAddress(url) ?? {};
    const log = (message: string): void => this.app.log.info(`[${root}] ${message}`);
    const connection = new RemoteConnection({
      address,
      token: () => Promise.resolve(token),
      isTrusted: () => true,
      greeting: probeGreeting,
      timing: this.app.session.timing,
      log,
    });
    const threads = new WorkspaceThreads(root, log, true).on('change', () => this.emit('change'));
    this.watches.set(root, { url, connection, threads });
    void connection.on('state', () => void threads.follow(connection.client)).start();
  }
}
