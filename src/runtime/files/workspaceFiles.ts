import { createHash } from 'node:crypto';
import { SerialQueue } from '../../system/async';
import { resolveInside } from '../../system/paths';
import type { ProposedEdit } from '../agent';
import { withLf } from '../fileChanges';
import { BOM, matchLineEndings, readDiskText, writeDiskText } from './diskText';
import { FileRefusal, type Editor, type OpenDocument } from './editor';

interface Current {
  /** Undefined when the file does not exist. */
  text?: string;
  bom: boolean;
  /** The buffers that hold this text. A write goes to them, or to the disk when there are none. */
  buffers: OpenDocument[];
}

const withoutBom = (text: string): string => (text.startsWith(BOM) ? text.slice(1) : text);
const fingerprint = (text = ''): string =>
  createHash('sha256')
    .update(withLf(withoutBom(text)))
    .digest('base64');

function diskFingerprint(file: string): string {
  const disk = readDiskText(file);
  return fingerprint(disk.kind === 'text' ? disk.text : undefined);
}

/** The workspace's files as the user sees them: unsaved text where there is some, else the disk. */
export class WorkspaceFiles {
  readonly editors = new Set<Editor>();
  /** Two threads must not both pass the check for changes and then both write. */
  readonly writes = new SerialQueue();

  constructor(private readonly root: string) {}

  resolve(path: string): string {
    const file = resolveInside(this.root, path);
    if (!file) throw new FileRefusal(`${path} is outside the workspace folder.`);
    return file;
  }

  async current(file: string): Promise<Current> {
    const documents = (await Promise.all([...this.editors].map(editor => editor.document(file)))).filter(
      document => document !== undefined,
    );
    const unsaved = documents.filter(document => document.dirty);
    if (new Set(unsaved.map(document => document.text)).size > 1) {
      throw new FileRefusal(
        `Two editor windows hold different unsaved text for ${file}. Ask the user to save or revert one of them.`,
      );
    }
    if (unsaved[0]) return { text: unsaved[0].text, bom: false, buffers: unsaved };
    const disk = readDiskText(file);
    if (disk.kind === 'missing') return { bom: false, buffers: [] };
    // A saved buffer can lag behind the disk, in which case the editor is about to reload it.
    if (disk.kind === 'text')
      return {
        ...disk,
        buffers: documents.filter(document => withLf(document.text) === withLf(disk.text)).slice(0, 1),
      };
    if (documents[0]) return { text: documents[0].text, bom: false, buffers: [documents[0]] };
    throw new FileRefusal(`${file} is not valid UTF-8, so it is left alone. Ask the user to open it in the editor.`);
  }
}

/** One agent session's access to the files. It remembers what the agent has seen, so that a write overwrites nothing else. */
export class FileSession {
  private readonly seen = new Map<string, string>();
  private readonly proposals = new Map<string, { base: string; result: string }>();
  private readonly seenOnDisk = new Map<string, string>();
  private readonly rewriting = new Set<string>();

  constructor(private readonly files: WorkspaceFiles) {}

  async read(path: string, line?: number, limit?: number): Promise<string> {
    const file = this.files.resolve(path);
    const { text } = await this.files.current(file);
    this.seen.set(file, fingerprint(text));
    if (text === undefined) throw new FileRefusal(`${path} does not exist.`, true);
    if (line === undefined && limit === undefined) return text;
    const first = Math.max(0, (line ?? 1) - 1);
    return text
      .split(/(?<=\n)/)
      .slice(first, limit === undefined ? undefined : first + limit)
      .join('');
  }

  /** Some agents read again just before they write, but write what they had prepared from the older text. */
  notePlanned(edit: ProposedEdit): void {
    this.note(edit.path, file =>
      this.proposals.set(file, { base: fingerprint(edit.oldText), result: fingerprint(edit.newText) }),
    );
  }

  /** The agent has shown its model the file without asking us. */
  noteDiskRead(path: string): void {
    this.note(path, file => this.seenOnDisk.set(file, diskFingerprint(file)));
  }

  /** A call is replacing the whole file, with text from a model that knows only what was on the disk. */
  noteRewrite(path: string, underWay: boolean): void {
    this.note(path, file => this.rewriting[underWay ? 'add' : 'delete'](file));
  }

  private note(path: string, record: (file: string) => void): void {
    try {
      record(this.files.resolve(path));
    } catch {
      // A write to a path that cannot be resolved or read is refused anyway.
    }
  }

  write(path: string, content: string): Promise<void> {
    return this.files.writes.run(() =>
      this.writeNow(this.files.resolve(path), withoutBom(content), content.startsWith(BOM)),
    );
  }

  private async writeNow(file: string, content: string, wantsBom: boolean): Promise<void> {
    const { text, bom, buffers } = await this.files.current(file);
    const [now, seen, planned] = [fingerprint(text), this.seen.get(file), this.proposals.get(file)];
    const changed = new FileRefusal(
      `${file} has changed since you read it, so nothing was written. Read it again and redo your edit on the new text.`,
    );
    this.proposals.delete(file);
    if (seen === undefined ? buffers[0]?.dirty : seen !== now) throw changed;
    if (planned?.result === fingerprint(content) && planned.base !== now && planned.result !== now) throw changed;
    if (this.rewriting.has(file) && buffers[0]?.dirty && diskFingerprint(file) !== now) {
      throw new FileRefusal(
        `${file} has unsaved changes that you have not seen, so nothing was written. Replace only the part that must change, or ask the user to save it.`,
      );
    }
    if (this.rewriting.has(file) && (this.seenOnDisk.get(file) ?? now) !== now) throw changed;
    const next = matchLineEndings(content, text ?? '');
    if (buffers.length === 0) writeDiskText(file, next, text === undefined ? wantsBom : bom);
    const results = await Promise.all(buffers.map(buffer => buffer.replace(next)));
    // The window has closed, and its unsaved text with it: decide again from what is left.
    if (results.length > 0 && results.every(result => result === 'editorGone'))
      return this.writeNow(file, content, wantsBom);
    if (results.includes('stale')) throw changed;
    const written = fingerprint(next);
    this.seen.set(file, written);
    // An edit on top of the user's unsaved text saves lines that the model still has not seen.
    if (this.seenOnDisk.get(file) === now || this.rewriting.has(file)) this.seenOnDisk.set(file, written);
    if (results.length > 0 && !results.includes('saved')) {
      throw new FileRefusal(
        `The edit is in the editor's buffer, but ${file} could not be saved. Ask the user to save it.`,
      );
    }
  }
}
