import type * as vscode from 'vscode';
import type { LaunchSettings } from '../../client/hub/hubProgram';
import type { HubSession } from '../../client/hub/hubSession';
import type { Folders } from './folders';
import type { ExtensionLog } from './log';

/** What every feature of a window is given. */
export interface App {
  context: vscode.ExtensionContext;
  home: string;
  log: ExtensionLog;
  launchSettings: () => LaunchSettings;
  session: HubSession;
  folders: Folders;
}
