// Keeps each worktree thread's stage and overlaps true. They are worked out when something has changed, and never on a timer.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import { attempt, errorMessage } from '../../system/errors';
import type { Checkout } from '../checkouts/checkout';
import type { WorktreeRecord } from '../checkouts/worktrees/record';
import { readStage } from '../checkouts/worktrees/state';
import { statWithin } from '../git/paths';
import { linesOf, type Repository } from '../git/repository';
import type { ThreadSummary } from '../history/model';
import type { Parts } from './model';
import { Overlaps } from './overlaps';
import { scratchFolder } from './scratch';

/** One git command writes several files, and the ref last. */
const SETTLE_MS = 500;
const READS_AT_ONCE = 2;

const digest = (value: unknown): string => createHash('sha1').update(JSON.stringify(value)).digest('hex');

export class Stages {
  private readonly queue = pLimit(1);
  private readonly overlaps = new Overlaps();
  /** By checkout, what stood for its files when they were last looked at. */
  private fileKeys = new WeakMap<Checkout, string>();
  /** A pass that has not begun serves all who ask. */
  private due?: Promise<void>;
  private changed: Set<Checkout> | 'all' = new Set();
  private watcher?: fs.FSWatcher;
  private isClosed = false;

  constructor(private readonly parts: Parts) {}

  /** Looks at the branches, and at the files of these checkouts or of all. */
  refresh(checkouts?: Checkout[]): Promise<void> {
    this.changed = checkouts && this.changed !== 'all' ? new Set([...this.changed, ...checkouts]) : 'all';
    return (this.due ??= this.queue(() => this.pass()).catch((error: unknown) =>
      this.parts.store.options.log(`The threads' stages were not updated: ${errorMessage(error)}`),
    ));
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.queue(() => this.watcher?.close());
  }

  private async pass(): Promise<void> {
    const { changed } = this;
    [this.due, this.changed] = [undefined, new Set()];
    const { worktrees, store } = this.parts;
    const records = worktrees.list();
    if (this.isClosed) return;
    if (records.length === 0) return this.announce(new Map(), []);
    const folder = await worktrees.openFolder();
    this.watch(folder);
    const format = '--format=%(refname) %(objectname)';
    const refs = await linesOf(folder.git, 'for-each-ref', format, 'refs/heads', 'refs/remotes');
    if (changed === 'all') this.fileKeys = new WeakMap();
    else for (const checkout of changed) this.fileKeys.delete(checkout);
    await pLimit(READS_AT_ONCE).map(records, record => this.update(record, folder, refs));
    const unmerged = records.filter(({ standing }) => standing?.merged);
    const trees = await worktrees.treesOf(unmerged, path.join(scratchFolder(store), 'overlaps'));
    this.announce(await this.overlaps.among(unmerged, trees), refs);
  }

  /** A commit, a pull or a reset each writes a file at the top of the git directory. */
  private watch({ paths }: Repository): void {
    let timer: NodeJS.Timeout | undefined;
    const onChange = (): void => {
      clearTimeout(timer);
      timer = setTimeout(() => void this.refresh([]), SETTLE_MS).unref();
    };
    this.watcher ??= attempt(() =>
      fs.watch(path.dirname(paths.objects), { persistent: false }, onChange).on('error', () => {}),
    );
  }

  private async fileKeyOf(checkout: Checkout, top: string, { git }: Repository): Promise<string> {
    const read = async (): Promise<string> => {
      const args = [
        '--no-optional-locks',
        'status',
        '--porcelain',
        '--branch',
        '--no-ahead-behind',
        '--no-renames',
        '-z',
        '-uall',
      ];
      const entries = await git.with(top, {}).list(args);
      return digest(entries.map(entry => [entry, statWithin(top, entry.slice(3))?.ctimeMs]));
    };
    const key = this.fileKeys.get(checkout) ?? (await read());
    this.fileKeys.set(checkout, key);
    return key;
  }

  /** One that has work under way is looked at when that ends. */
  private async update(record: WorktreeRecord, folder: Repository, refs: string[]): Promise<void> {
    const { checkouts, threads, worktrees, store } = this.parts;
    const checkout = checkouts.at(record.checkout);
    const isBusy = checkout.jobs.all.length > 0 || threads.hasTurnIn(record);
    if (this.isClosed || isBusy || !fs.existsSync(path.join(record.path, '.git'))) return;
    try {
      const { base, branchName, applied, included, start } = record;
      const own = [`${base} `, `refs/heads/${branchName} `, 'refs/remotes/'];
      const key = digest([
        refs.filter(ref => own.some(prefix => ref.startsWith(prefix))),
        await this.fileKeyOf(checkout, record.path, folder),
        applied && (await this.fileKeyOf(checkouts.folder, folder.top, folder)),
        [applied, included, start],
      ]);
      if (key === record.standing?.key) return;
      await worktrees.read(record, async worktree =>
        worktree.save({ standing: { key, ...(await readStage(worktree)) } }),
      );
      threads.announceWorktree(record);
    } catch (error) {
      store.options.log(`The stage of ${record.path} was not worked out: ${errorMessage(error)}`);
    }
  }

  private announce(overlapping: Map<WorktreeRecord, WorktreeRecord[]>, refs: string[]): void {
    const { threads, worktrees } = this.parts;
    const summaries = threads.summaries();
    const openIn = (record: WorktreeRecord): ThreadSummary[] =>
      summaries.filter(({ worktree, archived }) => worktree?.id === record.id && !archived);
    for (const summary of summaries) {
      const { id, worktree, archived, stayedOut } = summary;
      const record = worktree && worktrees.find(worktree);
      // An earlier release has archived what it discarded, and clients know that.
      if (!worktree || (!record && archived && !summary.stage)) continue;
      const stage = record && fs.existsSync(record.path) ? (record.standing?.stage ?? 'empty') : 'discarded';
      const others = record && !archived ? (overlapping.get(record) ?? []) : [];
      const overlaps = others.flatMap(openIn).map(other => other.id);
      // The base may have been mended since, or the work have landed in another way.
      const isMended = stayedOut?.reason === 'baseFails' && !refs.includes(`${record?.base} ${stayedOut.baseTip}`);
      const isSettled = stage !== summary.stage && (stage === 'merged' || stage === 'discarded');
      if (stayedOut && (isMended || isSettled)) threads.use(id, thread => thread.noteStayedOut(null));
      if (stage !== summary.stage || !isDeepStrictEqual(overlaps, summary.overlaps))
        threads.use(id, thread => thread.setOutcome({ stage, overlaps }));
    }
  }
}
