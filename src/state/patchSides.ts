// Both sides of each file in a turn's unified diffs, for a runtime that keeps no snapshots.
import { parsePatch, type StructuredPatch } from 'diff';
import { withLf, type Sides } from './proposals';

const sideOf = ({ lines }: StructuredPatch['hunks'][number], sign: '+' | '-'): string[] =>
  lines.filter(line => line[0] === ' ' || line[0] === sign).map(line => line.slice(1));

function passages(patches: StructuredPatch[]): Sides {
  const side = (sign: '+' | '-'): string =>
    patches.flatMap(({ hunks }) => hunks.map(hunk => [...sideOf(hunk, sign), ''].join('\n'))).join('⋯\n');
  return { before: side('-'), after: side('+'), whole: false };
}

export function patchesByFile(diffs: string[]): Map<string, StructuredPatch[]> {
  const byFile = new Map<string, StructuredPatch[]>();
  for (const patch of diffs.flatMap(diff => parsePatch(withLf(diff)))) {
    const name = patch.newFileName === '/dev/null' ? patch.oldFileName : patch.newFileName;
    const file = name?.replace(/^[ab]\//, '');
    if (file) byFile.set(file, [...(byFile.get(file) ?? []), patch]);
  }
  return byFile;
}

/** A hunk counts only at its own line. Sought elsewhere, it could match a like passage that it never changed. */
function takeBack(lines: string[], { hunks }: StructuredPatch): string[] | undefined {
  let result = lines;
  for (const hunk of hunks.toReversed()) {
    const [start, after] = [Math.max(0, hunk.newStart - 1), sideOf(hunk, '+')];
    if (after.some((line, index) => result[start + index] !== line)) return undefined;
    result = [...result.slice(0, start), ...sideOf(hunk, '-'), ...result.slice(start + after.length)];
  }
  return result;
}

/** Whole files where `current` is still what the patches left, else the changed passages. */
export function sidesOfPatches(current: string, patches: StructuredPatch[]): Sides {
  const after = withLf(current);
  const before = patches
    .reduceRight<string[] | undefined>((lines, patch) => lines && takeBack(lines, patch), after.split('\n'))
    ?.join('\n');
  // What is left of a file that the turn made was added later.
  const isWhole = before !== undefined && (patches[0]?.oldFileName !== '/dev/null' || before === '');
  return isWhole ? { before, after, whole: true } : passages(patches);
}
