// Files that git has checked out aside, on their way into a checkout through its journal.
import fs from 'node:fs';
import type { Delta } from '../changes/model';
import type { ChangeStore } from '../changes/store/changeStore';
import { modeOf, MODES, versionOf, type Version } from '../git/diff';
import { diskPath, isFileOrLink, statWithin } from '../git/paths';
import { pacer } from '../../system/async';

interface FileContent {
  mode: string;
  bytes: Buffer;
}

/** `before` is what was on disk when the plan was made. */
export interface PlannedWrite {
  path: string;
  before?: FileContent;
  after?: FileContent;
}

export function readContent(root: string, file: string, version: Version): FileContent | undefined {
  const stat = statWithin(root, file);
  if (!version || !isFileOrLink(stat)) return undefined;
  const place = diskPath(root, file);
  return stat?.isSymbolicLink()
    ? { mode: MODES.link, bytes: fs.readlinkSync(place, 'buffer') }
    : { mode: modeOf(version), bytes: fs.readFileSync(place) };
}

/** The journal takes both sides from our store. */
export async function storeWrites(store: ChangeStore, writes: Iterable<PlannedWrite>, prefix = ''): Promise<Delta[]> {
  const [blobs, pace] = [await store.blobs(), pacer()];
  const stored = async (content?: FileContent): Promise<Version> =>
    content ? versionOf(content.mode, await blobs.add(content.bytes)) : null;
  const deltas: Delta[] = [];
  for (const { path, before, after } of writes) {
    deltas.push({ path: path.slice(prefix.length), before: await stored(before), after: await stored(after) });
    if (pace.isDue()) await pace.pause();
  }
  await blobs.flush();
  return deltas;
}
