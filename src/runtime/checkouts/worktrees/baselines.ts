// The state from which a worktree set out, so that its work can be brought into the folder.
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import { readStored, writeJsonFile } from '../../../system/fs/jsonFile';
import { differenceOf } from '../../changes/capture/difference';
import type { ChangeTracker } from '../../changes/changeTracker';
import type { Delta, Outcome, Snapshot, WriteChoices } from '../../changes/model';
import { Refusal } from '../../errors';

const storedSnapshot = z.object({
  tree: z.string(),
  takenAt: z.number(),
  unrecorded: z.array(z.tuple([z.string(), z.string()])),
});

export class Baseline {
  /** The first stays, while the latest moves on with each merge. */
  private readonly files: { first: string; latest: string };

  constructor(
    id: string,
    private readonly worktree: ChangeTracker,
    private readonly folder: ChangeTracker,
  ) {
    const base = path.join(folder.store.options.folder, 'baselines', id);
    this.files = { first: `${base}-start.json`, latest: `${base}.json` };
  }

  async set(): Promise<void> {
    const snapshot = await this.worktree.snapshot();
    for (const file of Object.values(this.files)) writeJsonFile(file, { version: 1, ...snapshot }, 'durable');
  }

  remove(): void {
    for (const file of Object.values(this.files)) fs.rmSync(file, { force: true });
  }

  /** What the folder does not hold at this moment, whether or not it was merged once. */
  async unmergedFiles(): Promise<string[]> {
    const now = await this.worktree.snapshot();
    return this.folder.store.use(async store => {
      const { deltas, unrecorded } = await differenceOf(store, this.read('first'), now);
      const { writes, obstacles } = await this.folder.preview(deltas);
      return [...new Set([...[...writes, ...obstacles].map(file => file.path), ...unrecorded])];
    });
  }

  /** All or nothing, and never forced. A later merge brings only what is new. */
  async merge(threadId: string, isTracked: (file: string) => boolean, { isUnsaved }: WriteChoices): Promise<Outcome> {
    const now = await this.worktree.snapshot();
    // With nothing new, the whole merge is repeated, since the user may have dropped it.
    const baseline = this.read(this.read('latest').tree === now.tree ? 'first' : 'latest');
    return this.folder.store.use(async store => {
      const { deltas, unrecorded } = await differenceOf(store, baseline, now);
      // Git could not bring back a file that it does not track.
      const isLeft = ({ path: file, after }: Delta): boolean =>
        now.ignored.includes(file) || (!after && !isTracked(file));
      const outcome = await this.folder.apply(
        threadId,
        deltas.filter(delta => !isLeft(delta)),
        { isUnsaved },
      );
      if (outcome.obstacles.length > 0) return outcome;
      // What was not recorded was not merged either, and must still count as changed.
      writeJsonFile(this.files.latest, { version: 1, ...now, unrecorded: baseline.unrecorded }, 'durable');
      return { ...outcome, left: [...unrecorded, ...deltas.filter(isLeft).map(delta => delta.path)] };
    });
  }

  private read(which: 'first' | 'latest'): Snapshot {
    const { value } = readStored(this.files[fs.existsSync(this.files[which]) ? which : 'latest'], storedSnapshot);
    if (!value) throw new Refusal('unreadable', 'The state from which the worktree began is no longer stored.');
    return { ...value, ignored: [], usualAccess: {}, unusualAccess: [] };
  }
}
