// Keeps what a list shows of each thread true: its totals, and whether its check still holds for the files.
import pLimit from 'p-limit';
import { errorMessage } from '../../system/errors';
import type { Log } from '../../system/logging/logFile';
import type { Checkout } from '../checkouts/checkout';
import type { Checkouts } from '../checkouts/checkouts';
import type { Checks } from '../checks/checks';
import type { StoredCheck } from '../checks/model';
import type { RuntimeEvent } from '../history/model';
import type { Threads } from './threads';

interface Options {
  checks: Checks;
  checkouts: Checkouts;
  threads: Threads;
  log: Log;
}

/** A result of another command is dropped, unless it names changed tests. */
const carriedOver = (check: StoredCheck, command: string | undefined): StoredCheck | null =>
  command && check.testsChanged ? { ...check, command, files: [], isStale: true } : null;

export class Outcomes {
  private readonly queue = pLimit(1);
  /** A comparison that has not begun serves all who ask. */
  private readonly due = new Map<Checkout, Promise<void>>();

  constructor(private readonly options: Options) {}

  observe(event: RuntimeEvent): void {
    if (event.type === 'turnStarted') this.options.threads.use(event.threadId, thread => thread.noteStayedOut(null));
    if (event.type === 'changesUpdated') void this.enqueue(() => this.afterChange(event.threadId));
  }

  /** A turn or a job has worked in this checkout. One in a worktree also changes the folder, when its work lands. */
  afterWrites(checkout: Checkout): void {
    const { checks, checkouts } = this.options;
    if (checks.settings.command) void this.refreshChecks([checkout, checkouts.folder]);
  }

  /** Compares the results with the files as they are now. */
  async refreshChecks(within?: Checkout[]): Promise<void> {
    const { checkouts, threads } = this.options;
    const checked = threads.summaries().filter(({ check, archived }) => check && !archived);
    const places = new Set(checked.map(summary => checkouts.of(summary)));
    await Promise.all([...places].filter(one => within?.includes(one) ?? true).map(one => this.refreshSoon(one)));
  }

  async close(): Promise<void> {
    while (this.queue.activeCount > 0) await this.queue(() => {});
  }

  private async afterChange(threadId: string): Promise<void> {
    await this.options.threads.use(threadId, async thread => {
      const changes = await (await thread.checkout.changes()).read(threadId);
      const sum = (side: 'additions' | 'deletions'): number => changes.reduce((total, one) => total + one[side], 0);
      thread.setOutcome({
        totals: { fileCount: changes.length, additions: sum('additions'), deletions: sum('deletions') },
      });
      this.afterWrites(thread.checkout);
    });
  }

  private refreshSoon(checkout: Checkout): Promise<void> {
    const due = this.due.get(checkout) ?? this.enqueue(() => this.refresh(checkout));
    this.due.set(checkout, due);
    return due;
  }

  private async refresh(checkout: Checkout): Promise<void> {
    this.due.delete(checkout);
    const { checks, checkouts, threads } = this.options;
    const { command } = checks.settings;
    const listed = threads.summaries().filter(one => one.check && !one.archived && checkouts.of(one) === checkout);
    const canCompare = checkout.isReady && listed.some(({ check }) => check?.command === command);
    const tracker = canCompare ? await checkout.changes() : undefined;
    const now = await tracker?.fingerprint(await tracker.snapshot());
    for (const { id, check } of listed) {
      const isStale = now ? !check?.files.includes(now) : !!check?.isStale;
      if (!check || (check.command === command && isStale === !!check.isStale)) continue;
      threads.use(id, thread => {
        // A newer result may have come meanwhile.
        if (JSON.stringify(thread.header.check) === JSON.stringify(check))
          thread.setOutcome({ check: check.command === command ? { ...check, isStale } : carriedOver(check, command) });
      });
    }
  }

  /** One at a time, which also bounds the processes that many worktrees need. */
  private enqueue(work: () => Promise<void>): Promise<void> {
    return this.queue(work).catch((error: unknown) =>
      this.options.log(`A thread's outcome was not updated: ${errorMessage(error)}`),
    );
  }
}
