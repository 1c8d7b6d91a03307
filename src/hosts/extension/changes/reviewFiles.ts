import { once } from 'node:events';
import { LRUCache } from 'lru-cache';
import * as vscode from 'vscode';
import type { App } from '../app';
import { clientOf, sideAt } from './target';

const { t } = vscode.l10n;
/** A restored review is read before its folder has connected. */
const CONNECT_WAIT_MS = 30_000;
const MAX_HELD_TEXTS = 1000;

const readOnly = (uri: vscode.Uri): never => {
  throw vscode.FileSystemError.NoPermissions(uri);
};

/** The sides of reviewed files. As files, not texts, they get the user's encodings and the image viewer. */
export class ReviewFiles implements vscode.FileSystemProvider {
  readonly onDidChangeFile = new vscode.EventEmitter<vscode.FileChangeEvent[]>().event;
  readonly createDirectory = readOnly;
  readonly readDirectory = readOnly;
  readonly writeFile = readOnly;
  readonly delete = readOnly;
  readonly rename = readOnly;
  private readonly held = new LRUCache<string, string>({ max: MAX_HELD_TEXTS });

  constructor(private readonly app: App) {}

  /** Keeps a text that no runtime stores, and gives its id. */
  hold(text: string): string {
    const id = `held-${crypto.randomUUID()}`;
    this.held.set(id, text);
    return id;
  }

  watch(): vscode.Disposable {
    return new vscode.Disposable(() => {});
  }

  stat(uri: vscode.Uri): vscode.FileStat {
    if (!uri.query) throw vscode.FileSystemError.FileNotFound(uri);
    return { type: vscode.FileType.File, ctime: 0, mtime: 0, size: 0 };
  }

  async readFile(uri: vscode.Uri): Promise<Uint8Array> {
    const { path, contentId = '', isBinary } = sideAt(uri) ?? {};
    if (!contentId || this.held.has(contentId)) return Buffer.from(this.held.get(contentId) ?? '');
    const folder = this.app.folders.at(path);
    if (!folder || contentId.startsWith('held-')) throw vscode.FileSystemError.FileNotFound(uri);
    const signal = AbortSignal.timeout(CONNECT_WAIT_MS);
    while (folder.state.kind === 'starting') await once(this.app.folders, 'state', { signal });
    const { readStoredContent } = await import('../../../client/connection/storedContent');
    const bytes = await readStoredContent(clientOf(folder), contentId);
    return isBinary ? Buffer.from(t('Binary file, {0} bytes ({1})', bytes.length, contentId.slice(0, 7))) : bytes;
  }
}
