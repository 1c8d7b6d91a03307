export interface DiffLine {
  kind: 'added' | 'removed' | 'same' | 'gap';
  text: string;
}

const kinds: Partial<Record<string, DiffLine['kind']>> = { '+': 'added', '-': 'removed', ' ': 'same', '@': 'gap' };

const isChange = (line: DiffLine | undefined): boolean => line?.kind === 'added' || line?.kind === 'removed';

/** The changed lines of unified diffs for a narrow column: one line of context, and no indent that all of them share. */
export function diffLines(diffs: string[]): DiffLine[] {
  const all = diffs
    .flatMap(diff => (/^@@[^]*/m.exec(diff)?.[0] ?? '').split(/\r?\n/))
    .flatMap((line): DiffLine[] => {
      const kind = kinds[line.charAt(0)];
      return kind ? [{ kind, text: kind === 'gap' ? '' : line.slice(1) }] : [];
    });
  const shown: DiffLine[] = [];
  all.forEach((line, index) => {
    const isNear = line.kind !== 'gap' && [all[index - 1], line, all[index + 1]].some(isChange);
    if (isNear) shown.push(line);
    else if (shown.length > 0 && shown.at(-1)?.kind !== 'gap') shown.push({ kind: 'gap', text: '' });
  });
  if (shown.at(-1)?.kind === 'gap') shown.pop();
  const indent = shown.reduce(
    (least, { text }) => (text.trim() ? Math.min(least, text.search(/\S/)) : least),
    Infinity,
  );
  return shown.map(({ kind, text }) => ({ kind, text: indent === Infinity ? text : text.slice(indent) }));
}
