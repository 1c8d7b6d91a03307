import path from 'node:path';
import * as vscode from 'vscode';
import { isFile, resolveInside } from '../../../system/fs/paths';
import type { App } from '../app';
import type { Folder } from '../folder';
import { asText, toast } from '../toasts';
import { HunkLenses } from './hunkLenses';
import { OpenReviews, type Resource } from './openReviews';
import { ReviewFiles } from './reviewFiles';
import { clientOf, REVIEW_SCHEME, sideUri, type ChangeTarget } from './target';

const { t } = vscode.l10n;
const MAX_NAME_LENGTH = 30;

function titleOf(folder: Folder, { threadId, turnId, file, meanwhile }: ChangeTarget): string {
  const name = file && path.posix.basename(file);
  if (name) return meanwhile ? t('{0} (meanwhile)', name) : turnId ? t('{0} (turn)', name) : t('{0} (thread)', name);
  const letters = [...asText(folder.threads.list.get(threadId)?.displayName ?? t('Untitled thread'))];
  const short = letters.slice(0, MAX_NAME_LENGTH).join('') + (letters.length > MAX_NAME_LENGTH ? '…' : '');
  return meanwhile ? t('Meanwhile: {0}', short) : turnId ? t('Turn: {0}', short) : t('Thread: {0}', short);
}

/** Opens reviews, and keeps them true. */
export class Reviews {
  readonly files: ReviewFiles;
  private readonly open: OpenReviews;

  constructor(app: App, changes: vscode.EventEmitter<vscode.FileChangeEvent[]>) {
    this.files = new ReviewFiles(app, changes);
    this.open = new OpenReviews(app, target => this.fromSnapshots(target));
    this.files.on('changed', () => this.open.refresh());
    app.context.subscriptions.push(
      vscode.languages.registerCodeLensProvider({ scheme: REVIEW_SCHEME }, new HunkLenses(this.files)),
    );
  }

  /** Opens one file's diff, or all files in the multi-file diff. False when there is nothing to show. */
  async show(folder: Folder, given: ChangeTarget): Promise<boolean> {
    const target = { ...given, path: folder.root };
    const title = titleOf(folder, target);
    const isRecorded = clientOf(folder).features.snapshots;
    if (isRecorded && !target.file) return this.open.open(title, target);
    const resources = await (isRecorded ? this.fromSnapshots(target) : this.fromPatches(folder, target));
    const [first] = resources;
    if (first && target.file) await vscode.commands.executeCommand('vscode.diff', first[1], first[2], title);
    else if (first) await vscode.commands.executeCommand('vscode.changes', title, resources);
    return !!first;
  }

  private async fromSnapshots(target: ChangeTarget): Promise<Resource[]> {
    const { root, files } = await this.files.listing(target);
    const { threadId, turnId, meanwhile, file: only } = target;
    const shown = only ? [files.get(only) ?? []].flat() : [...files.values()];
    return shown.map(({ path: file, oldPath = file, ...sides }) => {
      const address = { path: target.path, threadId, turnId, meanwhile, root, file, isOneOfMany: !only };
      // In a list, a missing side marks the file as added or deleted.
      const uriOf = (side: 'before' | 'after', name: string): vscode.Uri | undefined =>
        sides[side] || only ? sideUri(name, { ...address, side }) : undefined;
      return [vscode.Uri.file(path.join(root, file)), uriOf('before', oldPath), uriOf('after', file)];
    });
  }

  private async fromPatches(
    folder: Folder,
    { threadId, turnId, file: only, patches = [] }: ChangeTarget,
  ): Promise<Resource[]> {
    const { patchesByFile, sidesOfPatches } = await import('../../../state/patchSides');
    const root = folder.threads.list.get(threadId)?.effectiveWorkspacePath ?? folder.root;
    const [resources, partial] = [[] as Resource[], [] as string[]];
    for (const [file, ofFile] of patchesByFile(patches)) {
      if (only && only !== file) continue;
      const onDisk = folder.remoteAddress ? undefined : resolveInside(root, file);
      const bytes = onDisk && isFile(onDisk) ? await vscode.workspace.fs.readFile(vscode.Uri.file(onDisk)) : undefined;
      const { before, after, whole } = sidesOfPatches(new TextDecoder().decode(bytes), ofFile);
      const uriOf = (text: string): vscode.Uri =>
        sideUri(file.replace(/^\/+/, ''), {
          path: folder.root,
          threadId,
          turnId,
          root,
          file,
          heldId: this.files.hold(text),
        });
      resources.push([vscode.Uri.file(path.join(root, file)), uriOf(before), uriOf(after)]);
      if (!whole) partial.push(file);
    }
    if (partial.length > 0)
      toast('info', t('Only the changed passages are shown of files that have changed since: {0}', partial.join(', ')));
    return resources;
  }
}
