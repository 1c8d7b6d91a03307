// A checkout's files as they are now. Nothing here follows a link, so nothing reaches outside the checkout.
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { attempt, errorCode, ifExists } from '../../../system/errors';
import { decodeNames, encodeNames } from '../../../system/fs/fileNames';
import { diskSpelling, foldCase } from '../../../system/fs/letterCase';
import { hasExecutableBit } from '../../../system/process/git';
import { accessOf } from '../capture/access';
import { CLOCK_TICK_MS } from '../capture/difference';
import { groupBy, type Access } from '../model';
import { foldersOf } from '../../git/paths';
import { modeOf, MODES, versionOf } from '../../git/diff';
import { contentIdOf } from '../../git/blobs';

/** Virus scanners and indexers hold files for a moment on Windows. */
const BUSY_RETRIES_MS = [20, 50, 150, 400];

export type Found =
  { kind: 'absent' | 'folder' | 'unrecordable' } | { kind: 'file'; version: string; access?: Access; bytes: Buffer };

export class WorkTree {
  /** Paths of one operation that differ only in case. */
  private twins = new Set<string>();
  private spelling?: (file: string) => string;
  /** Folders that were found to be folders. Our own writes replace none that holds a file. */
  private readonly knownFolders = new Set<string>();

  constructor(
    readonly root: string,
    private readonly maxFileBytes: number,
  ) {}

  absolute(file: string): string {
    return path.join(this.root, file);
  }

  /** Where case is ignored, a name finds its file in any spelling, unless another spelling is among `files` too. */
  tellApart(files: string[]): void {
    const spellings = [...groupBy([...new Set(files)], foldCase).values()];
    this.twins = new Set(spellings.filter(names => names.length > 1).flat());
  }

  /** Forgets what it has seen, after a pause in which others may have written. */
  refresh(): void {
    this.knownFolders.clear();
    this.spelling = undefined;
  }

  /** What takes the path's place: the outermost of its folders that is a file or a link, or its other spelling. */
  blocker(file: string): string | undefined {
    const notAFolder = foldersOf(file).find(folder => !this.isFolder(folder) && this.stat(folder));
    if (notAFolder !== undefined || !this.twins.has(file) || !this.stat(file)) return notAFolder;
    return this.onDisk(file) === file ? undefined : this.onDisk(file);
  }

  /** `expected` supplies the executable bit where the file system has none. */
  look(file: string, expected?: string | null): Found {
    try {
      const stat = this.blocker(file) === undefined ? this.stat(file) : undefined;
      if (!stat) return { kind: 'absent' };
      if (stat.isDirectory()) return { kind: 'folder' };
      const isLink = stat.isSymbolicLink();
      if (!isLink && (!stat.isFile() || stat.size > this.maxFileBytes)) return { kind: 'unrecordable' };
      const bytes = isLink ? fs.readlinkSync(this.pathOf(file), 'buffer') : fs.readFileSync(this.pathOf(file));
      const runs = hasExecutableBit ? stat.mode & 0o100 : expected && modeOf(expected) === MODES.executable;
      const mode = isLink ? MODES.link : runs ? MODES.executable : MODES.file;
      return { kind: 'file', version: versionOf(mode, contentIdOf(bytes)), access: accessOf(stat), bytes };
    } catch {
      return { kind: 'unrecordable' };
    }
  }

  /** Whether everything but folders under `folder` passes the test. */
  holdsOnly(folder: string, test: (file: string) => boolean): boolean {
    return this.filesIn(folder).every(file =>
      this.stat(file)?.isDirectory() ? this.holdsOnly(file, test) : test(file),
    );
  }

  /** Writes what `file` is to become beside it, or as near as there is a folder. Gives the draft's path. */
  writeDraft(file: string, name: string, version: string, bytes: Buffer, access: Access | undefined): string {
    const folders = foldersOf(file);
    const missing = folders.findIndex(folder => !this.isFolder(folder));
    const draft = path.posix.join(folders[(missing < 0 ? folders.length : missing) - 1] ?? '', name);
    if (modeOf(version) === MODES.link) fs.symlinkSync(bytes, this.pathOf(draft));
    else {
      const runs = modeOf(version) === MODES.executable;
      fs.writeFileSync(this.pathOf(draft), bytes, { flag: 'wx', mode: access ? 0o600 : runs ? 0o777 : 0o666 });
      if (access) setAccess(this.pathOf(draft), access, runs);
    }
    return draft;
  }

  /** Gives `file` the draft's content in one step. Folders that it makes get their access from `folders`. */
  async replace(file: string, draft: string, folders: Map<string, Access>): Promise<void> {
    const [target, source, old] = [this.pathOf(file), this.pathOf(draft), this.stat(file)];
    if (old?.isDirectory()) this.removeEmptyTree(file);
    for (const folder of foldersOf(file).filter(name => !this.isFolder(name))) {
      const access = folders.get(folder);
      fs.mkdirSync(this.pathOf(folder), { mode: access ? 0o700 : 0o777 });
      if (access) setAccess(this.pathOf(folder), access, true);
    }
    const fresh = old?.isFile() && old.nlink > 1 ? this.stat(draft) : undefined;
    if (!fresh?.isFile()) return whileBusy(() => fs.renameSync(source, target));
    // A rename would part the file from its other names.
    fs.chmodSync(target, fresh.mode | 0o200);
    fs.writeFileSync(target, fs.readFileSync(source));
    fs.chmodSync(target, fresh.mode);
    fs.unlinkSync(source);
  }

  /** Where case is ignored, a folder that files leave for another spelling of it is renamed, with all that it holds. */
  async respellFolders(leaving: string[], arriving: string[]): Promise<void> {
    const left = new Set(leaving.flatMap(foldersOf).map(foldCase));
    const oldSpellings = new Set(leaving.flatMap(foldersOf));
    for (const folder of new Set(arriving.flatMap(foldersOf))) {
      if (oldSpellings.has(folder) || !left.has(foldCase(folder))) continue;
      const [source, target] = [this.absolute(this.onDisk(folder)), this.absolute(folder)];
      if (source === target || this.blocker(folder) !== undefined || !this.isFolder(folder)) continue;
      await whileBusy(() => fs.renameSync(source, target));
      this.refresh();
      if (this.onDisk(folder) === folder) continue;
      // Linux does nothing where both names lead to one folder.
      fs.renameSync(source, `${target}.dotcraft-hub`);
      fs.renameSync(`${target}.dotcraft-hub`, target);
      this.refresh();
    }
  }

  remove(file: string): Promise<void> {
    return whileBusy(() => fs.unlinkSync(this.pathOf(file)));
  }

  /** Removes the drafts for these files, whose names begin with `prefix`. */
  removeDrafts(files: string[], prefix: string): void {
    this.refresh();
    for (const folder of new Set(['', ...files.flatMap(foldersOf)])) {
      if (folder && (this.blocker(folder) !== undefined || !this.isFolder(folder))) continue;
      for (const file of this.filesIn(folder))
        if (path.posix.basename(file).startsWith(prefix)) fs.unlinkSync(this.pathOf(file));
    }
  }

  /** The folders of these files that were made after `since`, innermost first. */
  foldersMadeSince(files: string[], since: number): string[] {
    const folders = [...new Set(files.flatMap(foldersOf))].sort().reverse();
    return folders.filter(folder => (this.stat(folder)?.birthtimeMs ?? 0) >= since - CLOCK_TICK_MS);
  }

  accessOfFolders(folders: string[]): [string, Access][] {
    return folders.flatMap(folder => {
      const stat = this.stat(folder);
      const access = stat?.isDirectory() && accessOf(stat);
      return access ? [[folder, access]] : [];
    });
  }

  removeIfEmpty(folder: string): void {
    try {
      if (this.blocker(folder) === undefined) fs.rmdirSync(this.pathOf(folder));
      this.knownFolders.delete(folder);
    } catch {
      // It holds something, or is gone.
    }
  }

  exists(file: string): boolean {
    return !!this.stat(file);
  }

  private onDisk(file: string): string {
    return (this.spelling ??= diskSpelling(this.root))(file);
  }

  private isFolder(folder: string): boolean {
    if (!this.knownFolders.has(folder) && this.stat(folder)?.isDirectory()) this.knownFolders.add(folder);
    return this.knownFolders.has(folder);
  }

  private filesIn(folder: string): string[] {
    return fs.readdirSync(this.pathOf(folder), 'buffer').map(name => path.posix.join(folder, decodeNames(name)));
  }

  /** Fails at the first file. */
  private removeEmptyTree(folder: string): void {
    for (const file of this.filesIn(folder)) if (this.stat(file)?.isDirectory()) this.removeEmptyTree(file);
    fs.rmdirSync(this.pathOf(folder));
    this.knownFolders.delete(folder);
  }

  private pathOf(file: string): string | Buffer {
    return encodeNames(this.absolute(file));
  }

  private stat(file: string): fs.Stats | undefined {
    return ifExists(() => fs.lstatSync(this.pathOf(file), { throwIfNoEntry: false }));
  }
}

/** The version's executable bit wins over an access that disagrees with it. */
function setAccess(file: string | Buffer, access: Access, runs: boolean): void {
  const [permissions = '', uid, gid] = access.split(':');
  // Only root may give a file away.
  if (uid && gid) attempt(() => fs.chownSync(file, Number(uid), Number(gid)));
  const mode = parseInt(permissions, 8);
  const agrees = !!(mode & 0o100) === runs;
  fs.chmodSync(file, agrees ? mode : runs ? mode | ((mode & 0o444) >> 2) | 0o100 : mode & ~0o111);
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
