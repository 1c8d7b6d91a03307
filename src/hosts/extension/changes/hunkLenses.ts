import * as vscode from 'vscode';
import type { ReviewFiles } from './reviewFiles';
import { sideAt, type ChangeTarget } from './target';

const { t } = vscode.l10n;

/** Puts Revert on each hunk of a review. It names the content that it was drawn for, so it can never hit another. */
export class HunkLenses implements vscode.CodeLensProvider {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeCodeLenses = this.changed.event;

  constructor(private readonly files: ReviewFiles) {
    files.on('changed', () => this.changed.fire());
  }

  async provideCodeLenses({ uri, lineCount }: vscode.TextDocument): Promise<vscode.CodeLens[]> {
    const address = sideAt(uri);
    if (address?.side !== 'after') return [];
    const { client, files, isUndone } = await this.files.listing(address);
    const { before, after, binary } = files.get(address.file) ?? {};
    if (isUndone || binary || !before || !after || after.contentId !== this.files.contentIdAt(uri)) return [];
    const { hunks } = await client.request('changes/hunks', { before: before.contentId, after: after.contentId });
    return hunks.map(ranges => {
      const side = ranges.after.end > ranges.after.start ? 'after' : 'before';
      const target: ChangeTarget = {
        ...address,
        hunk: { contentId: { before, after }[side].contentId, line: ranges[side].start + 1 },
      };
      const line = Math.min(ranges.after.start, lineCount - 1);
      const title = `$(discard) ${side === 'after' ? t('Revert This Change') : t('Restore the Deleted Lines')}`;
      return new vscode.CodeLens(new vscode.Range(line, 0, line, 0), {
        title,
        command: 'dotcraft.revertHunk',
        arguments: [target],
      });
    });
  }
}
