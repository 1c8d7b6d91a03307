import { createHash } from 'node:crypto';
import { canonicalPath } from '../../../system/fs/paths';
import type { ProposedEdit } from '../../model';
import type { Sandbox } from '../../sandbox/model';
import { BOM, matchLineEndings, readDiskText, writeDiskText } from './diskText';
import { withLf } from '../../text';
import { FileRefusal } from './editor';
import type { CurrentText, WorkspaceFiles } from './workspaceFiles';

const withoutBom = (text: string): string => (text.startsWith(BOM) ? text.slice(1) : text);
const fingerprint = (text = ''): string =>
  createHash('sha256')
    .update(withLf(withoutBom(text)))
    .digest('base64');

function diskFingerprint(file: string): string {
  const disk = readDiskText(file);
  return fingerprint(disk.kind === 'text' ? disk.text : undefined);
}

const changedSinceRead = (file: string): FileRefusal =>
  new FileRefusal(
    `${file} has changed since you read it, so nothing was written. Read it again and redo your edit on the new text.`,
  );

/** What an agent knows of one file, as fingerprints. */
interface Knowledge {
  /** The text that it last read or wrote through us. */
  seen?: string;
  /** The text that it showed its model straight from the disk. */
  seenOnDisk?: string;
  /** The edit that it asked leave for. */
  planned?: { base: string; result: string };
  /** A call is replacing the whole file, with text from a model that knows only what was on the disk. */
  rewriting?: boolean;
}

/** One agent session's access to the files. It remembers what the agent has seen, so that a write overwrites nothing else. */
export class FileSession {
  private readonly knowledge = new Map<string, Knowledge>();
  /** Files outside the folder that the user has approved. */
  private readonly permitted = new Map<string, 'read' | 'write'>();

  /** For an agent in a `sandbox`, nothing is done that it could not do by itself. */
  constructor(
    private readonly files: WorkspaceFiles,
    private readonly sandbox?: Pick<Sandbox, 'mayWrite' | 'explain'>,
  ) {}

  async read(path: string, line?: number, limit?: number): Promise<string> {
    const file = this.resolve(path, 'read');
    const { text } = await this.files.current(file);
    this.about(file).seen = fingerprint(text);
    if (text === undefined) throw new FileRefusal(`${path} does not exist.`, 'missing');
    if (line === undefined && limit === undefined) return text;
    const first = Math.max(0, (line ?? 1) - 1);
    return text
      .split(/(?<=\n)/)
      .slice(first, limit === undefined ? undefined : first + limit)
      .join('');
  }

  /** Nothing is written once `stopped` has aborted, however long the write has waited. */
  async write(path: string, content: string, stopped?: AbortSignal): Promise<void> {
    const file = this.resolve(path, 'write');
    return this.files.exclusively(file, () => this.writeNow(file, content, stopped));
  }

  /** Whether this is the text that the agent last read through us. */
  hasRead({ path, oldText }: ProposedEdit): boolean {
    return this.knowledge.get(canonicalPath(this.files.absolute(path)))?.seen === fingerprint(oldText);
  }

  permit(path: string, access: 'read' | 'write'): void {
    const file = canonicalPath(this.files.absolute(path));
    if (this.permitted.get(file) !== 'write') this.permitted.set(file, access);
  }

  forgetPermits(): void {
    this.permitted.clear();
  }

  /** Some agents read again just before they write, but write what they had prepared from the older text. */
  notePlanned({ path, oldText, newText }: ProposedEdit): void {
    this.note(path, () => ({ planned: { base: fingerprint(oldText), result: fingerprint(newText) } }));
  }

  noteDiskRead(path: string): void {
    this.note(path, file => ({ seenOnDisk: diskFingerprint(file) }));
  }

  noteRewrite(path: string, rewriting: boolean): void {
    this.note(path, () => ({ rewriting }));
  }

  private resolve(path: string, access: 'read' | 'write'): string {
    const file = canonicalPath(this.files.absolute(path));
    if (access === 'write' && this.sandbox && !(this.sandbox.mayWrite(file) && this.files.isOrdinary(path))) {
      this.sandbox.explain('', [file]);
      throw new FileRefusal(`The sandbox does not let ${path} be written this way.`, 'outside');
    }
    const permitted = this.sandbox ? undefined : this.permitted.get(file);
    if (permitted === 'write' || permitted === access) return file;
    return access === 'read' ? this.files.resolveReadable(path) : this.files.resolve(path);
  }

  private about(file: string): Knowledge {
    const known = this.knowledge.get(file) ?? {};
    this.knowledge.set(file, known);
    return known;
  }

  private note(path: string, learn: (file: string) => Knowledge): void {
    try {
      const file = this.files.resolve(path);
      Object.assign(this.about(file), learn(file));
    } catch {
      // A write to a path that cannot be resolved or read is refused anyway.
    }
  }

  private requireNothingLost(file: string, { text, buffers }: CurrentText, content: string): void {
    const known = this.about(file);
    const { seen, seenOnDisk, planned, rewriting } = known;
    const [now, isUnsaved] = [fingerprint(text), !!buffers[0]?.dirty];
    known.planned = undefined;
    const hasChanged = seen === undefined ? isUnsaved : seen !== now;
    const isFromOlderText = planned?.result === fingerprint(content) && planned.base !== now && planned.result !== now;
    if (hasChanged || isFromOlderText) throw changedSinceRead(file);
    if (!rewriting) return;
    if (isUnsaved && diskFingerprint(file) !== now) {
      throw new FileRefusal(
        `${file} has unsaved changes that you have not seen, so nothing was written. Replace only the part that must change, or ask the user to save it.`,
      );
    }
    if ((seenOnDisk ?? now) !== now) throw changedSinceRead(file);
  }

  private async writeNow(file: string, content: string, stopped?: AbortSignal): Promise<void> {
    const current = await this.files.current(file);
    if (stopped?.aborted) throw new FileRefusal('The turn was stopped, so nothing was written.');
    this.requireNothingLost(file, current, content);
    const { text, bom, buffers } = current;
    const next = matchLineEndings(withoutBom(content), text ?? '');
    if (buffers.length === 0) writeDiskText(file, next, text === undefined ? content.startsWith(BOM) : bom);
    const results = await Promise.all(buffers.map(buffer => buffer.replace(next)));
    // The window has closed, and its unsaved text with it: decide again from what is left.
    if (results.length > 0 && results.every(result => result === 'editorGone'))
      return this.writeNow(file, content, stopped);
    if (results.includes('stale')) throw changedSinceRead(file);
    const known = this.about(file);
    known.seen = fingerprint(next);
    // An edit on top of the user's unsaved text saves lines that the model still has not seen.
    if (known.seenOnDisk === fingerprint(text) || known.rewriting) known.seenOnDisk = known.seen;
    if (results.length > 0 && !results.includes('saved')) {
      throw new FileRefusal(
        `The edit is in the editor's buffer, but ${file} could not be saved. Ask the user to save it.`,
      );
    }
  }
}
