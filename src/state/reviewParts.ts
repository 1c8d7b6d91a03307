// VS Code reads both sides of every file of a multi-file diff before it shows the first, so a big review opens in parts.

/** Each file adds about 5 ms to the wait. */
const PART_SIZE = 25;
const MAX_IN_ONE_PIECE = 50;

export interface Paging {
  /** The files of each part. One that has lost all of its files stays, so that an index keeps its meaning. */
  parts: string[][];
  shown: number | 'all';
}

export type Move = Paging['shown'] | 'next' | 'previous';

export interface Part {
  index: number;
  files: string[];
  /** The places of its first and last file in the whole review, from 1. */
  first: number;
  last: number;
}

/** A file stays in its part, and new files get new parts at the end, so that going on neither skips nor repeats one. */
function divide(files: string[], earlier: string[][]): string[][] {
  const [present, placed] = [new Set(files), new Set(earlier.flat())];
  const parts = earlier.map(part => part.filter(file => present.has(file)));
  const added = files.filter(file => !placed.has(file));
  for (let start = 0; start < added.length; start += PART_SIZE) parts.push(added.slice(start, start + PART_SIZE));
  return parts;
}

/** The parts that have files. */
export function listParts(parts: string[][]): Part[] {
  let count = 0;
  return parts.flatMap((files, index) => {
    const first = count + 1;
    count += files.length;
    return files.length > 0 ? [{ index, files, first, last: count }] : [];
  });
}

/** What a review of these files shows after the move. One that is in one piece has no paging. */
export function pagingOf(files: string[], earlier?: Paging, move?: Move): Paging | undefined {
  // A review that shrinks a little keeps its parts, or it would show again what was already read.
  if (files.length <= (earlier ? PART_SIZE : MAX_IN_ONE_PIECE)) return undefined;
  const parts = divide(files, earlier?.parts ?? []);
  const isStep = move === 'next' || move === 'previous';
  const from = (isStep ? undefined : move) ?? earlier?.shown ?? 0;
  if (from === 'all') return { parts, shown: 'all' };
  const indexes = listParts(parts).map(({ index }) => index);
  const before = move === 'previous' ? indexes.findLast(index => index < from) : undefined;
  const onward = indexes.find(index => (move === 'next' ? index > from : index >= from));
  return { parts, shown: before ?? onward ?? indexes.at(-1) ?? 0 };
}

/** There is none while all files show. */
export const shownPart = ({ parts, shown }: Paging): Part | undefined =>
  listParts(parts).find(({ index }) => index === shown);
