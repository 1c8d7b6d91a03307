import path from 'node:path';
import { structuredPatch } from 'diff';
import { relativeInside } from '../system/paths';
import type { ProposedEdit, ToolCall } from './agent';
import type { FileChange } from './model';

const MAX_DIFF_BYTES = 128 * 1024;
const DIFF_TIMEOUT_MS = 500;

/** Relative to the workspace and with `/`, where the file lies within it. */
export function displayPath(workspace: string, file: string): string {
  const relative = relativeInside(workspace, path.resolve(workspace, file));
  return relative ? relative.split(path.sep).join('/') : file;
}

export const withLf = (text: string): string => text.replaceAll('\r\n', '\n');

/** Undefined for a call that edits nothing. */
export const changesOf = (workspace: string, { edits }: ToolCall): FileChange[] | undefined =>
  edits.length > 0 ? edits.map(edit => fileChange(workspace, edit)) : undefined;

export function fileChange(workspace: string, { path: file, oldText, newText }: ProposedEdit): FileChange {
  const shown = displayPath(workspace, file);
  const kind = oldText ? 'update' : 'add';
  const patch = structuredPatch(shown, shown, withLf(oldText ?? ''), withLf(newText), '', '', {
    context: 3,
    timeout: DIFF_TIMEOUT_MS,
  });
  if (!patch)
    return { path: shown, kind, additions: newText.split('\n').length, deletions: oldText?.split('\n').length ?? 0 };
  const count = (sign: string): number =>
    patch.hunks.flatMap(hunk => hunk.lines).filter(line => line.startsWith(sign)).length;
  const range = (start: number, lines: number): string => `${lines === 0 ? start - 1 : start},${lines}`;
  const diff = [
    `diff --git a/${shown} b/${shown}`,
    kind === 'add' ? '--- /dev/null' : `--- a/${shown}`,
    `+++ b/${shown}`,
    ...patch.hunks.flatMap(hunk => [
      `@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@`,
      ...hunk.lines,
    ]),
    '',
  ].join('\n');
  return {
    path: shown,
    kind,
    diff: Buffer.byteLength(diff) <= MAX_DIFF_BYTES ? diff : undefined,
    additions: count('+'),
    deletions: count('-'),
  };
}
