// The state from which a worktree set out, so that its work can be brought into the folder.
import fs from 'node:fs';
import path from 'node:path';
import { readStored, writeJsonFile } from '../../../system/fs/jsonFile';
import { differenceOf } from '../../changes/capture/difference';
import type { ChangeTracker } from '../../changes/changeTracker';
import { deltasOf, storedSnapshot, type Outcome, type Snapshot, type WriteChoices } from '../../changes/model';
import { planWrites } from '../../changes/restore/plan';
import { WorkTree } from '../../changes/restore/workTree';
import { Refusal } from '../../errors';

export class Baseline {
  /** The first stays, while the latest moves on with each merge. */
  private readonly files: { first: string; latest: string };

  constructor(
    id: string,
    private readonly worktree: ChangeTracker,
    private readonly root: string,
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
    return this.folder.exclusively(async ({ store, tree }) => {
      const { changes, unrecorded } = await differenceOf(store, this.read('first'), now);
      const { writes, obstacles } = await planWrites(store, tree, changes, { isUnsaved: () => Promise.resolve(false) });
      return [...new Set([...[...writes, ...obstacles].map(file => file.path), ...unrecorded])];
    });
  }

  /** All or nothing, and never forced. A later merge brings only what is new. */
  async merge(isTracked: (file: string) => boolean, { isUnsaved }: WriteChoices): Promise<Outcome> {
    const now = await this.worktree.snapshot();
    // With nothing new, the whole merge is repeated, since the user may have dropped it.
    const baseline = this.read(this.read('latest').tree === now.tree ? 'first' : 'latest');
    return this.folder.exclusively(async ({ store, tree, carryOut }) => {
      const { changes, unrecorded, ownerOnly } = await differenceOf(store, baseline, now);
      // Git could not bring back a file that it does not track.
      const moves = changes.flatMap(change => (isTracked(change.oldPath ?? change.path) ? change : deltasOf(change)));
      const keep = moves.flatMap(move => (move.after || isTracked(move.path) ? [] : move.path));
      const plan = await planWrites(store, tree, moves, { isUnsaved, keep });
      if (plan.obstacles.length > 0) return { obstacles: plan.obstacles, written: [], left: [] };
      const deleted = plan.writes.flatMap(write => (write.after ? [] : write.path));
      const source = new WorkTree(this.root, 0);
      await carryOut({
        writes: plan.writes,
        ownerOnly: [...plan.ownerOnly, ...ownerOnly],
        spareFolders: tree.foldersMadeSince(deleted, 0).filter(folder => source.look(folder).kind !== 'folder'),
      });
      // What was not recorded was not merged either, and must still count as changed.
      writeJsonFile(this.files.latest, { version: 1, ...now, unrecorded: baseline.unrecorded }, 'durable');
      return { obstacles: [], written: plan.writes.map(write => write.path), left: [...unrecorded, ...keep] };
    });
  }

  private read(which: 'first' | 'latest'): Snapshot {
    const { value } = readStored(this.files[fs.existsSync(this.files[which]) ? which : 'latest'], storedSnapshot);
    if (!value) throw new Refusal('unreadable', 'The state from which the worktree began is no longer stored.');
    return value;
  }
}
