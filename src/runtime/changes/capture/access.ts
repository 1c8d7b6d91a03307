// Permissions and owners, which a git tree cannot hold.
import type fs from 'node:fs';
import { hasExecutableBit } from '../../../system/process/git';
import type { Access, Snapshot } from '../model';
import { modeOf, MODES, type Version } from '../../git/diff';

type Kind = keyof Snapshot['usualAccess'];

/** Git compares change times in whole seconds, so it misses a `chmod` that follows a write this closely. */
const RECENT_MS = 1100;

/** Undefined for a link, and where the system has no such thing. */
export const accessOf = (stat: fs.Stats): Access | undefined =>
  hasExecutableBit && !stat.isSymbolicLink()
    ? `${(stat.mode & 0o7777).toString(8)}:${stat.uid}:${stat.gid}`
    : undefined;

const kindOf = (stat: fs.Stats): Kind => (stat.isDirectory() ? 'folder' : stat.mode & 0o100 ? 'executable' : 'file');

/** Gives the function that tells a path's access in a snapshot. A folder's path ends in `/`. */
export function accessIn({
  usualAccess,
  unusualAccess,
}: Snapshot): (path: string, version?: Version) => Access | undefined {
  const unusual = new Map(unusualAccess);
  return (path, version) => {
    if (version === null || (version && modeOf(version) === MODES.link)) return undefined;
    return (
      unusual.get(path) ?? usualAccess[!version ? 'folder' : modeOf(version) === MODES.file ? 'file' : 'executable']
    );
  };
}

/** The access of a checkout's recorded files and their folders, as exceptions from what is usual there. */
export class AccessTable {
  readonly usual: Snapshot['usualAccess'] = {};
  readonly unusual = new Map<string, Access>();
  /** Files that must be looked at again, although git may report nothing. */
  readonly recent = new Set<string>();

  /** Takes what is usual from some of the files. */
  learn(sample: fs.Stats[]): void {
    const counts = new Map<string, number>();
    const best: Partial<Record<Kind, number>> = {};
    for (const stat of sample) {
      const [kind, access] = [kindOf(stat), accessOf(stat)];
      const count = (counts.get(`${kind} ${access}`) ?? 0) + 1;
      counts.set(`${kind} ${access}`, count);
      if (access && count > (best[kind] ?? 0)) [best[kind], this.usual[kind]] = [count, access];
    }
  }

  note(path: string, stat: fs.Stats | undefined, now: number): void {
    const access = stat && accessOf(stat);
    if (access && access !== (this.usual[kindOf(stat)] ??= access)) this.unusual.set(path, access);
    else this.unusual.delete(path);
    if (access && stat.isFile() && now - stat.ctimeMs < RECENT_MS) this.recent.add(path);
    else this.recent.delete(path);
  }
}
