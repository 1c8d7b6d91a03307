// The sides of reviewed files. As files, not texts, they get the user's encodings and the image viewer. An address names
// a side and not its content, so that an open review follows what happens to the thread.
import { EventEmitter, once } from 'node:events';
import { LRUCache } from 'lru-cache';
import * as vscode from 'vscode';
import { ReviewReader } from '../../../client/threads/reviewReader';
import type { ChangedFile } from '../../../protocol/changes';
import type { App } from '../app';
import { keyOf, sideAt, type ChangeTarget, type SideAddress } from './target';

const { t } = vscode.l10n;
/** A restored review is read before its folder has connected. */
const CONNECT_WAIT_MS = 30_000;
const MAX_HELD_TEXTS = 1000;

export interface Listing {
  reader: ReviewReader;
  root: string;
  files: Map<string, ChangedFile>;
  isUndone: boolean;
  /** The branch or commit that a worktree is shown against. */
  base?: string;
}

export class ReviewFiles extends EventEmitter<{ changed: [] }> {
  private readonly held = new LRUCache<string, string>({ max: MAX_HELD_TEXTS });
  private readonly listings = new Map<string, Promise<Listing>>();
  /** The content that each address was last read as. */
  private readonly served = new Map<string, { uri: vscode.Uri; contentId?: string; version: number }>();
  private version = 0;

  constructor(
    private readonly app: App,
    private readonly changes: vscode.EventEmitter<vscode.FileChangeEvent[]>,
  ) {
    super();
    app.folders.on('state', ({ state }) => state.kind === 'connected' && void this.refresh());
    app.folders.on('notification', (_, { method, params }) => {
      if (method === 'changes/updated' || method === 'worktree/updated') void this.refresh(params.threadId);
    });
    app.context.subscriptions.push(
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.served.delete(uri.toString())),
    );
  }

  /** Keeps a text that no runtime stores, and gives its id. */
  hold(text: string): string {
    const id = crypto.randomUUID();
    this.held.set(id, text);
    return id;
  }

  contentIdAt(uri: vscode.Uri): string | undefined {
    return this.served.get(uri.toString())?.contentId;
  }

  versionAt(uri: vscode.Uri): number {
    return this.served.get(uri.toString())?.version ?? 0;
  }

  listing(target: ChangeTarget): Promise<Listing> {
    const key = keyOf(target);
    const listing = this.listings.get(key) ?? this.list(target);
    this.listings.set(key, listing);
    listing.catch(() => this.listings.get(key) === listing && this.listings.delete(key));
    return listing;
  }

  async read(uri: vscode.Uri): Promise<Uint8Array> {
    const address = sideAt(uri);
    if (address && !address.heldId) {
      // What was only worked out may have been tidied away since it was listed.
      return this.readSide(uri, address).catch(() => {
        this.listings.delete(keyOf(address));
        return this.readSide(uri, address);
      });
    }
    const text = this.held.get(address?.heldId ?? '');
    if (text === undefined) throw vscode.FileSystemError.FileNotFound(uri);
    return Buffer.from(text);
  }

  private async readSide(uri: vscode.Uri, address: SideAddress): Promise<Uint8Array> {
    const { reader, files } = await this.listing(address);
    const file = files.get(address.file);
    const contentId = file?.[address.side]?.contentId;
    this.served.set(uri.toString(), { uri, contentId, version: this.versionAt(uri) });
    const bytes = contentId ? await reader.content(contentId) : undefined;
    const isDescribed = bytes && file?.binary && address.isOneOfMany;
    return isDescribed
      ? Buffer.from(t('Binary file, {0} bytes ({1})', bytes.length, contentId?.slice(0, 7) ?? ''))
      : (bytes ?? Buffer.alloc(0));
  }

  private async list(target: ChangeTarget): Promise<Listing> {
    const folder = this.app.folders.at(target.path);
    if (!folder) throw vscode.FileSystemError.FileNotFound(target.path);
    const signal = AbortSignal.timeout(CONNECT_WAIT_MS);
    while (folder.state.kind === 'starting') await once(this.app.folders, 'state', { signal });
    const { client } = folder;
    const { threadId, turnId, meanwhile, againstBase } = target;
    const reader = new ReviewReader(client, { threadId, turnId, meanwhile, againstBase });
    const [{ root, base, files }, { turns }] = await Promise.all([
      reader.files(),
      client.request('changes/list', { threadId }),
    ]);
    const isUndone = !meanwhile && turns.some(turn => turn.turnId === turnId && turn.state === 'undone');
    return { reader, root, base, isUndone, files: new Map(files.map(file => [file.path, file])) };
  }

  /** Has the editor read again whatever now has other content. */
  async refresh(threadId?: string): Promise<void> {
    for (const key of this.listings.keys()) if (!threadId || key.includes(threadId)) this.listings.delete(key);
    const changed: vscode.FileChangeEvent[] = [];
    for (const served of [...this.served.values()]) {
      const address = sideAt(served.uri);
      if (!address || (threadId && address.threadId !== threadId)) continue;
      const listing = await this.listing(address).catch(() => undefined);
      if (!listing || listing.files.get(address.file)?.[address.side]?.contentId === served.contentId) continue;
      served.version = ++this.version;
      changed.push({ type: vscode.FileChangeType.Changed, uri: served.uri });
    }
    this.changes.fire(changed);
    this.emit('changed');
  }
}
