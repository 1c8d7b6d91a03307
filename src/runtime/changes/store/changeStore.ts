// What all of a workspace's checkouts share: the git program, the recorded content, and its upkeep.
import fs from 'node:fs';
import { LRUCache } from 'lru-cache';
import { errorMessage } from '../../../system/errors';
import type { Log } from '../../../system/logging/logFile';
import { findGit, Git } from '../../../system/process/git';
import type { Environment } from '../../../system/process/programs';
import { WeakCache } from '../../../system/weakCache';
import { Refusal } from '../../errors';
import { SnapshotError, type ChangeEvent } from '../model';
import { migrate } from '../timeline/migrate';
import { Timeline } from '../timeline/timeline';
import { contentIdOf, type Blobs } from '../../git/blobs';
import { timelineFile, timelineFiles } from './layout';
import { defaultLimits, type SnapshotLimits } from './limits';
import { ObjectStore } from './objectStore';
import { notePackingDue, tidy } from './retention';

/** Content is sent a page at a time, and is read once for all of them. */
const OFFERED = { max: 8, ttl: 60_000, ttlAutopurge: true, updateAgeOnGet: true };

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
  /** By file. Each is held by its checkout's tracker, and goes with that. */
  private readonly timelines = new WeakCache(file => new Timeline(file, threadId => this.onChange(threadId)));
  private readonly offered = new LRUCache<string, Buffer>(OFFERED);
  private isMigrated = false;
  private opened?: ObjectStore;
  private users = 0;
  private tidying?: AbortController;
  private tidyTimer?: NodeJS.Timeout;

  constructor(readonly options: StoreOptions) {
    this.limits = { ...defaultLimits, ...options.limits };
  }

  /** Changes whenever content that was only worked out may have been dropped. */
  get generation(): number {
    return this.opened?.generation ?? 0;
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

  /** The same for reading, which is not worth waiting for the login shell. */
  readingGit(root: string): Promise<Git> {
    return this.use(({ program }) => Promise.resolve(Git.forUser(program, root, this.options.env)));
  }

  timeline(root: string): Timeline {
    this.migrate();
    return this.timelines.get(timelineFile(this.options.folder, root));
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

  /** Holds bytes that a client is about to fetch, and gives their id. */
  offer(bytes: Buffer): string {
    const id = contentIdOf(bytes);
    this.offered.set(id, bytes);
    return id;
  }

  blobs(): Promise<Blobs> {
    return this.use(objects => Promise.resolve(objects.blobs()));
  }

  /** `source` has the content if it is not the store's own. */
  async content(contentId: string, source?: Blobs): Promise<Buffer> {
    const bytes = this.offered.get(contentId) ?? (await (source ?? (await this.blobs())).read(contentId));
    this.offered.set(contentId, bytes);
    return bytes;
  }

  forget(threadId: string): void {
    const affected = this.allTimelines().filter(timeline => timeline.forget(threadId));
    if (affected.length === 0) return;
    this.offered.clear();
    notePackingDue(this.options.folder);
    this.tidySoon();
  }

  /** It runs by itself once turns have paused. */
  async tidy(): Promise<void> {
    if (this.users > 0 || this.tidying) return this.tidySoon();
    const { signal } = (this.tidying = new AbortController());
    try {
      await tidy(await this.objects(), this.allTimelines(), this.limits, signal);
    } catch (error) {
      if (signal.aborted) this.tidySoon();
      else {
        this.options.log(`Tidying snapshots failed: ${errorMessage(error)}`);
        await this.opened?.removeDamaged();
      }
    } finally {
      this.tidying = undefined;
    }
  }

  close(): void {
    this.hold();
    clearTimeout(this.tidyTimer);
  }

  private migrate(): void {
    const { folder } = this.options;
    if (!this.isMigrated) migrate(folder, root => this.timelines.get(timelineFile(folder, root)));
    this.isMigrated = true;
  }

  private onChange(threadId: string): void {
    this.options.emit({ type: 'changesUpdated', threadId });
    this.tidySoon();
  }

  private allTimelines(): Timeline[] {
    this.migrate();
    const files = new Set([...timelineFiles(this.options.folder), ...this.timelines.keys]);
    return [...files].map(file => this.timelines.get(file));
  }

  private tidySoon(): void {
    clearTimeout(this.tidyTimer);
    this.tidyTimer = setTimeout(() => void this.tidy(), this.limits.tidyAfterMs).unref();
  }
}
