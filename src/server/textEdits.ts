import { diffLines } from 'diff';
import type { TextDocument, TextEdit } from 'vscode-languageserver-textdocument';

const DIFF_TIMEOUT_MS = 1000;

/** Edits that touch only the lines that differ, so that cursors, folds and marks elsewhere stay. */
export function minimalEdits(document: TextDocument, target: string): TextEdit[] {
  const source = document.getText();
  const parts = diffLines(source, target, { timeout: DIFF_TIMEOUT_MS }) ?? [
    { removed: true, added: false, value: source },
    { removed: false, added: true, value: target },
  ];
  const spans: { start: number; end: number; newText: string }[] = [];
  let offset = 0;
  for (const { added, removed, value } of parts) {
    const end = added ? offset : offset + value.length;
    if (added || removed) {
      const last = spans.at(-1);
      const span = last?.end === offset ? last : { start: offset, end, newText: '' };
      if (span !== last) spans.push(span);
      span.end = end;
      if (added) span.newText += value;
    }
    offset = end;
  }
  return spans.map(({ start, end, newText }) => ({
    range: { start: document.positionAt(start), end: document.positionAt(end) },
    newText,
  }));
}
