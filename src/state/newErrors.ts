// Decides which of a file's errors a turn has brought. In doubt, an error is not called new.
import { diffArrays } from 'diff';

export interface FileError {
  /** From 0. */
  line: number;
  /** Its source and code. */
  rule: string;
  message: string;
  /** The text that is marked, and that of its whole line, where they are known. */
  marked?: string;
  lineText?: string;
}

/** A file's errors as a turn began. Unless it is complete, the editor may not have looked at the file yet. */
export interface Baseline {
  errors: FileError[];
  isComplete: boolean;
}

/** Past this, a file counts as rewritten, and no line as certainly new. */
const MAX_CHANGED_LINES = 2000;

/** From the surest likeness to the loosest. An edit can move an old error, change its line, or change its words. */
const LIKENESSES: ((a: FileError, b: FileError) => boolean)[] = [
  (a, b) => a.message === b.message && a.lineText === b.lineText,
  (a, b) => a.rule === b.rule && a.lineText !== undefined && a.lineText === b.lineText,
  (a, b) => a.message === b.message,
  (a, b) => a.rule === b.rule && !!a.marked && a.marked === b.marked,
];

/** Each old error accounts for one at most. */
export function withoutOld(errors: FileError[], old: FileError[]): FileError[] {
  const unmatched = new Set(old);
  return LIKENESSES.reduce(
    (rest, isAlike) =>
      rest.filter(error => {
        const twin = [...unmatched].find(other => isAlike(error, other));
        return !twin || !unmatched.delete(twin);
      }),
    errors,
  );
}

/** Whether an error lies in code that did not exist: on a new line, and not in text that the line has taken over. */
function inNewCode(before: string, after: string): (error: FileError) => boolean {
  const linesOf = (text: string): string[] => text.split('\n').map(line => line.trim());
  const [old, now] = [linesOf(before), linesOf(after)];
  const changes = diffArrays(old, now, { maxEditLength: MAX_CHANGED_LINES });
  const [known, removed] = [new Set(old), changes?.flatMap(change => (change.removed ? change.value : [])) ?? old];
  return ({ line, marked }) => !!marked && !known.has(now[line] ?? '') && !removed.some(text => text.includes(marked));
}

/** `before` is undefined for a file that the turn has made. The `unsure` ones may be older than the turn. */
export function newErrors(
  errors: FileError[],
  baseline: Baseline | undefined,
  { before, after }: { before?: string; after: string },
): { certain: FileError[]; unsure: FileError[] } {
  const fresh = withoutOld(errors, baseline?.errors ?? []);
  if (baseline?.isComplete || before === undefined || fresh.length === 0) return { certain: fresh, unsure: [] };
  const isNew = inNewCode(before, after);
  return { certain: fresh.filter(isNew), unsure: fresh.filter(error => !isNew(error)) };
}
