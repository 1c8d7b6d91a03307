import { diffArrays } from 'diff';
import { Refusal } from '../../errors';

const DIFF_TIMEOUT_MS = 3000;

/** Latin-1 maps bytes to characters one to one, so any encoding comes back as it was. */
const linesOf = (bytes: Buffer): string[] => bytes.toString('latin1').match(/[^\n]*\n|[^\n]+/g) ?? [];

interface Span {
  start: number;
  end: number;
}

/** `after` without the run of changed lines at `line` of one side, counted from 1. */
export function withoutHunk(before: Buffer, after: Buffer, side: 'before' | 'after', line: number): Buffer {
  const [oldLines, newLines] = [linesOf(before), linesOf(after)];
  const parts = diffArrays(oldLines, newLines, { timeout: DIFF_TIMEOUT_MS });
  if (!parts) throw new Refusal('invalid', 'The file has changed too much to be split into hunks. Revert all of it.');
  const hunks: { before: Span; after: Span }[] = [];
  let [oldAt, newAt] = [0, 0];
  for (const { added, removed, count } of parts) {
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
  const at = line - 1;
  // A hunk with no lines on this side is reached from the line above or below its place.
  const hunk =
    hunks.find(({ [side]: { start, end } }) => start <= at && at < end) ??
    hunks.find(({ [side]: { start, end } }) => start === end && (at === start || at === start - 1));
  if (!hunk) throw new Refusal('invalid', 'There is no change at that line.');
  const restored = oldLines.slice(hunk.before.start, hunk.before.end);
  const lines = [...newLines.slice(0, hunk.after.start), ...restored, ...newLines.slice(hunk.after.end)];
  return Buffer.from(lines.join(''), 'latin1');
}
