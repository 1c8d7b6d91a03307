import { EventEmitter } from 'node:events';
import { ActivityWatch } from '../../../client/hub/activityWatch';
import { endpointOf, recordPath } from '../../../protocol/hub';
import type { Thread } from '../../../protocol/threads';
import type { HubView } from '../../../state/hubView';
import { isBusy, isUnseen } from '../../../state/threadList';
import { readUnseen, workspacesWithUnseen } from '../../../system/fs/unseenThreads';
import { isLoopbackUrl } from '../../../system/loopback';
import type { App } from '../app';
import type { Folder } from '../folder';

/** The window's folder whose threads run in the Hub's AppServer at this path. */
export function localFolderAt({ folders }: App, root: string): Folder | undefined {
  const folder = folders.at(root);
  return folder?.remoteAddress ? undefined : folder;
}

/** What every running workspace is doing, also those that this window does not have open. */
export class Activity extends EventEmitter<{ change: [] }> {
  private readonly watches = new Map<string, ActivityWatch>();
  /** Read again whenever an AppServer has gone. */
  private stored?: Map<string, Thread[]>;

  constructor(
    private readonly app: App,
    private readonly model: { view: HubView },
  ) {
    super();
    app.folders
      .on('threads', () => this.emit('change'))
      .on('folders', this.sync)
      .on('state', this.sync);
    app.context.subscriptions.push({ dispose: () => this.watches.forEach(watch => watch.close()) });
  }

  /** The threads that work or wait. Undefined while that is not known. */
  busyIn(root: string): Thread[] | undefined {
    const threads = localFolderAt(this.app, root)?.threads;
    return threads?.conversations ? [...threads.list.values()].filter(isBusy) : this.watches.get(root)?.busy;
  }

  /** What has ended unseen in other folders, also in those whose AppServers have gone. */
  get unseenElsewhere(): { root: string; thread: Thread }[] {
    const { home } = this.app;
    const stored = (this.stored ??= new Map(
      workspacesWithUnseen(home).map(root => [root, readUnseen(home, root).filter(isUnseen)]),
    ));
    const roots = [...new Set([...this.watches.keys(), ...stored.keys()])].filter(
      root => !localFolderAt(this.app, root),
    );
    return roots.flatMap(root =>
      ((this.watches.has(root) ? this.watches.get(root)?.unseen : stored.get(root)) ?? []).map(thread => ({
        root,
        thread,
      })),
    );
  }

  readonly sync = (): void => {
    const wanted = new Map(
      this.model.view.servers.flatMap((record): [string, string][] => {
        const [root, url] = [recordPath(record), endpointOf(record, 'appServerWebSocket')];
        const isWatchable = record.state === 'running' && url && isLoopbackUrl(url);
        return isWatchable && !localFolderAt(this.app, root) ? [[root, url]] : [];
      }),
    );
    for (const [root, watch] of this.watches) {
      if (wanted.get(root) === watch.url) continue;
      watch.close();
      this.watches.delete(root);
      this.stored = undefined;
    }
    for (const [root, url] of wanted) {
      if (this.watches.has(root)) continue;
      const watch = new ActivityWatch(url, root, this.app.session.timing, this.app.log.info);
      this.watches.set(root, watch);
      watch.on('change', () => this.emit('change'));
    }
  };
}
