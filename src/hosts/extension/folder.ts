import type { EventEmitter } from 'node:events';
import * as vscode from 'vscode';
import { conversationCapabilities, type Conversations } from '../../client/threads/conversations';
import { FolderConnection } from '../../client/connection/folderConnection';
import { RemoteConnection } from '../../client/connection/remoteConnection';
import type { ConnectionState, RuntimeConnection } from '../../client/connection/runtimeConnection';
import type { AppServerClient } from '../../client/connection/appServerClient';
import type { OpenThread } from '../../client/threads/openThread';
import { WorkspaceThreads } from '../../client/threads/workspaceThreads';
import type { HubSession } from '../../client/hub/hubSession';
import type { ServerCapabilities } from '../../protocol/clientRequests';
import type { ServerNotification } from '../../protocol/serverMessages';
import type { Turn } from '../../protocol/threads';
import { distinctName } from '../../state/folderNames';
import { build } from '../../system/install/build';
import { canonicalPath } from '../../system/fs/paths';
import { likelyFormerPath } from '../../system/fs/movedWorkspaces';
import type { ExtensionLog } from './log';
import { explainState } from './runtime/stateText';
import { setting } from './settings';

export interface FolderContext {
  context: vscode.ExtensionContext;
  home: string;
  log: ExtensionLog;
  session: HubSession;
}

export interface FolderEvents {
  /** Folders came or went, or another one became the active one. */
  folders: [];
  state: [Folder];
  /** Its thread list or its pending requests changed. */
  threads: [Folder];
  notification: [Folder, ServerNotification];
  turnBegan: [Folder, turnId: string];
  turnEnded: [Folder, threadId: string, Turn];
}

/** A token is kept for its address alone, so that changing the address cannot send it elsewhere. */
export const remoteTokenKey = (address: string): string => `remoteToken ${address}`;

/** One root of the window, with its connection and its threads. */
export class Folder {
  readonly root: string;
  readonly threads: WorkspaceThreads;
  connection!: RuntimeConnection;

  constructor(
    readonly workspaceFolder: vscode.WorkspaceFolder,
    private readonly app: FolderContext,
    private readonly events: EventEmitter<FolderEvents>,
  ) {
    this.root = canonicalPath(workspaceFolder.uri.fsPath);
    this.threads = new WorkspaceThreads(this.root, this.log)
      .on('change', () => events.emit('threads', this))
      .on('notification', notification => events.emit('notification', this, notification))
      .on('turnBegan', turnId => events.emit('turnBegan', this, turnId))
      .on('turnEnded', (threadId, turn) => events.emit('turnEnded', this, threadId, turn));
    this.connect();
  }

  /** Roots of one name are told apart by their parents. */
  get name(): string {
    const { name, uri } = this.workspaceFolder;
    const namesakes = (vscode.workspace.workspaceFolders ?? []).filter(other => other.name === name);
    const paths = namesakes.map(other => other.uri.path);
    return paths.length > 1 ? distinctName(uri.path, paths) : name;
  }

  /** Threads do not follow by themselves where the folder was moved to another disk. */
  get formerPlace(): string | undefined {
    return this.remoteAddress ? undefined : likelyFormerPath(this.app.home, this.root);
  }

  get state(): ConnectionState {
    return this.connection.state;
  }

  get capabilities(): ServerCapabilities {
    return this.connection.client?.capabilities ?? {};
  }

  get isBundled(): boolean {
    return !!this.connection.client?.isBundled;
  }

  /** For an action that needs the runtime. Throws with the reason why it is not there. */
  get conversations(): Conversations {
    if (!this.threads.conversations) throw new Error(explainState(this.name, this.state));
    return this.threads.conversations;
  }

  get client(): AppServerClient {
    return this.conversations.client;
  }

  /** For what DotCraft's runtime lacks. `refusal` says what to do there. */
  bundledClient(refusal: string): AppServerClient {
    if (!this.client.isBundled) throw new Error(refusal);
    return this.client;
  }

  /** Kept in the editor's own storage: a workspace's files must not be able to redirect its conversations. */
  get remoteAddress(): string | undefined {
    return this.app.context.workspaceState.get(`remote ${this.root}`);
  }

  /** Keeps a thread open for as long as `use` takes. */
  async withThread<T>(id: string, use: (thread: OpenThread) => Promise<T>): Promise<T> {
    // Throws with the reason why there is no connection.
    void this.conversations;
    const { thread, release } = this.threads.open(id);
    try {
      await thread.loaded;
      return await use(thread);
    } finally {
      release();
    }
  }

  async useRemote(address: string | undefined): Promise<void> {
    await this.app.context.workspaceState.update(`remote ${this.root}`, address);
    this.connection.dispose();
    this.connect();
    await this.connection.start();
  }

  contains(uri: vscode.Uri | undefined): boolean {
    return (
      uri?.scheme === 'file' &&
      vscode.workspace.getWorkspaceFolder(uri)?.uri.toString() === this.workspaceFolder.uri.toString()
    );
  }

  applyTrace(): void {
    this.connection.client?.trace(setting('trace') ? this.log : undefined);
  }

  private readonly log = (message: string): void => this.app.log.info(`[${this.name}] ${message}`);

  private connect(): void {
    const { context, home, session } = this.app;
    const address = this.remoteAddress;
    const options = {
      greeting: {
        clientInfo: { name: 'dotcraft-hub-vscode', title: 'DotCraft Hub for VS Code', version: build.version },
        capabilities: conversationCapabilities,
      },
      timing: session.timing,
      log: this.log,
      isTrusted: () => vscode.workspace.isTrusted,
    };
    const runtimeTools = (): object | undefined =>
      Object.keys(setting('runtimeTools')).length > 0 ? setting('runtimeTools') : undefined;
    this.connection = address
      ? new RemoteConnection({ ...options, address, token: () => context.secrets.get(remoteTokenKey(address)) })
      : new FolderConnection({ ...options, folder: this.root, home, session, runtimeTools });
    let logged = '';
    this.connection.on('state', state => {
      const line = describeForLog(state);
      if (line !== logged) this.log((logged = line));
      this.applyTrace();
      void this.threads.follow(this.connection.client);
      this.events.emit('state', this);
    });
  }
}

function describeForLog(state: ConnectionState): string {
  switch (state.kind) {
    case 'connected':
      return `Connected to ${state.client.server.serverInfo.name} ${state.client.server.serverInfo.version}, pid ${state.record?.pid ?? 'unknown'}.`;
    case 'exited':
    case 'unhealthy':
      return [
        `AppServer ${state.kind}, pid ${state.record.pid}, exit code ${state.record.exitCode ?? 'none'}.`,
        state.record.lastError,
        state.record.recentStderr,
      ]
        .filter(Boolean)
        .join('\n');
    case 'failed':
      return `Failed (${state.error.code}): ${state.error.message} ${JSON.stringify(state.error.details ?? {})}`;
    default:
      return `State: ${state.kind}${state.kind === 'stopped' ? ` (${state.cause})` : ''}.`;
  }
}
