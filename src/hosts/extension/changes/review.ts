import path from 'node:path';
import * as vscode from 'vscode';
import type { ChangedFile } from '../../../protocol/changes';
import { isFile, resolveInside } from '../../../system/fs/paths';
import type { Folder } from '../folder';
import { asText, toast } from '../toasts';
import type { ReviewFiles } from './reviewFiles';
import { clientOf, sideUri, type ChangeTarget } from './target';

const { t } = vscode.l10n;
const MAX_NAME_LENGTH = 30;

interface Entry {
  file: string;
  before?: vscode.Uri;
  after?: vscode.Uri;
}

interface Review {
  entries: Entry[];
  /** What the reader must know about what is shown. */
  caveat?: string;
}

const checkoutOf = ({ threads, root }: Folder, threadId: string): string =>
  threads.list.get(threadId)?.effectiveWorkspacePath ?? root;

export function reviewTitle(folder: Folder, { threadId, turnId, file }: ChangeTarget): string {
  if (file) return turnId ? t('{0} (turn)', path.posix.basename(file)) : t('{0} (thread)', path.posix.basename(file));
  const name = [...asText(folder.threads.list.get(threadId)?.displayName ?? t('Untitled thread'))];
  const short = name.slice(0, MAX_NAME_LENGTH).join('') + (name.length > MAX_NAME_LENGTH ? '…' : '');
  return turnId ? t('Turn: {0}', short) : t('Thread: {0}', short);
}

/** Opens one file's diff, or all files in the multi-file diff. False when there is nothing to show. */
export async function openReview(folder: Folder, files: ReviewFiles, target: ChangeTarget): Promise<boolean> {
  const { entries, caveat } = clientOf(folder).features.snapshots
    ? await fromSnapshots(folder, target)
    : await fromPatches(folder, files, target);
  const [first] = entries;
  if (!first) return false;
  const title = reviewTitle(folder, target);
  if (target.file) {
    const nothing = sideUri(first.file, { ...target, patches: undefined, file: first.file, contentId: '' });
    await vscode.commands.executeCommand('vscode.diff', first.before ?? nothing, first.after ?? nothing, title);
  } else {
    const resources = entries.map(({ file, before, after }) => [
      vscode.Uri.file(path.join(checkoutOf(folder, target.threadId), file)),
      before,
      after,
    ]);
    await vscode.commands.executeCommand('vscode.changes', title, resources);
  }
  if (caveat) toast('info', caveat);
  return true;
}

async function fromSnapshots(folder: Folder, { threadId, turnId, file }: ChangeTarget): Promise<Review> {
  const { files, fileCount } = await clientOf(folder).request('changes/read', { threadId, turnId });
  const entryOf = ({ path: name, oldPath = name, before, after, binary }: ChangedFile): Entry => {
    const address = { path: folder.root, threadId, turnId, file: name, isOneOfMany: !file, isBinary: binary && !file };
    return {
      file: name,
      before: before && sideUri(oldPath, { ...address, contentId: before.contentId }),
      after: after && sideUri(name, { ...address, contentId: after.contentId }),
    };
  };
  const isCut = !file && fileCount > files.length;
  return {
    entries: files.filter(change => !file || change.path === file).map(entryOf),
    caveat: isCut ? t('The first {0} of {1} changed files are shown.', files.length, fileCount) : undefined,
  };
}

async function fromPatches(folder: Folder, files: ReviewFiles, target: ChangeTarget): Promise<Review> {
  const { threadId, turnId, patches = [] } = target;
  const { patchesByFile, sidesOfPatches } = await import('../../../state/patchSides');
  const root = checkoutOf(folder, threadId);
  const [entries, partial] = [[] as Entry[], [] as string[]];
  for (const [file, ofFile] of patchesByFile(patches)) {
    if (target.file && target.file !== file) continue;
    const onDisk = folder.remoteAddress ? undefined : resolveInside(root, file);
    const bytes = onDisk && isFile(onDisk) ? await vscode.workspace.fs.readFile(vscode.Uri.file(onDisk)) : undefined;
    const { before, after, whole } = sidesOfPatches(new TextDecoder().decode(bytes), ofFile);
    const uriOf = (text: string): vscode.Uri =>
      sideUri(file.replace(/^\/+/, ''), { path: folder.root, threadId, turnId, file, contentId: files.hold(text) });
    entries.push({ file, before: uriOf(before), after: uriOf(after) });
    if (!whole) partial.push(file);
  }
  const caveat = t('Only the changed passages are shown of files that have changed since: {0}', partial.join(', '));
  return { entries, caveat: partial.length > 0 ? caveat : undefined };
}
