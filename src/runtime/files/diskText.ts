import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import path from 'node:path';
import { ifExists } from '../../system/errors';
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

/** Writes in place, which keeps the file's mode, owner and hard links. */
export function writeDiskText(file: string, text: string, bom: boolean): void {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, bom ? BOM + text : text);
}

/** Gives `text` the line endings of `model`, where that has only one kind. */
export function matchLineEndings(text: string, model: string): string {
  const [hasCrlf, hasLf] = [model.includes('\r\n'), /(?<!\r)\n/.test(model)];
  return hasCrlf === hasLf ? text : text.replace(/\r?\n/g, hasCrlf ? '\r\n' : '\n');
}
