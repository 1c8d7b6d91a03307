import { createRequire } from 'node:module';
import type * as vscode from 'vscode';
import type { AppServerClient } from '../../../client/connection/appServerClient';
import { errorMessage } from '../../../system/errors';
import type { App } from '../app';
import type { Folder } from '../folder';
import { onSettingChange, setting } from '../settings';
import type * as LinkBundle from './link';

const RELINK_MS = 3000;

interface Attempt {
  client: AppServerClient;
  link: Promise<LinkBundle.Link | undefined>;
}

/** Keeps an editor link for each folder in which a thread has been opened, across restarts and without toasts. */
export class EditorLinks implements vscode.Disposable {
  private readonly wanted = new WeakSet<Folder>();
  private readonly attempts = new Map<Folder, Attempt>();

  constructor(private readonly app: App) {
    app.folders.on('state', folder => void this.sync(folder));
    app.context.subscriptions.push(
      onSettingChange('editorLink.enabled', () => app.folders.all.forEach(folder => void this.sync(folder))),
    );
  }

  /** Resolves with whether the runtime now sees this folder's buffers. */
  ensure(folder: Folder): Promise<boolean> {
    this.wanted.add(folder);
    return this.sync(folder);
  }

  dispose(): void {
    for (const folder of this.attempts.keys()) this.drop(folder);
  }

  private async sync(folder: Folder): Promise<boolean> {
    const { state } = folder;
    // A remote AppServer works on other files than this window's.
    const path = state.kind === 'connected' && !folder.remoteAddress && state.client.capabilities.editorLink?.path;
    if (!path || !this.wanted.has(folder) || !setting('editorLink.enabled')) {
      this.drop(folder);
      return false;
    }
    if (this.attempts.get(folder)?.client !== state.client) {
      this.drop(folder);
      const url = new URL(state.url);
      url.pathname = path;
      const attempt: Attempt = {
        client: state.client,
        link: this.open(folder, url.href, () => this.attempts.get(folder) === attempt),
      };
      this.attempts.set(folder, attempt);
    }
    return (await this.attempts.get(folder)?.link) !== undefined;
  }

  private async open(folder: Folder, url: string, isCurrent: () => boolean): Promise<LinkBundle.Link | undefined> {
    const { context, log, session } = this.app;
    const relink = (): void => {
      if (!isCurrent()) return;
      this.drop(folder);
      setTimeout(() => void this.sync(folder), RELINK_MS).unref();
    };
    try {
      // A bundle of its own, so that activation does not pay for the language client.
      const file = context.asAbsolutePath('dist/editorLink.js');
      const { openLink } = createRequire(file)(file) as typeof LinkBundle;
      const link = await openLink({
        url,
        folder: folder.workspaceFolder,
        pingMs: session.timing.pingMs,
        channel: log.channel,
        log: log.info,
        onClosed: relink,
      });
      log.info(`[${folder.name}] The editor link is up.`);
      return link;
    } catch (error) {
      log.error(`[${folder.name}] The editor link failed: ${errorMessage(error)}`);
      queueMicrotask(relink);
      return undefined;
    }
  }

  private drop(folder: Folder): void {
    void this.attempts.get(folder)?.link.then(link => link?.close());
    this.attempts.delete(folder);
  }
}
