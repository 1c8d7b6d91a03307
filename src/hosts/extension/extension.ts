import os from 'node:os';
import type * as vscode from 'vscode';
import type { LaunchSettings } from '../../client/hub/hubProgram';
import { HubSession } from '../../client/hub/hubSession';
import { defaultTiming } from '../../client/timing';
import { ownPath } from '../../system/fs/paths';
import { build } from '../../system/install/build';
import type { App } from './app';
import { ReviewNotes } from './changes/reviewNotes';
import { registerComments } from './comments/registerComments';
import { Folders } from './folders';
import { registerAppServersTree } from './hub/appServersTree';
import { registerDiagnostics } from './hub/diagnostics';
import { registerHubCommands } from './hub/hubCommands';
import { HubModel } from './hub/hubModel';
import { registerHubNotices } from './hub/hubNotices';
import { registerHubToasts } from './hub/hubToasts';
import { registerProjects } from './hub/projects';
import { ExtensionLog } from './log';
import { registerFailureToasts } from './runtime/failureToasts';
import { registerRemoteCommands } from './runtime/remoteCommands';
import { registerRuntimeCommands } from './runtime/runtimeCommands';
import { registerStatusBar } from './runtime/statusBar';
import { setting } from './settings';
import { registerThreads } from './threads/registerThreads';

export function activate(context: vscode.ExtensionContext): void {
  const home = os.homedir();
  const log = new ExtensionLog();
  const launchSettings = (): LaunchSettings => ({
    home,
    build,
    log: log.info,
    env: process.env,
    serverPath: context.asAbsolutePath('dist/server.js'),
    kind: setting('hub.kind'),
    dotcraftPath: setting('hub.executable').trim(),
  });
  const session = new HubSession(launchSettings, defaultTiming);
  const folders = new Folders({ context, home, log, session });
  const notes = new ReviewNotes(ownPath(home, 'reviews'));
  const app: App = { context, home, log, launchSettings, session, folders, notes };
  context.subscriptions.push(folders, session, log);

  const hubModel = new HubModel(app);
  registerStatusBar(app);
  registerRuntimeCommands(app, hubModel.activity);
  registerRemoteCommands(app);
  registerFailureToasts(app);
  registerAppServersTree(app, hubModel);
  registerHubCommands(app, hubModel);
  registerHubToasts(app);
  registerHubNotices(app);
  registerProjects(app);
  registerDiagnostics(app, hubModel);
  registerComments(app, registerThreads(app));

  folders.open();
  session.watch();
}
