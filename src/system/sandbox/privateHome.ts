import fs from 'node:fs';
import path from 'node:path';
import { attempt } from '../errors';
import { makePrivateFolder } from '../fs/paths';

/** A home for confined programs. They can put anything there, so no link in it is ever followed. */
export class PrivateHome {
  readonly path: string;

  constructor(folder: string) {
    this.path = fs.realpathSync(makePrivateFolder(folder));
  }

  /** Makes a real folder of each part of the name. */
  folder(name: string): string {
    let folder = this.path;
    for (const part of name.split(path.sep)) {
      folder = path.join(folder, part);
      if (fs.lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) continue;
      fs.rmSync(folder, { force: true });
      fs.mkdirSync(folder, { recursive: true });
    }
    return folder;
  }

  /** Undefined unless it is a regular file. */
  read(name: string): { text: string; modifiedAt: number } | undefined {
    const file = this.place(name);
    const stat = fs.lstatSync(file, { throwIfNoEntry: false });
    return stat?.isFile() ? { text: fs.readFileSync(file, 'utf8'), modifiedAt: stat.mtimeMs } : undefined;
  }

  /** Without `text`, it is removed. */
  write(name: string, text: string | undefined): void {
    if (text !== undefined && this.read(name)?.text === text) return;
    const file = this.cleared(name);
    if (text !== undefined) fs.writeFileSync(file, text, { flag: 'wx', mode: 0o600 });
  }

  link(name: string, target: string): void {
    if (attempt(() => fs.readlinkSync(this.place(name))) !== target) fs.symlinkSync(target, this.cleared(name));
  }

  private place(name: string): string {
    return path.join(this.folder(path.dirname(name)), path.basename(name));
  }

  private cleared(name: string): string {
    const file = this.place(name);
    fs.rmSync(file, { recursive: true, force: true });
    return file;
  }
}
