import { EventEmitter } from 'node:events';
import * as vscode from 'vscode';
import { samePath } from '../../system/fs/paths';
import { Folder, type FolderContext, type FolderEvents } from './folder';
import { onSettingChange } from './settings';

/** The window's roots, and the one stream of events from all of them. */
export class Folders extends EventEmitter<FolderEvents> implements vscode.Disposable {
  private readonly byUri = new Map<string, { folder: Folder; watcher: vscode.Disposable }>();
  private lastActive?: Folder;

  constructor(private readonly app: FolderContext) {
    super();
    this.setMaxListeners(0);
  }

  get all(): Folder[] {
    return (vscode.workspace.workspaceFolders ?? []).flatMap(({ uri }) => this.byUri.get(uri.toString())?.folder ?? []);
  }

  /** The active editor's folder, or else the one that was active last. */
  get active(): Folder | undefined {
    const { all } = this;
    this.lastActive =
      this.containing(vscode.window.activeTextEditor?.document.uri) ?? all.find(folder => folder === this.lastActive);
    return this.lastActive ?? all[0];
  }

  /** An approval blocks work wherever it is, so those of every root count. */
  get waitingCount(): number {
    return this.all.reduce((sum, { threads }) => sum + threads.requests.length, 0);
  }

  containing(uri: vscode.Uri | undefined): Folder | undefined {
    return uri && this.byUri.get(vscode.workspace.getWorkspaceFolder(uri)?.uri.toString() ?? '')?.folder;
  }

  at(path: string | null | undefined): Folder | undefined {
    return path ? this.all.find(folder => samePath(folder.root, path)) : undefined;
  }

  open(): void {
    this.app.context.subscriptions.push(
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.sync()),
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.all.forEach(folder => void folder.connection.refresh())),
      vscode.window.onDidChangeActiveTextEditor(() => this.emit('folders')),
      onSettingChange('trace', () => this.all.forEach(folder => folder.applyTrace())),
    );
    this.sync();
  }

  dispose(): void {
    this.removeAllListeners();
    for (const key of this.byUri.keys()) this.remove(key);
  }

  private sync(): void {
    const wanted = new Map(
      (vscode.workspace.workspaceFolders ?? [])
        .filter(({ uri }) => uri.scheme === 'file')
        .map(folder => [folder.uri.toString(), folder]),
    );
    for (const key of this.byUri.keys()) if (!wanted.has(key)) this.remove(key);
    for (const [key, workspaceFolder] of wanted) {
      if (this.byUri.has(key)) continue;
      const folder = new Folder(workspaceFolder, this.app, this);
      // The Hub raises no event when another window sets the folder up, or when an AppServer is started by hand.
      const watcher = vscode.workspace.createFileSystemWatcher(
        new vscode.RelativePattern(workspaceFolder, '{.craft,.craft/appserver.lock}'),
      );
      for (const onChange of [watcher.onDidCreate, watcher.onDidChange])
        onChange(() => ['setup', 'stopped', 'exited'].includes(folder.state.kind) && void folder.connection.refresh());
      this.byUri.set(key, { folder, watcher });
      void folder.connection.refresh();
    }
    this.emit('folders');
  }

  private remove(key: string): void {
    const entry = this.byUri.get(key);
    this.byUri.delete(key);
    entry?.watcher.dispose();
    entry?.folder.connection.dispose();
  }
}
