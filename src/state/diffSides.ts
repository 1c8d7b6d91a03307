import { applyPatch, parsePatch, reversePatch, type StructuredPatch } from 'diff';

export interface Sides {
  before: string;
  after: string;
  /** False when the file no longer fits the diff, so that only the changed passages can be shown. */
  whole: boolean;
}

const withLf = (text: string): string => text.replaceAll('\r\n', '\n');
const patchesOf = (diffs: string[]): StructuredPatch[] => diffs.flatMap(diff => parsePatch(withLf(diff)));

function applyAll(text: string, patches: StructuredPatch[]): string | false {
  return patches.reduce<string | false>(
    (result, patch) => (result === false ? false : applyPatch(result, patch)),
    text,
  );
}

function passages(patches: StructuredPatch[]): Sides {
  const side = (sign: string): string =>
    patches
      .flatMap(patch => patch.hunks)
      .map(hunk =>
        hunk.lines
          .filter(line => line[0] === ' ' || line[0] === sign)
          .map(line => `${line.slice(1)}\n`)
          .join(''),
      )
      .join('⋯\n');
  return { before: side('-'), after: side('+'), whole: false };
}

/** Both sides of a change that is yet to be made to `current`. */
export function proposedSides(current: string, diffs: string[]): Sides {
  const patches = patchesOf(diffs);
  const after = applyAll(withLf(current), patches);
  // A diff from nothing fits any text, but stands for replacing it.
  const replaces = current !== '' && patches.some(patch => patch.oldFileName === '/dev/null');
  if (replaces) return { ...passages(patches), before: withLf(current) };
  return after === false ? passages(patches) : { before: withLf(current), after, whole: true };
}

/** Both sides of changes that have led to `current`. */
export function appliedSides(current: string, diffs: string[]): Sides {
  const patches = patchesOf(diffs);
  const before = applyAll(withLf(current), patches.map(patch => reversePatch(patch)).reverse());
  return before === false ? passages(patches) : { before, after: withLf(current), whole: true };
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
