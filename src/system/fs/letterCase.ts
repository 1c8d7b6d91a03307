// Disks that take `a` and `A` for one name. There, only a folder's listing tells how a name is really spelled.
import fs from 'node:fs';
import path from 'node:path';
import { attempt } from '../errors';

/** Equal for names that such a disk takes for the same. */
export const foldCase = (name: string): string => name.normalize().toLowerCase();

/** It is found out from what the folder holds already. */
export function ignoresCase(folder: string): boolean {
  const names = attempt(() => fs.readdirSync(folder)) ?? [];
  const name = names.find(entry => /^[\x20-\x7e]+$/.test(entry) && /[a-z]/i.test(entry));
  if (name === undefined) return process.platform !== 'linux';
  const twin = name === name.toUpperCase() ? name.toLowerCase() : name.toUpperCase();
  return !names.includes(twin) && !!fs.lstatSync(path.join(folder, twin), { throwIfNoEntry: false });
}

/** Gives the function that spells a relative path as the disk does. It lists each folder once. */
export function diskSpelling(root: string): (file: string) => string {
  if (!ignoresCase(root)) return file => file;
  const listings = new Map<string, string[]>();
  const spell = (folder: string, name: string): string => {
    // macOS may list an accent apart from its letter, where git joins them.
    const names =
      listings.get(folder) ?? attempt(() => fs.readdirSync(path.join(root, folder)))?.map(entry => entry.normalize());
    listings.set(folder, names ?? []);
    const other = names?.includes(name.normalize()) ? name : names?.find(entry => foldCase(entry) === foldCase(name));
    return path.posix.join(folder, other ?? name);
  };
  return file => file.split('/').reduce(spell, '');
}
