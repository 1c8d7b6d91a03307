// Lets old content go, and packs what is kept.
import fs from 'node:fs';
import path from 'node:path';
import { ifExists } from '../../../system/errors';
import { jsonFilesIn, readStored } from '../../../system/fs/jsonFile';
import { makePrivateFolder } from '../../../system/fs/paths';
import type { Ledgers } from '../timeline/ledger';
import type { SnapshotLimits } from './limits';
import { contentOf, storedSnapshot, type Delta } from '../model';
import { rootNamedIn, unfinishedRoots } from './layout';
import type { ObjectStore } from './objectStore';

const contentsOf = (deltas: Delta[]): string[] =>
  deltas.flatMap(({ before, after }) => [before, after].flatMap(side => (side ? contentOf(side) : [])));

interface Holder {
  threadId: string;
  at: number;
  contents: string[];
  /** Absent for an undo or a revert. */
  turnId?: string;
}

/** Packing copies every recorded file, so with nothing to drop it is done only this often. */
const PACK_EVERY_MS = 24 * 3600_000;

const packedFile = (store: string): string => path.join(store, 'packed');

/** Has the next `tidy` drop whatever is no longer needed. */
export const notePackingDue = (store: string): void => fs.rmSync(packedFile(store), { force: true });

/** Expires what is too old, and then the oldest until the rest fits. Once `signal` aborts, nothing more is dropped. */
export async function tidy(
  store: ObjectStore,
  ledgers: Ledgers,
  { keepMs, keptBytes }: SnapshotLimits,
  signal: AbortSignal,
  onExpired: (threadId: string) => void,
): Promise<void> {
  if (unfinishedRoots(store.folder).size > 0) return;
  const holders = ledgers.threadIds().flatMap(threadId => holdersOf(ledgers, threadId));
  const sizes = await store.sizes([...new Set(holders.flatMap(holder => holder.contents))]);
  signal.throwIfAborted();
  const kept = new Set<string>();
  const expired = new Map<string, Holder[]>();
  let bytes = 0;
  for (const [index, holder] of holders.sort((a, b) => b.at - a.at).entries()) {
    const added = [...new Set(holder.contents)].filter(id => !kept.has(id));
    bytes += added.reduce((sum, id) => sum + (sizes.get(id) ?? 0), 0);
    // However large the very latest is, the user has not yet had the chance to undo it.
    if (Date.now() - holder.at > keepMs || (bytes > keptBytes && index > 0))
      expired.set(holder.threadId, [...(expired.get(holder.threadId) ?? []), holder]);
    else for (const id of added) kept.add(id);
  }
  for (const [threadId, gone] of expired) {
    const { state } = ledgers.of(threadId);
    ledgers.setState(threadId, {
      ...state,
      expired: [...state.expired, ...gone.flatMap(holder => holder.turnId ?? [])],
      takebacks: state.takebacks.filter(({ at }) => !gone.some(holder => !holder.turnId && holder.at === at)),
    });
    onExpired(threadId);
  }
  if (expired.size > 0) notePackingDue(store.folder);
  if (Date.now() - (ifExists(() => fs.statSync(packedFile(store.folder)).mtimeMs) ?? 0) < PACK_EVERY_MS) return;
  const trees = jsonFilesIn(path.join(store.folder, 'baselines')).flatMap(
    file => readStored(file, storedSnapshot).value?.tree ?? [],
  );
  const roots = await store.sizes([...trees, ...latestSnapshots(store, keepMs)]);
  await keepOnly(store, [...roots.keys(), ...[...kept].filter(id => sizes.has(id))], signal);
  fs.writeFileSync(packedFile(store.folder), '');
}

function holdersOf(ledgers: Ledgers, threadId: string): Holder[] {
  const { records, state } = ledgers.of(threadId);
  const turns = records.filter(({ turnId, changes }) => changes.length > 0 && !state.expired.includes(turnId));
  return [
    ...turns.map(({ turnId, endedAt, changes }) => ({
      threadId,
      turnId,
      at: endedAt,
      contents: contentsOf([...changes, ...(state.revised[turnId] ?? [])]),
    })),
    ...state.takebacks.map(({ at, written, listed }) => ({
      threadId,
      at,
      contents: contentsOf([...written, ...Object.values(listed).flat()]),
    })),
  ];
}

/** Each checkout's last snapshot, which makes its next one quick. That of a checkout that is gone or unused is dropped. */
function latestSnapshots(store: ObjectStore, keepMs: number): string[] {
  const checkouts = path.join(store.folder, 'checkouts');
  return (ifExists(() => fs.readdirSync(checkouts)) ?? []).flatMap(name => {
    const folder = path.join(checkouts, name);
    const root = rootNamedIn(path.join(folder, 'checkout.json')) ?? '';
    if (fs.existsSync(root) && Date.now() - fs.statSync(folder).mtimeMs <= keepMs)
      return ifExists(() => fs.readFileSync(path.join(folder, 'HEAD'), 'utf8').match(/^[0-9a-f]{40}/)) ?? [];
    fs.rmSync(folder, { recursive: true, force: true });
    return [];
  });
}

/** The new pack is whole before anything is deleted. */
async function keepOnly(store: ObjectStore, ids: string[], signal: AbortSignal): Promise<void> {
  const packs = makePrivateFolder(path.join(store.objects, 'pack'));
  const args = ['pack-objects', '--revs', '--quiet', '--window=0', path.join(packs, 'pack')];
  const pack = await store.git.text(args, { input: ids.map(id => `${id}\n`).join(''), signal });
  signal.throwIfAborted();
  const stale = [
    ...fs.readdirSync(packs).flatMap(name => (name.includes(pack) ? [] : path.join(packs, name))),
    ...fs.readdirSync(store.objects).flatMap(name => (name === 'pack' ? [] : path.join(store.objects, name))),
  ];
  // All of it leaves in one step, so that no snapshot can come to rely on an object that is about to go.
  const trash = fs.mkdtempSync(path.join(store.scratch, 'trash-'));
  for (const file of stale) fs.renameSync(file, path.join(trash, path.basename(file)));
  await fs.promises.rm(trash, { recursive: true, force: true, maxRetries: 3 });
}
