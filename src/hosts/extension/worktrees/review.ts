// Shows a worktree's work against its base.
import * as vscode from 'vscode';
import { readStoredContent } from '../../../client/connection/storedContent';
import type { WorktreeFile } from '../../../protocol/worktrees';
import type { Folders } from '../folders';
import { asText, toast } from '../toasts';
import type { Subject } from './subject';

const { t } = vscode.l10n;

/** A side's address carries all that it takes to read it again after a reload. */
interface Side {
  root: string;
  threadId: string;
  contentId: string;
  binary: boolean;
}

export async function readSide(folders: Folders, { query }: vscode.Uri): Promise<string> {
  const { root, threadId, contentId, binary } = JSON.parse(query) as Side;
  const folder = folders.at(root);
  await folder?.connection.settled();
  if (!folder) throw new Error(t('Open a folder first.'));
  const bytes = await readStoredContent(folder.conversations.client, contentId, threadId);
  return binary
    ? t('Binary file, {0} bytes ({1})', bytes.length, contentId.slice(0, 7))
    : new TextDecoder().decode(bytes);
}

export async function reviewWorktree({ client, folder, threadId, status }: Subject): Promise<void> {
  const { base, files, fileCount } = await client.request('worktree/diff', { threadId });
  if (fileCount === 0) return toast('info', t('There are no changes to review.'));
  const checkout = vscode.Uri.file(folder.threads.list.get(threadId)?.effectiveWorkspacePath ?? status.path);
  const resourceOf = ({ path, oldPath = path, before, after, binary }: WorktreeFile): (vscode.Uri | undefined)[] => {
    const side = (name: string, contentId?: string): vscode.Uri | undefined =>
      contentId === undefined
        ? undefined
        : vscode.Uri.from({
            scheme: 'dotcraft-worktree',
            path: `/${name}`,
            query: JSON.stringify({ root: folder.root, threadId, contentId, binary } satisfies Side),
          });
    return [vscode.Uri.joinPath(checkout, path), side(oldPath, before), side(path, after)];
  };
  await vscode.commands.executeCommand(
    'vscode.changes',
    asText(t('{0} against {1}', status.branchName, base)),
    files.map(resourceOf),
  );
  if (fileCount > files.length)
    toast('info', t('The first {0} of {1} changed files are shown.', files.length, fileCount));
}
