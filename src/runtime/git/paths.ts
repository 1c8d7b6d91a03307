// Paths within a working tree, with `/`. A name that is not UTF-8 is held as `fileNames.ts` describes.
import fs from 'node:fs';
import path from 'node:path';
import { ifExists } from '../../system/errors';
import { encodeNames } from '../../system/fs/fileNames';

export const diskPath = (root: string, file: string): string | Buffer => encodeNames(`${root}/${file}`);

/** The path's folders, outermost first. */
export function foldersOf(path: string): string[] {
  const folders: string[] = [];
  for (let end = path.indexOf('/'); end >= 0; end = path.indexOf('/', end + 1)) folders.push(path.slice(0, end));
  return folders;
}

/** What is at `file`, unless the way there leads through a link. */
export function statWithin(root: string, file: string): fs.Stats | undefined {
  const folder = path.posix.dirname(file);
  if (folder !== '.' && !statWithin(root, folder)?.isDirectory()) return undefined;
  return ifExists(() => fs.lstatSync(diskPath(root, file)));
}

export const isFileOrLink = (stat: fs.Stats | undefined): boolean => !!stat && (stat.isFile() || stat.isSymbolicLink());

/** Gives the function that tells the files with a folder that passes `test`. Each folder is tested once. */
export function inFolderThat(test: (folder: string) => boolean): (file: string) => boolean {
  const known = new Map<string, boolean>();
  return file =>
    foldersOf(file).some(folder => {
      if (!known.has(folder)) known.set(folder, test(folder));
      return known.get(folder);
    });
}
