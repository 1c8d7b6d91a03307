// Finds a passage of code again after the file around it has changed.

const CONTEXT_LINES = 3;
const MAX_LINE_LENGTH = 500;

export interface CodeAnchor {
  /** Where it began, counted from 0. */
  line: number;
  code: string[];
  /** The neighbouring lines, nearest first. */
  above: string[];
  below: string[];
  /** The file had the passage only once. */
  isUnique: boolean;
}

export interface Location {
  line: number;
  /** False when the passage is gone, and `line` is where it would be. */
  isFound: boolean;
}

/** A file's lines, with a minified one cut short. */
export const linesOf = (text: string): string[] =>
  text.split(/\r\n|\r|\n/).map(line => (line.length > MAX_LINE_LENGTH ? `${line.slice(0, MAX_LINE_LENGTH)}…` : line));

/** How many of `wanted` follow one another from `start`. Indentation does not count. */
function runLength(lines: string[], wanted: string[], start: number, step = 1): number {
  const miss = wanted.findIndex((line, index) => line.trim() !== lines[start + step * index]?.trim());
  return miss < 0 ? wanted.length : miss;
}

export function anchorAt(lines: string[], first: number, last: number): CodeAnchor {
  const code = lines.slice(first, last + 1);
  return {
    line: first,
    code,
    above: lines.slice(Math.max(0, first - CONTEXT_LINES), first).reverse(),
    below: lines.slice(last + 1, last + 1 + CONTEXT_LINES),
    isUnique: !lines.some((_, line) => line !== first && runLength(lines, code, line) === code.length),
  };
}

/** A passage that was there twice, such as a lone brace, is known by its neighbours and not by its text alone. */
export function locate({ line: former, code, above, below, isUnique }: CodeAnchor, lines: string[]): Location {
  let best = { line: Math.min(former, lines.length - 1), isFound: false, score: 0 };
  for (let line = 0; line < lines.length; line++) {
    const neighbours = runLength(lines, above, line - 1, -1) + runLength(lines, below, line + code.length);
    const isFound = runLength(lines, code, line) === code.length && (isUnique || neighbours > 0);
    const score = neighbours + (isFound ? (isUnique ? 2 * CONTEXT_LINES : 0) + 0.5 : 0);
    const isNearer = Math.abs(line - former) < Math.abs(best.line - former);
    if (score > best.score || (score === best.score && isNearer)) best = { line, isFound, score };
  }
  return { line: best.line, isFound: best.isFound };
}
