// The state from which a second checkout set out, so that its work can be brought into the first.
import fs from 'node:fs';
import path from 'node:path';
import { ifExists } from '../../../system/errors';
import { readJsonFile, writeJsonFile } from '../../../system/fs/jsonFile';
import { Refusal } from '../../errors';
import { differenceOf } from '../../changes/capture/difference';
import { deltasOf, type Outcome, type Snapshot, type WriteChoices } from '../../changes/model';
import { planWrites } from '../../changes/restore/plan';
import type { Tools } from '../../changes/restore/takebacks';

const folderOf = (store: string): string => path.join(store, 'baselines');
const fileOf = (store: string, id: string): string => path.join(folderOf(store), `${id}.json`);

export const baselineTrees = (store: string): string[] =>
  (ifExists(() => fs.readdirSync(folderOf(store))) ?? []).flatMap(
    name => (readJsonFile(path.join(folderOf(store), name)) as Snapshot | undefined)?.tree ?? [],
  );

type Places = { from: string; into: string };

/** The first baseline, which stays while the other one moves on. */
const startOf = ({ store }: Tools, id: string): string =>
  fs.existsSync(fileOf(store.folder, `${id}-start`)) ? `${id}-start` : id;

export function removeBaseline(store: string, id: string): void {
  for (const name of [id, `${id}-start`]) fs.rmSync(fileOf(store, name), { force: true });
}

function save({ store }: Tools, id: string, snapshot: Snapshot): void {
  writeJsonFile(fileOf(store.folder, id), { version: 1, ...snapshot }, 'durable');
}

function baselineOf({ store }: Tools, id: string): Snapshot {
  const baseline = readJsonFile(fileOf(store.folder, id)) as Snapshot | undefined;
  if (!baseline) throw new Refusal('unreadable', 'The state from which the worktree began is no longer stored.');
  return baseline;
}

export async function setBaseline(tools: Tools, id: string, root: string): Promise<void> {
  const snapshot = await tools.snapshot(root);
  for (const name of [id, `${id}-start`]) save(tools, name, snapshot);
}

/** What the folder does not hold at this moment, whether or not it was merged once. */
export async function unmergedFiles(tools: Tools, id: string, { from, into }: Places): Promise<string[]> {
  const now = await tools.snapshot(from);
  const { changes, unrecorded } = await differenceOf(tools.store, baselineOf(tools, startOf(tools, id)), now);
  const isUnsaved = (): Promise<boolean> => Promise.resolve(false);
  const { writes, obstacles } = await planWrites(tools.store, tools.workTree(into), changes, { isUnsaved });
  return [...new Set([...[...writes, ...obstacles].map(file => file.path), ...unrecorded])];
}

/** All or nothing, and never forced. The baseline moves on, so a later merge brings only what is new. */
export async function mergeSinceBaseline(
  tools: Tools,
  id: string,
  { from, into }: Places,
  isTracked: (file: string) => boolean,
  { isUnsaved }: WriteChoices,
): Promise<Outcome> {
  const [last, now] = [baselineOf(tools, id), await tools.snapshot(from)];
  // With nothing new, the whole merge is repeated, since the user may have dropped it.
  const baseline = last.tree === now.tree ? baselineOf(tools, startOf(tools, id)) : last;
  const { changes, unrecorded, ownerOnly } = await differenceOf(tools.store, baseline, now);
  // Git could not bring back a file that it does not track.
  const moves = changes.flatMap(change => (isTracked(change.oldPath ?? change.path) ? change : deltasOf(change)));
  const keep = moves.flatMap(move => (move.after || isTracked(move.path) ? [] : move.path));
  const tree = tools.workTree(into);
  const plan = await planWrites(tools.store, tree, moves, { isUnsaved, keep });
  if (plan.obstacles.length > 0) return { obstacles: plan.obstacles, written: [], left: [] };
  const deleted = plan.writes.flatMap(write => (write.after ? [] : write.path));
  const source = tools.workTree(from);
  await tools.carryOut({
    root: into,
    writes: plan.writes,
    ownerOnly: [...plan.ownerOnly, ...ownerOnly],
    spareFolders: tree.foldersMadeSince(deleted, 0).filter(folder => source.look(folder).kind !== 'folder'),
  });
  // What was not recorded was not merged either, and must still count as changed.
  save(tools, id, { ...now, unrecorded: baseline.unrecorded });
  return { obstacles: [], written: plan.writes.map(write => write.path), left: [...unrecorded, ...keep] };
}
