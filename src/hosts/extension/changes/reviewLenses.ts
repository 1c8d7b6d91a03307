import * as vscode from 'vscode';
import type { App } from '../app';
import type { ReviewFiles } from './reviewFiles';
import { sideAt, type ChangeTarget } from './target';
import { viewedIn } from './viewed';

const { t } = vscode.l10n;

const lens = (line: number, title: string, command: string, target: ChangeTarget): vscode.CodeLens =>
  new vscode.CodeLens(new vscode.Range(line, 0, line, 0), { title, command, arguments: [target] });

/** Puts Revert on each hunk of a review, and Mark as Viewed on each file's first. */
export class ReviewLenses implements vscode.CodeLensProvider {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeCodeLenses = this.changed.event;

  constructor(
    private readonly app: App,
    private readonly files: ReviewFiles,
  ) {
    files.on('changed', () => this.changed.fire());
    app.notes.on('change', () => this.changed.fire());
  }

  async provideCodeLenses({ uri, lineCount }: vscode.TextDocument): Promise<vscode.CodeLens[]> {
    const address = sideAt(uri);
    if (address?.side !== 'after' || address.heldId) return [];
    const listing = await this.files.listing(address);
    const file = listing.files.get(address.file);
    if (!file || file.after?.contentId !== this.files.contentIdAt(uri)) return [];
    const hunks = await listing.reader.hunks(file);
    // Unchanged lines are folded away, and a lens with them.
    const lineOf = (start = 0): number => Math.min(start, lineCount - 1);
    const reverts = (listing.isUndone || address.againstBase ? [] : hunks).map(ranges => {
      const side = ranges.after.end > ranges.after.start ? 'after' : 'before';
      // It names the content that it was drawn for, so it can never hit another.
      const hunk = { contentId: file[side]?.contentId ?? '', line: ranges[side].start + 1 };
      const title = `$(discard) ${side === 'after' ? t('Revert This Change') : t('Restore the Deleted Lines')}`;
      return lens(lineOf(ranges.after.start), title, 'dotcraft.revertHunk', { ...address, hunk });
    });
    const title = viewedIn(this.app, address)(file) ? `$(pass-filled) ${t('Viewed')}` : `$(eye) ${t('Mark as Viewed')}`;
    const top = lineOf(hunks[0]?.after.start);
    const undone = listing.isUndone ? [lens(top, `$(discard) ${t('This turn is undone')}`, '', address)] : [];
    const kind =
      file.before && file.after ? [] : [lens(top, file.after ? t('New file') : t('Deleted file'), '', address)];
    return [...kind, ...reverts, ...undone, lens(top, title, 'dotcraft.toggleViewed', address)];
  }
}
