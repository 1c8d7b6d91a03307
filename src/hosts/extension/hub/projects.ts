import { openProject } from '../../../client/dotcraft/projects';
import { isBundled } from '../../../client/hub/hubDiscovery';
import { errorMessage } from '../../../system/errors';
import type { App } from '../app';
import type { Folder } from '../folder';

/** Tells DotCraft's Hub once of each folder that is in use here. A reconnect must not bring back a project that was removed. */
export function registerProjects({ session, folders, log }: Pick<App, 'session' | 'folders' | 'log'>): void {
  const told = new WeakSet<Folder>();
  const tell = (): void => {
    const { hub } = session;
    if (!hub || isBundled(hub.status)) return;
    for (const folder of folders.all) {
      if (told.has(folder) || folder.state.kind !== 'connected' || folder.remoteAddress) continue;
      told.add(folder);
      openProject(hub, folder.root).catch((error: unknown) =>
        log.info(`The Hub did not list ${folder.name} as a project: ${errorMessage(error)}`),
      );
    }
  };
  session.on('state', tell);
  folders.on('state', tell);
}
