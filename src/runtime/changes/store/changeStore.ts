// What all of a workspace's checkouts share: the git program, the recorded content, and its upkeep.
import fs from 'node:fs';
import { errorMessage } from '../../../system/errors';
import type { Log } from '../../../system/logging/logFile';
import { findGit, Git } from '../../../system/process/git';
import type { Environment } from '../../../system/process/programs';
import { Refusal } from '../../errors';
import { SnapshotError, type ChangeEvent } from '../model';
import { Ledgers } from '../timeline/ledger';
import { defaultLimits, type SnapshotLimits } from './limits';
import { ObjectStore } from './objectStore';
import { notePackingDue, tidy } from './retention';

export interface StoreOptions {
  folder: string;
  home: string;
  /** The process's own variables, which are tried first for `git` because they cost nothing. */
  env: Environment;
  loginEnvironment: () => Promise<Environment>;
  limits?: Partial<SnapshotLimits>;
  emit: (event: ChangeEvent & { threadId: string }) => void;
  log: Log;
}

export class ChangeStore {
  readonly limits: SnapshotLimits;
  readonly ledgers: Ledgers;
  private opened?: ObjectStore;
  private users = 0;
  private tidying?: AbortController;
  private tidyTimer?: NodeJS.Timeout;

  constructor(readonly options: StoreOptions) {
    this.limits = { ...defaultLimits, ...options.limits };
    this.ledgers = new Ledgers(options.folder);
  }

  /** A failure is not kept, so git is found once it is installed. */
  async objects(): Promise<ObjectStore> {
    const { folder, home, env, loginEnvironment } = this.options;
    // The user may clear our folder at any time.
    if (!fs.existsSync(folder)) this.opened = undefined;
    const program = this.opened?.program ?? findGit(env, home) ?? findGit(await loginEnvironment(), home);
    if (!program) throw new SnapshotError('noGit', 'Snapshots need the git program, which was not found.');
    return (this.opened ??= new ObjectStore(folder, program, env));
  }

  /** Git as the user would run it, with the programs that their filters and hooks need. */
  userGit(root: string): Promise<Git> {
    return this.use(async ({ program }) => Git.forUser(program, root, await this.options.loginEnvironment()));
  }

  /** Nothing is dropped until the returned function is called. Tidying gives way at once, and begins again later. */
  hold(): () => void {
    this.users++;
    this.tidying?.abort();
    return () => void this.users--;
  }

  async use<T>(work: (objects: ObjectStore) => Promise<T>): Promise<T> {
    const release = this.hold();
    try {
      return await work(await this.objects());
    } catch (error) {
      throw error instanceof SnapshotError ? new Refusal('unsupported', error.message) : error;
    } finally {
      release();
    }
  }

  content(contentId: string): Promise<Buffer> {
    return this.use(objects => objects.read(contentId));
  }

  changed(threadId: string): void {
    this.options.emit({ type: 'changesUpdated', threadId });
    this.tidySoon();
  }

  forget(threadId: string): void {
    if (!this.ledgers.remove(threadId)) return;
    notePackingDue(this.options.folder);
    this.tidySoon();
  }

  /** It runs by itself once turns have paused. */
  async tidy(): Promise<void> {
    if (this.users > 0 || this.tidying) return this.tidySoon();
    const { signal } = (this.tidying = new AbortController());
    const onExpired = (threadId: string): void => this.options.emit({ type: 'changesUpdated', threadId });
    try {
      await tidy(await this.objects(), this.ledgers, this.limits, signal, onExpired);
    } catch (error) {
      if (signal.aborted) this.tidySoon();
      else this.options.log(`Tidying snapshots failed: ${errorMessage(error)}`);
    } finally {
      this.tidying = undefined;
    }
  }

  close(): void {
    this.hold();
    clearTimeout(this.tidyTimer);
  }

  private tidySoon(): void {
    clearTimeout(this.tidyTimer);
    this.tidyTimer = setTimeout(() => void this.tidy(), this.limits.tidyAfterMs).unref();
  }
}
