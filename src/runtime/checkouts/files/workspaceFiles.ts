import { resolve as resolvePath } from 'node:path';
import pLimit, { type LimitFunction } from 'p-limit';
import { canonicalPath, resolveInside } from '../../../system/fs/paths';
import { readDiskText } from './diskText';
import { isOrdinaryPlace } from '../../permissions/places';
import { withLf } from '../../text';
import { FileRefusal, type Editor, type OpenDocument } from './editor';

export interface CurrentText {
  /** Undefined when the file does not exist. */
  text?: string;
  bom: boolean;
  /** The buffers that hold this text. A write goes to them, or to the disk when there are none. */
  buffers: OpenDocument[];
}

/** A checkout's files as the user sees them: unsaved text where there is some, else the disk. */
export class WorkspaceFiles {
  private readonly writes = new Map<string, LimitFunction>();

  constructor(
    private readonly root: string,
    readonly editors = new Set<Editor>(),
    /** Where worktrees lie, whose documents an editor mirrors along with the folder's. */
    private readonly worktrees?: string,
    /** Where the logs of failed checks lie, which an agent is told to read. */
    private readonly checkLogs?: string,
  ) {}

  /** What the user sees in a file that they attach, wherever it lies. Undefined if that is no text, or cannot be had. */
  async attachedText(path: string): Promise<string | undefined> {
    return (await this.current(canonicalPath(path)).catch(() => undefined))?.text;
  }

  absolute(path: string): string {
    return resolvePath(this.root, path);
  }

  /** Two threads must not both pass the check for changes and then both write. Other files do not wait. */
  async exclusively(file: string, write: () => Promise<void>): Promise<void> {
    const queue = this.writes.get(file) ?? pLimit(1);
    this.writes.set(file, queue);
    try {
      await queue(write);
    } finally {
      if (queue.activeCount === 0) this.writes.delete(file);
    }
  }

  resolve(path: string): string {
    const file = resolveInside(this.root, path);
    if (!file) throw new FileRefusal(`${path} is outside the workspace folder.`, 'outside');
    return file;
  }

  isOrdinary(path: string): boolean {
    return isOrdinaryPlace(this.root, path);
  }

  resolveReadable(path: string): string {
    return (this.checkLogs && resolveInside(this.checkLogs, this.absolute(path))) || this.resolve(path);
  }

  resolveMirrored(path: string): string {
    return (this.worktrees && resolveInside(this.worktrees, path)) || this.resolve(path);
  }

  async current(file: string): Promise<CurrentText> {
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
