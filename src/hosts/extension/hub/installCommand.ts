import path from 'node:path';
import * as vscode from 'vscode';
import { loginEnvironment } from '../../../system/process/environment';
import { errorMessage } from '../../../system/errors';
import { commandPath, installCommand, refreshCommand } from '../../../system/install/installedCommand';
import { samePath } from '../../../system/fs/paths';
import { searchFolders } from '../../../system/process/programs';
import type { App } from '../app';
import { registerCommands } from '../commands';
import { toast } from '../toasts';

const { t } = vscode.l10n;

export function registerInstallCommand(app: App): void {
  const file = commandPath(app.home, process.env);
  const folder = path.dirname(file);
  registerCommands(app, {
    installCommand: async () => {
      if (!installCommand(app.launchSettings()))
        throw new Error(t('{0} is another program, so it was left alone. Remove it, and try again.', file));
      if (searchFolders(await loginEnvironment(process.env)).some(entry => samePath(entry, folder)))
        return toast('info', t('Installed {0}. Try "dotcraft-hub --help" in a new terminal.', file));
      app.context.environmentVariableCollection.append('PATH', path.delimiter + folder);
      toast(
        'warning',
        t('Installed {0}. It works in new terminals here. For others, add {1} to your PATH.', file, folder),
      );
    },
  });
  try {
    refreshCommand(app.launchSettings());
  } catch (error) {
    app.log.error(`The installed command was not updated: ${errorMessage(error)}`);
  }
}
