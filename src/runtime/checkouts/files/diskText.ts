import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import path from 'node:path';
import { errorCode, ifExists } from '../../../system/errors';
import { FileRefusal } from './editor';

const MAX_FILE_BYTES = 16 * 1024 * 1024;
export const BOM = '\uFEFF';

export type DiskText = { kind: 'missing' } | { kind: 'notUtf8' } | { kind: 'text'; text: string; bom: boolean };

export function readDiskText(file: string): DiskText {
  const stat = ifExists(() => fs.statSync(file));
  if (!stat) return { kind: 'missing' };
  if (!stat.isFile()) throw new FileRefusal(`${file} is not a regular file.`);
  if (stat.size > MAX_FILE_BYTES) throw new FileRefusal(`${file} is larger than the limit of 16 MiB.`);
  const bytes = fs.readFileSync(file);
  if (!isUtf8(bytes)) return { kind: 'notUtf8' };
  const text = bytes.toString();
  return text.startsWith(BOM) ? { kind: 'text', text: text.slice(1), bom: true } : { kind: 'text', text, bom: false };
}

/** Adds what is new at the end first, because that is what a full disk refuses, and overwrites the old bytes last. */
function overwrite(fd: number, bytes: Buffer, old: Buffer): void {
  let overwritten = 0;
  try {
    for (let at = old.length; at < bytes.length;) at += fs.writeSync(fd, bytes, at, bytes.length - at, at);
    for (const end = Math.min(old.length, bytes.length); overwritten < end;)
      overwritten += fs.writeSync(fd, bytes, overwritten, end - overwritten, overwritten);
    fs.ftruncateSync(fd, bytes.length);
  } catch (error) {
    fs.ftruncateSync(fd, old.length);
    fs.writeSync(fd, old, 0, overwritten, 0);
    throw error;
  }
}

/** Writes in place, which keeps the file's mode, owner and hard links. A write that fails leaves the file as it was. */
export function writeDiskText(file: string, text: string, bom: boolean): void {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  const old = ifExists(() => fs.readFileSync(file));
  const fd = fs.openSync(file, old ? 'r+' : 'wx');
  try {
    overwrite(fd, Buffer.from(bom ? BOM + text : text), old ?? Buffer.alloc(0));
  } catch (error) {
    if (!old) fs.rmSync(file);
    throw new FileRefusal(`${file} could not be written (${errorCode(error)}), and is as it was.`);
  } finally {
    fs.closeSync(fd);
  }
}

/** Gives `text` the line endings of `model`, where that has only one kind. */
export function matchLineEndings(text: string, model: string): string {
  const [hasCrlf, hasLf] = [model.includes('\r\n'), /(?<!\r)\n/.test(model)];
  return hasCrlf === hasLf ? text : text.replace(/\r?\n/g, hasCrlf ? '\r\n' : '\n');
}
