const path = require('node:path');
const vscode = require('vscode');

const [folder] = vscode.workspace.workspaceFolders;

module.exports = {
  folder,
  extension: vscode.extensions.getExtension('dotcraft-hub.dotcraft-hub'),
  inFolder: (...parts) => path.join(folder.uri.fsPath, ...parts),
  run: (command, ...args) => vscode.commands.executeCommand(`dotcraft.${command}`, ...args),
  until: async probe => (await import('../support/sandbox.mjs')).until(probe),
};
