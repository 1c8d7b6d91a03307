const path = require('node:path');
const { pathToFileURL } = require('node:url');
const vscode = require('vscode');

const [folder] = vscode.workspace.workspaceFolders;
/** Bundled by test/tools/hostSuite.mjs. */
const sandbox = path.join(__dirname, '../../out/sandbox.bundle.mjs');

module.exports = {
  folder,
  extension: vscode.extensions.getExtension('dotcraft-hub.dotcraft-hub'),
  inFolder: (...parts) => path.join(folder.uri.fsPath, ...parts),
  run: (command, ...args) => vscode.commands.executeCommand(`dotcraft.${command}`, ...args),
  until: async probe => (await import(pathToFileURL(sandbox).href)).until(probe),
};
