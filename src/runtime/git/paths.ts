// Git's paths are bytes, and need not be UTF-8. They are held here with one character for each byte.
import fs from 'node:fs';
import path from 'node:path';
import { ifExists } from '../../system/errors';

export const readFields = (output: Buffer): string[] => output.toString('latin1').split('\0').slice(0, -1);

export const writeFields = (fields: string[]): Buffer =>
  Buffer.from(fields.map(field => `${field}\0`).join(''), 'latin1');

export const decodePath = (file: string): string => Buffer.from(file, 'latin1').toString();

export const encodePath = (file: string): string => Buffer.from(file).toString('latin1');

export const diskPath = (root: string, file: string): Buffer => Buffer.from(`${encodePath(root)}/${file}`, 'latin1');

/** What is at `file`, unless the way there leads through a link. */
export function statWithin(root: string, file: string): fs.Stats | undefined {
  const folder = path.posix.dirname(file);
  if (folder !== '.' && !statWithin(root, folder)?.isDirectory()) return undefined;
  return ifExists(() => fs.lstatSync(diskPath(root, file)));
}

export const isFileOrLink = (stat: fs.Stats | undefined): boolean => !!stat && (stat.isFile() || stat.isSymbolicLink());

const MAX_NAMED = 10;

/** For a message. */
export function nameFiles(files: string[]): string {
  const more = files.length > MAX_NAMED ? ` and ${files.length - MAX_NAMED} more` : '';
  return files.slice(0, MAX_NAMED).map(decodePath).join(', ') + more;
}
