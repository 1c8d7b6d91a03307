// As much of the `vscode` module as the chat and the thread views use. `workbench` is the user's side of it.
import { EventEmitter as Emitter } from 'node:events';
import path from 'node:path';
import type * as vscode from 'vscode';
import manifest from '../../package.json' with { type: 'json' };

const nothing = { dispose() {} };
const never = () => nothing;

/** Only names that the real module has. */
type Some<T> = Partial<Record<keyof T, unknown>>;

export class EventEmitter<T = unknown> implements vscode.EventEmitter<T> {
  #emitter = new Emitter();
  event: vscode.Event<T> = listener => {
    this.#emitter.on('event', listener);
    return { dispose: () => this.#emitter.off('event', listener) };
  };
  fire = (value: T) => void this.#emitter.emit('event', value);
  dispose = () => void this.#emitter.removeAllListeners();
}

export class Uri implements Partial<vscode.Uri> {
  scheme = '';
  path = '';
  fsPath = '';
  query = '';
  static from = (parts: Parameters<typeof vscode.Uri.from>[0]): Uri =>
    Object.assign(new Uri(), parts, { fsPath: parts.path });
  static file = (file: string) => Uri.from({ scheme: 'file', path: file });
  static joinPath = (base: Uri, ...parts: string[]) => Uri.from({ ...base, path: path.join(base.path, ...parts) });
  static parse(text: string) {
    const { protocol, pathname } = new URL(text);
    return Uri.from({ scheme: protocol.slice(0, -1), path: decodeURIComponent(pathname) });
  }
  toString = () => `${this.scheme}://${this.path}`;
}

export class Position {
  constructor(
    readonly line: number,
    readonly character: number,
  ) {}
}
export class Range {
  constructor(
    readonly start: Position,
    readonly end: Position,
  ) {}
}
export class RelativePattern {
  constructor(readonly baseUri: unknown) {}
}
export class TabInputTextDiff {}
export class ThemeColor {}
export class ThemeIcon {}
export const CodeActionKind = {};
export const ProgressLocation = {};
export const StatusBarAlignment = {};
export const ViewColumn = {};
export const QuickPickItemKind = { Separator: -1 };
export const TreeItemCollapsibleState = { None: 0, Collapsed: 1, Expanded: 2 };

export type Choice = string | { label?: string; title?: string };
type ViewProvider = { resolveWebviewView(view: unknown): unknown };

export interface Shown {
  kind: 'toast' | 'dialog' | 'pick' | 'input';
  text: string;
  items: Choice[];
  canPickMany?: boolean;
  answer(value: unknown): void;
}

interface Start {
  folders?: string[];
  settings?: Record<string, unknown>;
  /** Makes the webview panel of a tab. */
  createPanel?: (title: string) => unknown;
}

const fresh = ({ settings = {}, createPanel }: Start) => ({
  settings,
  createPanel,
  clipboard: '',
  commands: new Map<string, (...args: unknown[]) => unknown>(),
  views: new Map<string, ViewProvider>(),
  serializers: new Map<string, vscode.WebviewPanelSerializer>(),
  trees: new Map<string, vscode.TreeDataProvider<unknown>>(),
  /** What was asked of VS Code's own commands, as `[id, ...arguments]`. */
  executed: [] as unknown[][],
  shown: [] as Shown[],
  log: [] as string[],
});

export const workbench = {
  ...fresh({}),
  reset(start: Start = {}): void {
    Object.assign(this, fresh(start));
    workspace.workspaceFolders = (start.folders ?? []).map((folder, index) => ({
      uri: Uri.file(folder),
      name: path.basename(folder),
      index,
    }));
  },
};

const show = (kind: Shown['kind'], text: string, items: Choice[], options?: object) =>
  new Promise(resolve => {
    const answer = (value: unknown) => {
      workbench.shown.splice(workbench.shown.indexOf(entry), 1);
      resolve(value);
    };
    const entry: Shown = { ...options, kind, text, items, answer };
    workbench.shown.push(entry);
  });
const showMessage = (text: string, ...rest: Choice[]) =>
  typeof rest[0] === 'object' && 'modal' in rest[0] && rest[0].modal
    ? show('dialog', text, rest.slice(1), rest[0])
    : show('toast', text, rest);

/** It stays on show, with its latest items, until it is disposed of. */
function createQuickPick() {
  const handlers = { accept() {}, hide() {} };
  const picker = {
    kind: 'pick' as const,
    title: '',
    items: [],
    activeItems: [],
    selectedItems: [] as unknown[],
    get text() {
      return picker.title;
    },
    answer(item: unknown) {
      picker.selectedItems = [item];
      handlers[item ? 'accept' : 'hide']();
    },
    onDidAccept: (accept: () => void) => Object.assign(handlers, { accept }),
    onDidHide: (hide: () => void) => Object.assign(handlers, { hide }),
    show: (): unknown => workbench.shown.push(picker),
    dispose: (): unknown => (workbench.shown = workbench.shown.filter(entry => entry !== picker)),
  };
  return picker;
}

function register<T>(map: Map<string, T>, key: string, value: T) {
  map.set(key, value);
  return { dispose: () => map.delete(key) };
}

export const l10n = {
  t: (text: string, ...values: unknown[]) => text.replace(/\{(\d)\}/g, (_, index) => String(values[index])),
};

export const env = {
  language: 'en',
  clipboard: { writeText: async (text: string) => void (workbench.clipboard = text) },
} satisfies Some<typeof vscode.env>;

export const commands = {
  registerCommand: (id: string, run: (...args: unknown[]) => unknown) => register(workbench.commands, id, run),
  executeCommand: async (id: string, ...args: unknown[]) =>
    workbench.commands.has(id) ? workbench.commands.get(id)?.(...args) : void workbench.executed.push([id, ...args]),
} satisfies Some<typeof vscode.commands>;

export const languages = {
  onDidChangeDiagnostics: never,
  getDiagnostics: () => [],
  registerCodeActionsProvider: never,
  registerCodeLensProvider: never,
} satisfies Some<typeof vscode.languages>;

export const window = {
  state: { focused: true, active: true },
  visibleTextEditors: [],
  tabGroups: { all: [], activeTabGroup: {}, onDidChangeTabs: never, onDidChangeTabGroups: never, close() {} },
  onDidChangeActiveTextEditor: never,
  onDidChangeWindowState: never,
  onDidEndTerminalShellExecution: never,
  showErrorMessage: showMessage,
  showWarningMessage: showMessage,
  showInformationMessage: showMessage,
  showQuickPick: async (items: Choice[] | Promise<Choice[]>, options: vscode.QuickPickOptions) =>
    show('pick', options.title ?? '', await items, options),
  createQuickPick,
  showInputBox: (options: vscode.InputBoxOptions) => show('input', options.title ?? '', [], options),
  withProgress: (_: vscode.ProgressOptions, task: (...args: unknown[]) => unknown) =>
    task({ report() {} }, { onCancellationRequested: never }),
  createStatusBarItem: () => ({ ...nothing, show() {}, hide() {} }),
  createOutputChannel: () => ({ ...nothing, info() {}, error: (line: string) => workbench.log.push(line) }),
  createTreeView(id: string, { treeDataProvider }: vscode.TreeViewOptions<unknown>) {
    const view = {
      visible: false,
      selection: [],
      onDidChangeVisibility: never,
      onDidCollapseElement: never,
      onDidExpandElement: never,
    } satisfies Some<vscode.TreeView<unknown>>;
    return { ...register(workbench.trees, id, treeDataProvider), ...view };
  },
  createWebviewPanel: (_: string, title: string) => workbench.createPanel?.(title),
  registerWebviewViewProvider: (id: string, provider: ViewProvider) => register(workbench.views, id, provider),
  registerWebviewPanelSerializer: (type: string, serializer: vscode.WebviewPanelSerializer) =>
    register(workbench.serializers, type, serializer),
} satisfies Some<typeof vscode.window>;

export const workspace = {
  isTrusted: true,
  textDocuments: [],
  workspaceFolders: [] as { uri: Uri; name: string; index: number }[],
  getConfiguration: (section: string) => ({
    get: (name: string, key = `${section}.${name}`) =>
      workbench.settings[key] ??
      (manifest.contributes.configuration.properties as Record<string, { default?: unknown }>)[key]?.default,
  }),
  getWorkspaceFolder: ({ fsPath }: Uri): unknown =>
    workspace.workspaceFolders.find(({ uri }) => fsPath.startsWith(uri.fsPath)),
  createFileSystemWatcher: () => ({ ...nothing, onDidCreate: never, onDidChange: never, onDidDelete: never }),
  onDidChangeConfiguration: never,
  onDidChangeWorkspaceFolders: never,
  onDidOpenTextDocument: never,
  onDidCloseTextDocument: never,
  onDidChangeTextDocument: never,
  onDidSaveTextDocument: never,
  onDidGrantWorkspaceTrust: never,
  registerFileSystemProvider: never,
  registerTextDocumentContentProvider: never,
} satisfies Some<typeof vscode.workspace>;
