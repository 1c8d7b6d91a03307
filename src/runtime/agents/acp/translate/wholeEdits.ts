// An agent's diff may be the whole file, one hunk, the replaced fragment, or only the new text. The disk tells which.
import fs from 'node:fs';
import path from 'node:path';
import type { ToolCallUpdate } from '@agentclientprotocol/sdk';
import type { ProposedEdit, ToolCall } from '../../../model';
import { attempt } from '../../../../system/errors';
import { readDiskText } from '../../../checkouts/files/diskText';
import { withLf } from '../../../text';
import { asText, at } from '../loose';

export interface ReportedDiff {
  path: string;
  oldText?: string;
  newText: string;
  deletes: boolean;
}

interface Context {
  cwd: string;
  call: ToolCall;
  kind: ToolCallUpdate['kind'];
  /** The agent asks first, so the disk still has the old text. Otherwise it may have either. */
  isProposal: boolean;
  hasRead: (edit: ProposedEdit) => boolean;
}

export const diffsOf = ({ content }: ToolCallUpdate): ReportedDiff[] =>
  (content ?? []).flatMap(part =>
    part.type === 'diff' && asText(part.path)
      ? {
          path: part.path,
          oldText: asText(part.oldText),
          newText: asText(part.newText) ?? '',
          deletes: at(part, '_meta', 'kind') === 'delete',
        }
      : [],
  );

/** Undefined for a file that is missing, or that cannot be shown as text. */
function textOnDisk(file: string): string | undefined {
  const disk = attempt(() => readDiskText(file));
  return disk?.kind === 'text' ? withLf(disk.text) : undefined;
}

/** Replaces each passage in turn, from the top down. Undefined if one is not there. */
function replaced(text: string, passages: [from: string, to: string][], everywhere: boolean): string | undefined {
  let [result, position] = [text, 0];
  for (const [from, to] of passages) {
    if (from === to) continue;
    const found = [result.indexOf(from, position), result.indexOf(from)].find(index => index >= 0);
    if (found === undefined || (from === '' && result !== '')) return undefined;
    const rest = result.slice(found + from.length);
    result = result.slice(0, found) + to + (everywhere && from ? rest.split(from).join(to) : rest);
    position = found + to.length;
  }
  return result;
}

function wholeEdit(
  file: string,
  diffs: ReportedDiff[],
  disk: string | undefined,
  { call, kind, isProposal, hasRead }: Context,
): ProposedEdit[] {
  const asReported = diffs.map(({ oldText, newText }) => ({ path: file, oldText, newText }));
  const [first] = asReported;
  if (!first || kind === 'delete' || diffs.some(({ deletes }) => deletes))
    return [{ path: file, oldText: disk ?? first?.oldText ?? '' }];
  if (diffs.length === 1 && !first.oldText) {
    const isWritten = !isProposal && disk === withLf(first.newText);
    const isUnchanged = first.oldText === '' && first.newText === '';
    return [{ path: file, oldText: isWritten ? undefined : disk, newText: isUnchanged ? (disk ?? '') : first.newText }];
  }
  // What it read through us may be unsaved text, which the disk does not have.
  if (disk === undefined || (diffs.length === 1 && hasRead(first))) return asReported;
  const passages = diffs.map(({ oldText = '', newText }): [string, string] => [withLf(oldText), withLf(newText)]);
  const everywhere = !!(call.input?.replace_all ?? call.input?.replaceAll) && diffs.length === 1;
  const isMade =
    !isProposal && passages.every(([from, to]) => disk.includes(to) && (to.includes(from) || !disk.includes(from)));
  const [oldText, newText] = isMade
    ? [
        replaced(
          disk,
          passages.map(([from, to]) => [to, from]),
          everywhere,
        ),
        disk,
      ]
    : [disk, replaced(disk, passages, everywhere)];
  return oldText === undefined || newText === undefined ? asReported : [{ path: file, oldText, newText }];
}

export function wholeEdits(diffs: ReportedDiff[], context: Context): ProposedEdit[] {
  const { cwd, call, kind } = context;
  const onDisk = (file: string): string | undefined => textOnDisk(path.resolve(cwd, file));
  if (diffs.length === 0) {
    const [from, to] = call.paths;
    if (kind === 'delete') return call.paths.flatMap(file => wholeEdit(file, [], onDisk(file), context));
    const text = kind === 'move' && from && to ? (onDisk(from) ?? onDisk(to) ?? '') : undefined;
    return text === undefined || !to ? call.edits : [{ path: to, movedFrom: from, oldText: text, newText: text }];
  }
  const files = [...new Set(diffs.map(diff => diff.path))];
  // A move's diff names where the file goes, and only the call's locations say where it is.
  const sources = call.paths.filter(file => !files.includes(file));
  return files.flatMap(file => {
    const own = diffs.filter(diff => diff.path === file);
    const disk = onDisk(file);
    // An agent that does not ask may have moved it already.
    const mayHaveMoved =
      disk === undefined || (!context.isProposal && !fs.existsSync(path.resolve(cwd, sources[0] ?? '')));
    const movedFrom = mayHaveMoved && own[0]?.oldText !== undefined ? sources.shift() : undefined;
    return wholeEdit(file, own, disk ?? (movedFrom && onDisk(movedFrom)), context).map(edit => ({
      ...edit,
      movedFrom,
    }));
  });
}
