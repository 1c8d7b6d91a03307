// Lets old content go, and packs what is kept.
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import { ifExists } from '../../../system/errors';
import { entriesOf, jsonFilesIn, readStored } from '../../../system/fs/jsonFile';
import { makePrivateFolder } from '../../../system/fs/paths';
import { contentsOf } from '../model';
import type { Timeline } from '../timeline/timeline';
import { copiesFolder, lastTreeFile, recorderFolders, rootNamedIn, unfinishedRoots } from './layout';
import type { SnapshotLimits } from './limits';
import type { ObjectStore } from './objectStore';

/** Packing copies every recorded file, so with nothing to drop it is done only this often. */
const PACK_EVERY_MS = 24 * 3600_000;

/** A turn or a restore, with the content that it needs. */
interface Holder {
  timeline: Timeline;
  threadId: string;
  id: string;
  at: number;
  contents: string[];
}

const packedFile = (store: string): string => path.join(store, 'packed');
const ageOf = (file: string): number => Date.now() - (ifExists(() => fs.statSync(file).mtimeMs) ?? 0);

/** Has the next `tidy` drop whatever is no longer needed. */
export const notePackingDue = (store: string): void => fs.rmSync(packedFile(store), { force: true });

/** Expires what is too old, and then the oldest until the rest fits. Once `signal` aborts, nothing more is dropped. */
export async function tidy(
  store: ObjectStore,
  timelines: Timeline[],
  { keepMs, keptBytes }: SnapshotLimits,
  signal: AbortSignal,
): Promise<void> {
  if (unfinishedRoots(store.folder).size > 0) return;
  const holders = timelines.flatMap(holdersOf).sort((a, b) => b.at - a.at);
  const sizes = await store.sizes([...new Set(holders.flatMap(holder => holder.contents))]);
  signal.throwIfAborted();
  const kept = new Set<string>();
  let bytes = 0;
  for (const [index, { timeline, threadId, id, at, contents }] of holders.entries()) {
    const added = [...new Set(contents)].filter(content => !kept.has(content) && sizes.has(content));
    bytes += added.reduce((sum, content) => sum + (sizes.get(content) ?? 0), 0);
    // However large the very latest is, the user has not yet had the chance to undo it.
    if (Date.now() - at > keepMs || (bytes > keptBytes && index > 0)) {
      timeline.append({ type: 'expired', threadId, id });
      notePackingDue(store.folder);
    } else for (const content of added) kept.add(content);
  }
  for (const copies of entriesOf(copiesFolder(store.folder)))
    if (ageOf(copies) > keepMs) fs.rmSync(copies, { recursive: true, force: true });
  if (ageOf(packedFile(store.folder)) < PACK_EVERY_MS) return;
  const trees = await store.sizes([...baselineTrees(store.folder), ...lastTrees(store.folder, keepMs)]);
  await keepOnly(store, [...trees.keys(), ...kept], signal);
  fs.writeFileSync(packedFile(store.folder), '');
}

const holdersOf = (timeline: Timeline): Holder[] =>
  [...timeline.threads].flatMap(([threadId, { turns, redoable, merges }]) =>
    [
      ...turns.flatMap(({ turnId, endedAt, edits, isExpired }) =>
        isExpired || edits.length === 0 ? [] : { id: turnId, at: endedAt, contents: contentsOf(edits) },
      ),
      ...[...redoable, ...merges].map(({ id, at, writes, replaced }) => ({
        id,
        at,
        contents: contentsOf([...writes, ...replaced.map(({ edit }) => edit)]),
      })),
    ].map(holder => ({ ...holder, timeline, threadId })),
  );

const baselineTrees = (store: string): string[] =>
  jsonFilesIn(path.join(store, 'baselines')).flatMap(
    file => readStored(file, z.object({ tree: z.string() })).value?.tree ?? [],
  );

/** The recorder of a checkout that is gone or unused is dropped. */
const lastTrees = (store: string, keepMs: number): string[] =>
  recorderFolders(store).flatMap(folder => {
    if (fs.existsSync(rootNamedIn(path.join(folder, 'checkout.json')) ?? '') && ageOf(folder) <= keepMs)
      return ifExists(() => fs.readFileSync(lastTreeFile(folder), 'utf8').match(/^[0-9a-f]{40}/)) ?? [];
    fs.rmSync(folder, { recursive: true, force: true });
    return [];
  });

/** The new pack is whole before anything is deleted. */
async function keepOnly(store: ObjectStore, ids: string[], signal: AbortSignal): Promise<void> {
  const packs = makePrivateFolder(path.join(store.objects, 'pack'));
  // A pack that is shared with the user's repository takes no room for as long as that has it too.
  const shared = entriesOf(packs)
    .filter(file => file.endsWith('.pack') && fs.statSync(file).nlink > 1)
    .map(file => path.basename(file, '.pack'));
  const flags = ['--revs', '--quiet', '--window=0', ...shared.map(name => `--keep-pack=${name}.pack`)];
  const input = ids.map(id => `${id}\n`).join('');
  const pack = await store.git.text(['pack-objects', ...flags, path.join(packs, 'pack')], { input, signal });
  signal.throwIfAborted();
  const stale = [
    ...entriesOf(packs).filter(file => ![pack, ...shared].some(name => path.basename(file).includes(name))),
    ...entriesOf(store.objects).filter(file => file !== packs),
  ];
  // All of it leaves in one step, so that no snapshot can come to rely on an object that is about to go.
  const trash = fs.mkdtempSync(path.join(store.scratch, 'trash-'));
  store.forgetDerived();
  for (const file of stale) fs.renameSync(file, path.join(trash, path.basename(file)));
  await fs.promises.rm(trash, { recursive: true, force: true, maxRetries: 3 });
}
