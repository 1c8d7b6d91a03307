import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { Snapshot } from '../model';
import type { ObjectStore } from '../store/objectStore';
import { isSeed } from './recorder';

const known = new LRUCache<string, string>({ max: 64 });

/** The same for snapshots whose files are the same. Ignored ones do not count, since logs and caches always differ. */
export async function fingerprintOf(store: ObjectStore, { tree, ignored }: Snapshot): Promise<string> {
  const key = [tree, ...ignored].join('\0');
  const found = known.get(key);
  if (found) return found;
  const [hash, skipped] = [createHash('sha1'), new Set(ignored)];
  for (const entry of await store.git.list(['ls-tree', '-r', '-z', tree])) {
    const path = entry.slice(entry.indexOf('\t') + 1);
    if (!skipped.has(path) && !isSeed(path)) hash.update(`${entry}\0`);
  }
  const fingerprint = hash.digest('hex');
  known.set(key, fingerprint);
  return fingerprint;
}
