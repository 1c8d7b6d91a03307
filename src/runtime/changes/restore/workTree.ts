// A checkout's files as they are now. Nothing here follows a link, so nothing reaches outside the checkout.
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode, ifExists } from '../../../system/errors';
import { hasExecutableBit } from '../../../system/process/git';
import { foldersOf, modeOf, MODES, versionOf } from '../model';
import { contentIdOf } from '../store/objectStore';
import { isOwnerOnly } from '../capture/survey';

/** Virus scanners and indexers hold files for a moment on Windows. */
const BUSY_RETRIES_MS = [20, 50, 150, 400];
/** File systems stamp with a clock that lags by up to this much. */
const CLOCK_TICK_MS = 16;

export type Found =
  { kind: 'absent' | 'folder' | 'unrecordable' } | { kind: 'file'; version: string; bytes: Buffer; ownerOnly: boolean };

export class WorkTree {
  constructor(
    readonly root: string,
    private readonly maxFileBytes: number,
  ) {}

  absolute(file: string): string {
    return path.join(this.root, file);
  }

  /** The outermost of the path's folders that is a file or a link instead. */
  blocker(file: string): string | undefined {
    return foldersOf(file).find(folder => this.stat(folder)?.isDirectory() === false);
  }

  /** `expected` supplies the executable bit where the file system has none. */
  look(file: string, expected?: string | null): Found {
    try {
      const stat = this.blocker(file) === undefined ? this.stat(file) : undefined;
      if (!stat) return { kind: 'absent' };
      if (stat.isDirectory()) return { kind: 'folder' };
      const isLink = stat.isSymbolicLink();
      if (!isLink && (!stat.isFile() || stat.size > this.maxFileBytes)) return { kind: 'unrecordable' };
      const bytes = isLink ? fs.readlinkSync(this.absolute(file), 'buffer') : fs.readFileSync(this.absolute(file));
      const runs = hasExecutableBit ? stat.mode & 0o100 : expected && modeOf(expected) === MODES.executable;
      const mode = isLink ? MODES.link : runs ? MODES.executable : MODES.file;
      return { kind: 'file', version: versionOf(mode, contentIdOf(bytes)), bytes, ownerOnly: isOwnerOnly(stat) };
    } catch {
      return { kind: 'unrecordable' };
    }
  }

  /** Whether everything but folders under `folder` passes the test. */
  holdsOnly(folder: string, test: (file: string) => boolean): boolean {
    return fs.readdirSync(this.absolute(folder), { withFileTypes: true }).every(entry => {
      const file = `${folder}/${entry.name}`;
      return entry.isDirectory() ? this.holdsOnly(file, test) : test(file);
    });
  }

  /** Replaces the file in one step, through a draft beside it. */
  async write(file: string, version: string, bytes: Buffer, draftName: string, ownerOnly: boolean): Promise<void> {
    const target = this.absolute(file);
    const draft = path.join(path.dirname(target), draftName);
    const old = this.stat(file);
    if (old?.isDirectory()) removeEmptyTree(target);
    fs.mkdirSync(path.dirname(target), { recursive: true });
    try {
      if (modeOf(version) === MODES.link) fs.symlinkSync(bytes, draft);
      else {
        const runs = modeOf(version) === MODES.executable;
        const mode = (runs ? 0o777 : 0o666) & (ownerOnly ? 0o700 : 0o777);
        fs.writeFileSync(draft, bytes, { flag: 'wx', mode });
        if (old?.isFile()) keepAccess(draft, old, runs, ownerOnly);
      }
      await whileBusy(() => fs.renameSync(draft, target));
    } finally {
      this.removeDraft(file, draftName);
    }
  }

  remove(file: string): Promise<void> {
    return whileBusy(() => fs.unlinkSync(this.absolute(file)));
  }

  removeDraft(file: string, draftName: string): void {
    if (this.blocker(file) === undefined)
      ifExists(() => fs.unlinkSync(path.join(path.dirname(this.absolute(file)), draftName)));
  }

  /** The folders of these files that were made after `since`, innermost first. */
  foldersMadeSince(files: string[], since: number): string[] {
    const folders = [...new Set(files.flatMap(foldersOf))].sort().reverse();
    return folders.filter(folder => (this.stat(folder)?.birthtimeMs ?? 0) >= since - CLOCK_TICK_MS);
  }

  removeIfEmpty(folder: string): void {
    try {
      if (this.blocker(folder) === undefined) fs.rmdirSync(this.absolute(folder));
    } catch {
      // It holds something, or is gone.
    }
  }

  private stat(file: string): fs.Stats | undefined {
    return ifExists(() => fs.lstatSync(this.absolute(file)));
  }
}

function keepAccess(draft: string, old: fs.Stats, runs: boolean, ownerOnly: boolean): void {
  const { uid, gid } = fs.statSync(draft);
  try {
    if (uid !== old.uid || gid !== old.gid) fs.chownSync(draft, old.uid, old.gid);
  } catch {
    // Only root may give a file away.
  }
  const plain = old.mode & 0o666;
  const mode = !runs ? plain : old.mode & 0o100 ? old.mode & 0o777 : plain | ((plain & 0o444) >> 2) | 0o100;
  fs.chmodSync(draft, ownerOnly ? mode & 0o700 : mode);
}

/** Fails at the first file. */
function removeEmptyTree(folder: string): void {
  for (const entry of fs.readdirSync(folder, { withFileTypes: true }))
    if (entry.isDirectory()) removeEmptyTree(path.join(folder, entry.name));
  fs.rmdirSync(folder);
}

async function whileBusy(operation: () => void): Promise<void> {
  for (const waitMs of BUSY_RETRIES_MS) {
    try {
      return operation();
    } catch (error) {
      if (!['EBUSY', 'EPERM', 'EACCES'].includes(errorCode(error) ?? '')) throw error;
      await sleep(waitMs);
    }
  }
  operation();
}
