// As much of the `vscode` module as the chat and the thread views use. `workbench` is the user's side of it.
import { EventEmitter as Emitter } from 'node:events';
import path from 'node:path';
import manifest from '../../package.json' with { type: 'json' };

const nothing = { dispose() {} };
const never = () => nothing;

export class EventEmitter {
  #emitter = new Emitter();
  event = listener => (this.#emitter.on('event', listener), { dispose: () => this.#emitter.off('event', listener) });
  fire = value => void this.#emitter.emit('event', value);
  dispose = () => void this.#emitter.removeAllListeners();
}

export class Uri {
  static from = parts => Object.assign(new Uri(), { query: '' }, parts, { fsPath: parts.path });
  static file = file => Uri.from({ scheme: 'file', path: file });
  static joinPath = (base, ...parts) => Uri.from({ ...base, path: path.join(base.path, ...parts) });
  static parse(text) {
    const { protocol, pathname } = new URL(text);
    return Uri.from({ scheme: protocol.slice(0, -1), path: decodeURIComponent(pathname) });
  }
  toString = () => `${this.scheme}://${this.path}`;
}

export class Position {
  constructor(line, character) {
    Object.assign(this, { line, character });
  }
}
export class Range {
  constructor(start, end) {
    Object.assign(this, { start, end });
  }
}
export class RelativePattern {}
export class TabInputTextDiff {}
export class ThemeColor {}
export class ThemeIcon {}
export const CodeActionKind = {};
export const ProgressLocation = {};
export const ViewColumn = {};
export const QuickPickItemKind = { Separator: -1 };
export const TreeItemCollapsibleState = { None: 0, Collapsed: 1, Expanded: 2 };

export const workbench = {
  /** `createPanel` makes the webview panel of a tab. */
  reset({ folders = [], settings = {}, createPanel } = {}) {
    Object.assign(this, { settings, createPanel, clipboard: '' });
    Object.assign(this, { commands: new Map(), views: new Map(), trees: new Map() });
    /** What was asked of VS Code's own commands, as `[id, ...arguments]`. */
    this.executed = [];
    /** Toasts, dialogs, quick picks and input boxes, each as `{ kind, text, items, answer }`. */
    this.shown = [];
    this.log = [];
    workspace.workspaceFolders = folders.map((folder, index) => ({
      uri: Uri.file(folder),
      name: path.basename(folder),
      index,
    }));
  },
};

const show = (kind, text, items, options) =>
  new Promise(resolve => {
    const answer = value => (workbench.shown.splice(workbench.shown.indexOf(entry), 1), resolve(value));
    const entry = { ...options, kind, text, items, answer };
    workbench.shown.push(entry);
  });
const showMessage = (text, ...rest) =>
  rest[0]?.modal ? show('dialog', text, rest.slice(1), rest[0]) : show('toast', text, rest);
const register = (map, key, value) => (map.set(key, value), { dispose: () => map.delete(key) });

export const l10n = { t: (text, ...values) => text.replace(/\{(\d)\}/g, (_, index) => values[index]) };

export const env = { language: 'en', clipboard: { writeText: async text => void (workbench.clipboard = text) } };

export const commands = {
  registerCommand: (id, run) => register(workbench.commands, id, run),
  executeCommand: async (id, ...args) =>
    workbench.commands.has(id) ? workbench.commands.get(id)(...args) : void workbench.executed.push([id, ...args]),
};

export const languages = { onDidChangeDiagnostics: never, registerCodeActionsProvider: never };

export const window = {
  state: { focused: true },
  visibleTextEditors: [],
  tabGroups: { all: [], activeTabGroup: {} },
  onDidChangeActiveTextEditor: never,
  showErrorMessage: showMessage,
  showWarningMessage: showMessage,
  showInformationMessage: showMessage,
  showQuickPick: async (items, options) => show('pick', options.title, await items, options),
  showInputBox: options => show('input', options.title, [], options),
  withProgress: (_, task) => task(),
  createOutputChannel: () => ({ ...nothing, info() {}, error: line => workbench.log.push(line) }),
  createTreeView(id, { treeDataProvider }) {
    return { ...register(workbench.trees, id, treeDataProvider), visible: false, onDidChangeVisibility: never };
  },
  createWebviewPanel: (_, title) => workbench.createPanel(title),
  registerWebviewViewProvider: (id, provider) => register(workbench.views, id, provider),
  registerWebviewPanelSerializer: never,
};

export const workspace = {
  isTrusted: true,
  textDocuments: [],
  getConfiguration: section => ({
    get: (name, key = `${section}.${name}`) =>
      workbench.settings[key] ?? manifest.contributes.configuration.properties[key]?.default,
  }),
  getWorkspaceFolder: ({ fsPath }) => workspace.workspaceFolders.find(({ uri }) => fsPath.startsWith(uri.fsPath)),
  createFileSystemWatcher: () => ({ ...nothing, onDidCreate: never, onDidChange: never }),
  onDidChangeConfiguration: never,
  onDidChangeWorkspaceFolders: never,
  onDidCloseTextDocument: never,
  onDidGrantWorkspaceTrust: never,
  registerFileSystemProvider: never,
  registerTextDocumentContentProvider: never,
};

workbench.reset();
