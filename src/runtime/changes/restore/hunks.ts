// A file's runs of changed lines, and taking one of them back.
import { diffArrays } from 'diff';
import { Refusal } from '../../errors';
import { deltasOf, type Change, type Move } from '../model';
import { contentOf, modeOf, MODES, versionOf } from '../../git/diff';
import type { ObjectStore } from '../store/objectStore';
import type { Revision } from '../timeline/entries';
import type { PlacedEdit } from '../timeline/selection';
import { linesOf, type Merger } from './merge';

const DIFF_TIMEOUT_MS = 3000;

/** A line, counted from 1, of either side's content. */
export interface Hunk {
  contentId: string;
  line: number;
}

/** Counted from 0, without `end`. */
interface LineRange {
  start: number;
  end: number;
}

export type HunkRanges = Record<'before' | 'after', LineRange>;

/** Undefined where a file has changed too much to tell. */
export function hunksOf(before: Buffer, after: Buffer): HunkRanges[] | undefined {
  const parts = diffArrays(linesOf(before), linesOf(after), { timeout: DIFF_TIMEOUT_MS });
  const hunks: HunkRanges[] = [];
  let [oldAt, newAt] = [0, 0];
  for (const { added, removed, count } of parts ?? []) {
    const [oldEnd, newEnd] = [oldAt + (added ? 0 : count), newAt + (removed ? 0 : count)];
    if (added || removed) {
      const last = hunks.at(-1);
      const open = last?.before.end === oldAt && last.after.end === newAt ? hunks.pop() : undefined;
      hunks.push({
        before: { start: open?.before.start ?? oldAt, end: oldEnd },
        after: { start: open?.after.start ?? newAt, end: newEnd },
      });
    }
    [oldAt, newAt] = [oldEnd, newEnd];
  }
  return parts && hunks;
}

/** `after` without the run of changed lines at `line` of one side. */
function withoutHunk(before: Buffer, after: Buffer, side: 'before' | 'after', line: number): Buffer {
  const hunks = hunksOf(before, after);
  if (!hunks) throw new Refusal('invalid', 'The file has changed too much to be split into hunks. Revert all of it.');
  const at = line - 1;
  // A hunk with no lines on this side is reached from the line above or below its place.
  const hunk =
    hunks.find(({ [side]: { start, end } }) => start <= at && at < end) ??
    hunks.find(({ [side]: { start, end } }) => start === end && (at === start || at === start - 1));
  if (!hunk) throw new Refusal('invalid', 'There is no change at that line.');
  const [oldLines, newLines] = [linesOf(before), linesOf(after)];
  const restored = oldLines.slice(hunk.before.start, hunk.before.end);
  const lines = [...newLines.slice(0, hunk.after.start), ...restored, ...newLines.slice(hunk.after.end)];
  return Buffer.from(lines.join(''), 'latin1');
}

/** `change` is the sum of `placed`. Undefined where it has no hunks, so that all of it is meant. */
export async function hunkRevert(
  store: ObjectStore,
  merger: Merger,
  placed: PlacedEdit[],
  { path, before, after, binary }: Change,
  { contentId, line }: Hunk,
): Promise<{ move: Move; revisions: Revision[] } | undefined> {
  if (!before || !after || binary || [before, after].some(version => modeOf(version) === MODES.link)) return undefined;
  const { blobs } = merger;
  const side = contentOf(after) === contentId ? 'after' : 'before';
  const text = withoutHunk(await blobs.read(contentOf(before)), await blobs.read(contentOf(after)), side, line);
  const reduced = versionOf(modeOf(after), await blobs.add(text));

  // The hunk is taken out of each version, from the newest back to the edit that made it.
  const revisions: Revision[] = [];
  for (const item of placed.toReversed()) {
    const { turnId, index, edit } = item;
    const newAfter = await merger.merge(after, edit.after, reduced);
    if (!newAfter.isClean) break;
    const earlier = item === placed[0] ? undefined : await merger.merge(after, edit.before, reduced);
    const sides = { before: earlier?.isClean ? earlier.version : edit.before, after: newAfter.version };
    await merger.flush();
    const rest = await store.describe(deltasOf({ ...edit, ...sides }));
    const count = (field: 'additions' | 'deletions'): number => rest.reduce((sum, change) => sum + change[field], 0);
    const values = { ...sides, additions: count('additions'), deletions: count('deletions') };
    revisions.push([turnId, index, rest.length > 0 ? values : { state: 'undone' }]);
    if (sides.before === edit.before) break;
  }
  return { move: { path, before: after, after: reduced }, revisions };
}
