const path = require('node:path');
const vscode = require('vscode');

const [folder] = vscode.workspace.workspaceFolders;

module.exports = {
  folder,
  extension: vscode.extensions.getExtension('dotcraft-hub.dotcraft-hub'),
  inFolder: (...parts) => path.join(folder.uri.fsPath, ...parts),
  run: (command, ...args) => vscode.commands.executeCommand(`dotcraft.${command}`, ...args),
  /** Resolves with the first truthy value of `probe`. */
  async until(probe) {
    const { default: waitFor } = await import('p-wait-for');
    await waitFor(() => !!probe(), { timeout: { milliseconds: 30_000, message: `Gave up waiting for ${probe}` } });
    return probe();
  },
};
