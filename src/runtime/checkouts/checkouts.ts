import { canonicalPath, pathKey, relativeInside } from '../../system/fs/paths';
import { worktreesFolder } from '../../system/fs/worktreePlaces';
import { toolsOf } from '../../system/process/environment';
import type { Program } from '../../system/process/programs';
import { WeakCache } from '../../system/weakCache';
import type { ChangeTracker } from '../changes/changeTracker';
import type { ChangeStore, StoreOptions } from '../changes/store/changeStore';
import { checkLogsFolder, unfinishedRoots } from '../changes/store/layout';
import type { Job } from '../jobs/job';
import { Jobs, type JobEvent } from '../jobs/jobs';
import type { Sandboxes } from '../sandbox/sandboxes';
import { Checkout } from './checkout';
import type { Editor } from './files/editor';
import { WorkspaceFiles } from './files/workspaceFiles';
import { rootOf, type Worktree } from './model';
import { Surroundings } from './surroundings';

interface Options extends StoreOptions {
  /** Our own program, which ends a job's programs if this process dies. */
  reaper?: Program;
  sandboxes: Sandboxes;
  setUpWorktree: (root: string, stop: AbortSignal) => Promise<void>;
  onJob: (event: JobEvent, job: Job, checkout: Checkout) => void;
}

/** A workspace's checkouts, and what they share: the linked editors, and the store of recorded content. */
export class Checkouts {
  readonly editors = new Set<Editor>();
  readonly folder: Checkout;
  /** One that is gone lasts only for as long as a thread of its own is open. */
  private readonly known = new WeakCache(root => this.open(root));
  private readonly kept = new Map<string, Checkout>();
  private loadingStore?: Promise<ChangeStore>;

  constructor(
    private readonly workspace: string,
    private readonly options: Options,
  ) {
    this.folder = this.at(workspace);
    // Opening a checkout's changes finishes what an earlier process left.
    for (const root of unfinishedRoots(options.folder)) void this.at(root).changes();
  }

  /** Those that have been used. */
  get all(): Checkout[] {
    return [...this.kept.values()];
  }

  get jobs(): Job[] {
    return this.all.flatMap(({ jobs }) => jobs.all);
  }

  /** The checkout that a thread names. */
  of(thread: { worktree?: Worktree }): Checkout {
    return this.at(rootOf(thread, this.workspace));
  }

  at(root: string): Checkout {
    const checkout = this.known.get(root);
    if (!this.kept.has(root) && checkout.exists) this.kept.set(root, checkout);
    return checkout;
  }

  /** Opens no checkout. */
  activityFor(thread: { id: string; worktree?: Worktree }): ReturnType<Checkout['activityFor']> | undefined {
    return this.kept.get(rootOf(thread, this.workspace))?.activityFor(thread.id);
  }

  /** The user saved this file in an editor, or an agent's edit is about to save this text of theirs. */
  noteSaved(file: string, unsavedText?: string): void {
    for (const checkout of this.kept.values()) checkout.noteSaved(file, unsavedText);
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
  async unsavedWithin(root: string, named: string[]): Promise<string[]> {
    // A document also changes when it is loaded again from the disk, so its editor is asked.
    const changed = [...named.map(canonicalPath), ...[...this.editors].flatMap(editor => editor.changedFiles())];
    const isUnsaved = this.unsavedTest(named);
    const unsaved: string[] = [];
    for (const file of changed) if (relativeInside(root, file) && (await isUnsaved(file))) unsaved.push(file);
    return unsaved;
  }

  /** Those that an agent or a check finds in the folder. */
  async tools(): Promise<Record<string, string>> {
    const login = await this.options.loginEnvironment();
    const { variables } = await this.folder.surroundings.addTo(login);
    return toolsOf({ ...login, ...variables }, this.options.home);
  }

  store(): Promise<ChangeStore> {
    return (this.loadingStore ??= import('../changes/store/changeStore').then(
      ({ ChangeStore }) => new ChangeStore(this.options),
    ));
  }

  /** Resolves once they have ended. */
  async stopJobs(): Promise<void> {
    await Promise.all([...this.kept.values()].map(({ jobs }) => jobs.stop(jobs.all, 'closing')));
  }

  async close(): Promise<void> {
    (await this.loadingStore)?.close();
  }

  private open(root: string): Checkout {
    const { home, folder, reaper, setUpWorktree, onJob } = this.options;
    const isWorktree = root !== this.workspace;
    const openTracker = async (): Promise<ChangeTracker> => {
      const [{ ChangeTracker }, store] = await Promise.all([import('../changes/changeTracker'), this.store()]);
      return new ChangeTracker(store, root);
    };
    const onEvent = (event: JobEvent, job: Job): void => {
      if (checkout.jobs.all.length > 0) this.kept.set(root, checkout);
      else if (!checkout.exists) this.kept.delete(root);
      onJob(event, job, checkout);
    };
    const checkout: Checkout = new Checkout(
      root,
      new WorkspaceFiles(root, this.editors, isWorktree ? undefined : worktreesFolder(home), checkLogsFolder(folder)),
      new Jobs({ isShared: isWorktree, reaper, onEvent }),
      new Surroundings(root, { ...this.options, workspace: this.workspace }),
      this.options.sandboxes,
      openTracker,
      isWorktree ? stop => setUpWorktree(root, stop) : undefined,
    );
    return checkout;
  }
}
