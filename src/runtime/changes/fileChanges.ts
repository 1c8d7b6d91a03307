import path from 'node:path';
import { formatPatch, structuredPatch } from 'diff';
import { relativeInside } from '../../system/fs/paths';
import { withLf } from '../text';
import type { FileChange, ProposedEdit, ToolCall } from '../model';

const MAX_DIFF_BYTES = 128 * 1024;
const DIFF_TIMEOUT_MS = 500;

/** Relative to the workspace and with `/`, where the file lies within it. */
export function displayPath(workspace: string, file: string): string {
  const relative = relativeInside(workspace, path.resolve(workspace, file));
  return relative ? relative.split(path.sep).join('/') : file;
}

/** Undefined for a call that edits nothing. */
export const changesOf = (workspace: string, { edits }: ToolCall): FileChange[] | undefined =>
  edits.length > 0 ? edits.map(edit => fileChange(workspace, edit)) : undefined;

const lineCount = (text = ''): number => text.split('\n').length - (/(^|\n)$/.test(text) ? 1 : 0);

export function fileChange(workspace: string, { path: file, oldText, newText, movedFrom }: ProposedEdit): FileChange {
  const shown = displayPath(workspace, file);
  const from = movedFrom && displayPath(workspace, movedFrom);
  const kind = from ? 'move' : newText === undefined ? 'delete' : oldText === undefined ? 'add' : 'update';
  const patch = structuredPatch(
    kind === 'add' ? '/dev/null' : `a/${from ?? shown}`,
    kind === 'delete' ? '/dev/null' : `b/${shown}`,
    withLf(oldText ?? ''),
    withLf(newText ?? ''),
    undefined,
    undefined,
    { context: 3, timeout: DIFF_TIMEOUT_MS },
  );
  const change = { path: shown, kind, movedFrom: from } as const;
  if (!patch) return { ...change, additions: lineCount(newText), deletions: lineCount(oldText) };
  const lines = patch.hunks.flatMap(hunk => hunk.lines);
  const count = (sign: string): number => lines.filter(line => line.startsWith(sign)).length;
  const diff = formatPatch({
    ...patch,
    isGit: true,
    isCreate: kind === 'add',
    isDelete: kind === 'delete',
    isRename: !!from,
  });
  return {
    ...change,
    diff: Buffer.byteLength(diff) <= MAX_DIFF_BYTES ? diff : undefined,
    additions: count('+'),
    deletions: count('-'),
  };
}
