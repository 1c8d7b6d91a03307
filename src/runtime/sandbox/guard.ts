// The places at the top of a checkout that make code run or grant more. Those that exist are read-only in the sandbox.
// No mount can forbid a new name without putting a stand-in into the user's project, so a new one is taken away instead.
import fs from 'node:fs';
import path from 'node:path';
import { entriesOf } from '../../system/fs/jsonFile';
import { makePrivateFolder } from '../../system/fs/paths';
import { isGuardedName } from '../permissions/places';

export const guardedIn = (folder: string): string[] =>
  entriesOf(folder).filter(file => isGuardedName(path.basename(file)));

/** A mount lapses when its place is replaced from outside, and then this differs. */
export const guardStamp = (root: string): string[] =>
  guardedIn(root).map(file => {
    const stat = fs.lstatSync(file, { throwIfNoEntry: false });
    return `${file} ${stat?.ino} ${stat?.birthtimeMs}`;
  });

/** Notes a checkout's guarded places, to tell which appear later. */
export class Guard {
  private readonly known: Set<string>;

  /** What is taken away is kept in a new folder within `keepIn`. */
  constructor(
    private readonly root: string,
    private readonly keepIn: string,
  ) {
    this.known = new Set(guardedIn(root));
  }

  /** Gives a sentence for each new place that `isPlanted` blames on confined work. */
  takeAway(isPlanted: (file: string) => boolean): string[] {
    const added = guardedIn(this.root).filter(file => !this.known.has(file));
    return added.filter(isPlanted).map(file => {
      const kept = path.join(fs.mkdtempSync(path.join(makePrivateFolder(this.keepIn), path.sep)), path.basename(file));
      fs.cpSync(file, kept, { recursive: true, verbatimSymlinks: true });
      fs.rmSync(file, { recursive: true, force: true });
      return `${path.basename(file)} would make code run outside the sandbox, so it was moved to ${kept}. Move it back if you want it.`;
    });
  }
}
