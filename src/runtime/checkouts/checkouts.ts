import { canonicalPath, pathKey, relativeInside } from '../../system/fs/paths';
import { worktreesFolder } from '../../system/fs/worktreePlaces';
import type { ChangeTracker } from '../changes/changeTracker';
import type { ChangeStore, StoreOptions } from '../changes/store/changeStore';
import { unfinishedRoots } from '../changes/store/layout';
import { Checkout } from './checkout';
import type { Editor } from './files/editor';
import { WorkspaceFiles } from './files/workspaceFiles';
import type { Worktree } from './model';

/** A workspace's checkouts, and what they share: the linked editors, and the store of recorded content. */
export class Checkouts {
  readonly editors = new Set<Editor>();
  readonly folder: Checkout;
  private readonly byRoot = new Map<string, Checkout>();
  private loadingStore?: Promise<ChangeStore>;

  constructor(
    private readonly workspace: string,
    private readonly options: StoreOptions,
    private readonly prepareWorktree?: (root: string) => Promise<void>,
  ) {
    this.folder = this.at(workspace);
    // Opening a checkout's changes finishes what an earlier process left.
    for (const root of unfinishedRoots(options.folder)) void this.at(root).changes();
  }

  /** The checkout that a thread names. */
  of({ worktree }: { worktree?: Worktree }): Checkout {
    return worktree ? this.at(worktree.checkout) : this.folder;
  }

  at(root: string): Checkout {
    const checkout = this.byRoot.get(root) ?? this.open(root);
    this.byRoot.set(root, checkout);
    return checkout;
  }

  markRemoved(checkout: Checkout): void {
    checkout.state = 'removed';
    this.byRoot.delete(checkout.root);
  }

  /** The user saved this file in an editor, or an agent's edit is about to save this text of theirs. */
  noteSaved(file: string, unsavedText?: string): void {
    for (const checkout of this.byRoot.values()) checkout.noteSaved(file, unsavedText);
  }

  /** Tells the files whose text is unsaved: those that a client names, and those in a linked editor. */
  unsavedTest(named: string[]): (file: string) => Promise<boolean> {
    const keys = new Set(named.map(file => pathKey(canonicalPath(file))));
    // A window that does not answer may hold anything.
    const isDirtyIn = (editor: Editor, file: string): Promise<boolean> =>
      editor.document(file).then(
        document => !!document?.dirty,
        () => true,
      );
    return async file =>
      keys.has(pathKey(file)) ||
      (await Promise.all([...this.editors].map(editor => isDirtyIn(editor, file)))).includes(true);
  }

  /** The files under `root` that have unsaved text, of those that a client names or a linked editor has. */
  unsavedWithin(root: string, named: string[]): string[] {
    const files = [...named.map(canonicalPath), ...[...this.editors].flatMap(editor => editor.unsavedFiles())];
    return files.filter(file => relativeInside(root, file));
  }

  store(): Promise<ChangeStore> {
    return (this.loadingStore ??= import('../changes/store/changeStore').then(
      ({ ChangeStore }) => new ChangeStore(this.options),
    ));
  }

  async close(): Promise<void> {
    (await this.loadingStore)?.close();
  }

  private open(root: string): Checkout {
    const openTracker = async (): Promise<ChangeTracker> => {
      const [{ ChangeTracker }, store] = await Promise.all([import('../changes/changeTracker'), this.store()]);
      return new ChangeTracker(store, root);
    };
    if (root === this.workspace)
      return new Checkout(
        root,
        new WorkspaceFiles(root, this.editors, worktreesFolder(this.options.home)),
        openTracker,
      );
    return new Checkout(root, new WorkspaceFiles(root, this.editors), openTracker, async () =>
      this.prepareWorktree?.(root),
    );
  }
}
