import path from 'node:path';
import * as vscode from 'vscode';
import { isFile, resolveInside } from '../../../system/fs/paths';
import type { App } from '../app';
import { reportError } from '../commands';
import { isWritingComment } from '../comments/unfinished';
import type { Folder } from '../folder';
import { toast } from '../toasts';
import { OpenReviews, type Resource } from './openReviews';
import { ReviewFiles } from './reviewFiles';
import { ReviewLenses } from './reviewLenses';
import type { ThreadAddress } from './reviewNotes';
import { reviewTitle } from './reviewTitle';
import { closeTabs } from './tabs';
import { REVIEW_SCHEME, sideAt, sideUri, type ChangeTarget, type SideAddress } from './target';
import { viewedIn } from './viewed';
import { showViewedCount } from './viewedStatus';

const { t } = vscode.l10n;

const sideOf = ({ input }: vscode.Tab): SideAddress | undefined =>
  input instanceof vscode.TabInputTextDiff ? sideAt(input.modified) : undefined;

/** Opens reviews, and keeps them true. */
export class Reviews {
  readonly files: ReviewFiles;
  readonly open: OpenReviews;

  constructor(
    private readonly app: App,
    changes: vscode.EventEmitter<vscode.FileChangeEvent[]>,
  ) {
    this.files = new ReviewFiles(app, changes);
    this.open = new OpenReviews(app, {
      titleOf: target => reviewTitle(app, this.files, target),
      resourcesOf: target => this.fromSnapshots(target),
    });
    this.files.on('changed', () => this.open.refresh());
    app.notes.on('sent', thread => void this.widen(thread).catch((error: unknown) => reportError(app, error)));
    showViewedCount(app, this.files);
    app.context.subscriptions.push(
      vscode.languages.registerCodeLensProvider({ scheme: REVIEW_SCHEME }, new ReviewLenses(app, this.files)),
    );
  }

  /** Opens one file's diff, or all files in the multi-file diff. False when there is nothing to show. */
  async show(folder: Folder, given: ChangeTarget): Promise<boolean> {
    const target = { ...given, path: folder.root };
    // Nothing tells of what the user has edited in a worktree.
    if (target.againstBase) await this.files.refresh(target.threadId);
    const isRecorded = folder.client.isBundled;
    if (isRecorded && !target.file) return this.open.open(target);
    const title = await reviewTitle(this.app, this.files, target);
    const resources = isRecorded
      ? [...(await this.fromSnapshots(target)).values()]
      : await this.fromPatches(folder, target);
    const [first] = resources;
    if (first && target.file) await vscode.commands.executeCommand('vscode.diff', first[1], first[2], title);
    else if (first) await vscode.commands.executeCommand('vscode.changes', title, resources);
    return !!first;
  }

  /** The fix will be a later turn, so a review of one turn gives way to that of the whole thread. */
  private async widen({ path: root, threadId }: ThreadAddress): Promise<void> {
    const folder = this.app.folders.at(root);
    if (!folder?.isBundled) return;
    const isOfOneTurn = (target: ChangeTarget): boolean =>
      target.threadId === threadId && !!target.turnId && !target.meanwhile;
    const whole = { path: folder.root, threadId };
    await this.open.replace(isOfOneTurn, whole);
    if (isWritingComment()) return;
    for (const { activeTab, viewColumn } of vscode.window.tabGroups.all) {
      const side = activeTab && sideOf(activeTab);
      if (!side || !isOfOneTurn(side)) continue;
      const target = { ...whole, file: side.file };
      const sides = (await this.fromSnapshots(target)).get(side.file);
      if (!sides) continue;
      const options = { viewColumn, preserveFocus: true, preview: false };
      await vscode.commands.executeCommand(
        'vscode.diff',
        sides[1],
        sides[2],
        await reviewTitle(this.app, this.files, target),
        options,
      );
      await closeTabs(tab => JSON.stringify(sideOf(tab)) === JSON.stringify(side));
    }
  }

  private async fromSnapshots(target: ChangeTarget): Promise<Map<string, Resource>> {
    const { root, files } = await this.files.listing(target);
    const { threadId, turnId, meanwhile, againstBase, file: only } = target;
    const isViewed = viewedIn(this.app, target);
    const viewedLast = [...files.values()].sort((a, b) => Number(isViewed(a)) - Number(isViewed(b)));
    const shown = only ? [files.get(only) ?? []].flat() : viewedLast;
    const resources = new Map<string, Resource>();
    for (const { path: file, oldPath = file } of shown) {
      const address = { path: target.path, threadId, turnId, meanwhile, againstBase, root, file, isOneOfMany: !only };
      // A missing side reads as empty. VS Code's own stand-in for one is disposed while it shows, which blanks the diff.
      const uriOf = (side: 'before' | 'after', name: string): vscode.Uri => sideUri(name, { ...address, side });
      resources.set(file, [vscode.Uri.file(path.join(root, file)), uriOf('before', oldPath), uriOf('after', file)]);
    }
    return resources;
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
      const uriOf = (side: 'before' | 'after', text: string): vscode.Uri =>
        sideUri(file.replace(/^\/+/, ''), {
          path: folder.root,
          threadId,
          turnId,
          root,
          file,
          side,
          heldId: this.files.hold(text),
        });
      resources.push([vscode.Uri.file(path.join(root, file)), uriOf('before', before), uriOf('after', after)]);
      if (!whole) partial.push(file);
    }
    if (partial.length > 0)
      toast('info', t('Only the changed passages are shown of files that have changed since: {0}', partial.join(', ')));
    return resources;
  }
}
