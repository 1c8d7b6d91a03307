import { applyPatch, parsePatch, type StructuredPatch } from 'diff';

export interface Sides {
  before: string;
  after: string;
  /** False when the file no longer fits the diff, so that only the changed passages can be shown. */
  whole: boolean;
}

const withLf = (text: string): string => text.replaceAll('\r\n', '\n');
export const patchesOf = (diffs: string[]): StructuredPatch[] => diffs.flatMap(diff => parsePatch(withLf(diff)));

export const sideOf = ({ lines }: StructuredPatch['hunks'][number], sign: '+' | '-'): string[] =>
  lines.filter(line => line[0] === ' ' || line[0] === sign).map(line => line.slice(1));

export function passages(patches: StructuredPatch[]): Sides {
  const side = (sign: '+' | '-'): string =>
    patches.flatMap(({ hunks }) => hunks.map(hunk => [...sideOf(hunk, sign), ''].join('\n'))).join('⋯\n');
  return { before: side('-'), after: side('+'), whole: false };
}

/** Both sides of a change that is yet to be made to `current`. */
export function proposedSides(current: string, diffs: string[]): Sides {
  const patches = patchesOf(diffs);
  const after = patches.reduce<string | false>(
    (text, patch) => text !== false && applyPatch(text, patch),
    withLf(current),
  );
  // A diff from nothing fits any text, but stands for replacing it.
  const replaces = current !== '' && patches.some(patch => patch.oldFileName === '/dev/null');
  if (replaces) return { ...passages(patches), before: withLf(current) };
  return after === false ? passages(patches) : { before: withLf(current), after, whole: true };
}

/** DotCraft's approvals carry no diff, but the call's arguments say what it will write. */
export function sidesFromArguments(
  current: string,
  { content, oldText, newText, replaceAll }: Record<string, unknown>,
): Sides | undefined {
  const before = withLf(current);
  if (typeof content === 'string') return { before, after: withLf(content), whole: true };
  if (typeof oldText !== 'string' || typeof newText !== 'string') return undefined;
  if (!before.includes(withLf(oldText))) return { before: oldText, after: newText, whole: false };
  return {
    before,
    after: before[replaceAll ? 'replaceAll' : 'replace'](withLf(oldText), () => withLf(newText)),
    whole: true,
  };
}
