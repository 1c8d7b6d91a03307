import os from 'node:os';
import { mayStartAhead, startAhead } from '../../client/hub/headStart';
import type { LaunchSettings } from '../../client/hub/hubProgram';
import { HubError } from '../../protocol/hubErrors';
import { build } from '../../system/install/build';

export const clientInfo = { name: 'dotcraft-hub-cli', version: build.version };

export const launchSettings = (): LaunchSettings => ({
  home: os.homedir(),
  env: process.env,
  serverPath: __filename,
  build,
  kind: 'auto',
  log: () => {},
});

interface Start {
  /** The AppServer serves, unless it has failed. */
  ready: Promise<void>;
  /** The Hub has taken it over, or started another. */
  supervised: Promise<unknown>;
}

/** Starts the AppServer and the bundled Hub side by side. Undefined where the Hub must come first. */
export function startBesideHub(workspacePath: string, needsAgent: boolean): Start | undefined {
  const settings = launchSettings();
  if (!mayStartAhead(settings, workspacePath)) return undefined;
  const ready = startAhead(settings, workspacePath, needsAgent);
  const launch = import('../../client/hub/hubLauncher').then(({ findOrLaunchHub }) => findOrLaunchHub(settings));
  const supervised = Promise.all([launch, ready])
    .then(([hub]) => hub.client.ensure({ workspacePath, client: clientInfo }))
    .catch((error: unknown) => {
      if (!(error instanceof HubError)) throw error;
      const stderr = error.details?.recentStderr;
      throw new Error(`${error.message} (${error.code})\n${typeof stderr === 'string' ? stderr : ''}`.trim());
    });
  // Its caller looks at the outcome later.
  supervised.catch(() => {});
  return { ready, supervised };
}
