import * as vscode from 'vscode';
import type { App } from '../app';
import type { Listing, ReviewFiles } from './reviewFiles';
import { sideAt, type ChangeTarget, type SideAddress } from './target';
import { viewedIn } from './viewed';

const { t } = vscode.l10n;

const lens = (line: number, title: string, command: string, target: ChangeTarget): vscode.CodeLens =>
  new vscode.CodeLens(new vscode.Range(line, 0, line, 0), { title, command, arguments: [target] });

/** Each names the content that it was drawn for, so it can never hit another. */
async function revertLenses(listing: Listing, address: SideAddress, lineCount: number): Promise<vscode.CodeLens[]> {
  const { before, after, binary } = listing.files.get(address.file) ?? {};
  if (listing.isUndone || address.againstBase || binary || !before || !after) return [];
  const { hunks } = await listing.client.request('changes/hunks', { before: before.contentId, after: after.contentId });
  return hunks.map(ranges => {
    const side = ranges.after.end > ranges.after.start ? 'after' : 'before';
    const hunk = { contentId: { before, after }[side].contentId, line: ranges[side].start + 1 };
    const title = `$(discard) ${side === 'after' ? t('Revert This Change') : t('Restore the Deleted Lines')}`;
    return lens(Math.min(ranges.after.start, lineCount - 1), title, 'dotcraft.revertHunk', { ...address, hunk });
  });
}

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

  async provideCodeLenses(document: vscode.TextDocument): Promise<vscode.CodeLens[]> {
    const { uri, lineCount } = document;
    const address = sideAt(uri);
    if (address?.side !== 'after' || address.heldId) return [];
    const listing = await this.files.listing(address);
    const file = listing.files.get(address.file);
    if (!file || file.after?.contentId !== this.files.contentIdAt(uri)) return [];
    const reverts = await revertLenses(listing, address, lineCount);
    // Unchanged lines are folded away, and a lens with them.
    const line = reverts[0]?.range.start.line ?? (await this.firstChangedLine(document, address));
    const title = viewedIn(this.app, address)(file) ? `$(pass-filled) ${t('Viewed')}` : `$(eye) ${t('Mark as Viewed')}`;
    return [...reverts, lens(line, title, 'dotcraft.toggleViewed', address)];
  }

  private async firstChangedLine(document: vscode.TextDocument, address: SideAddress): Promise<number> {
    const before = new TextDecoder().decode(await this.files.contentOf({ ...address, side: 'before' })).split(/\r?\n/);
    const lines = document.getText().split(/\r?\n/);
    const first = lines.findIndex((line, index) => line !== before[index]);
    return first < 0 ? lines.length - 1 : first;
  }
}
