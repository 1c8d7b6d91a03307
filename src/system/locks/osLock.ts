import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { errorCode } from '../errors';

// DotCraft treats a lock file without an OS lock as stale. Node has no call for one, so each OS needs its own way.
const O_SHLOCK = 0x10;
const O_EXLOCK = 0x20;
const UV_FS_O_EXLOCK = 0x10000000;

export type LockMode = 'shared' | 'exclusive';

export function lockingOpenFlags(mode: LockMode, platform: NodeJS.Platform): number {
  if (platform === 'darwin') return (mode === 'shared' ? O_SHLOCK : O_EXLOCK) | fs.constants.O_NONBLOCK;
  // On Windows any open handle is a shared lock.
  return platform === 'win32' && mode === 'exclusive' ? UV_FS_O_EXLOCK : 0;
}

/** The lock belongs to the open file, so it outlives the command. Where `flock` cannot lock, nobody is in the way. */
function flockIsRefused(fd: number, mode: LockMode): boolean {
  const { status } = spawnSync('flock', [mode === 'shared' ? '-sn' : '-xn', '3'], {
    stdio: ['ignore', 'ignore', 'ignore', fd],
    env: { PATH: `/usr/bin:/bin:${process.env.PATH ?? ''}` },
  });
  return status === 1;
}

/** Locked, or private to another user, such as root in a container that shares the folder. */
export const isInAnothersHands = (error: unknown): boolean =>
  ['EAGAIN', 'EBUSY', 'EACCES', 'EPERM'].includes(errorCode(error) ?? '');

const isWritable = (file: string): boolean => (fs.statSync(file).mode & 0o200) !== 0;

/** Opens the file with an OS lock that lasts until the descriptor is closed. Undefined when a holder is in the way. */
export function openLocked(file: string, mode: LockMode): number | undefined {
  let fd: number;
  try {
    // NFS grants an exclusive lock only on a file that is open for writing.
    const access = mode === 'exclusive' && isWritable(file) ? fs.constants.O_RDWR : fs.constants.O_RDONLY;
    fd = fs.openSync(file, access | lockingOpenFlags(mode, process.platform));
  } catch (error) {
    if (errorCode(error) === 'ENOTSUP' || errorCode(error) === 'EOPNOTSUPP') return fs.openSync(file, 'r');
    if (isInAnothersHands(error)) return undefined;
    throw error;
  }
  if (process.platform === 'darwin' || process.platform === 'win32' || !flockIsRefused(fd, mode)) return fd;
  fs.closeSync(fd);
  return undefined;
}

/** Deletes a file that `fd` holds exclusively, and closes `fd`. */
export function removeLocked(file: string, fd: number): void {
  // Windows cannot delete a file that is open without sharing. Elsewhere the lock must last until the name is gone.
  if (process.platform === 'win32') fs.closeSync(fd);
  try {
    fs.rmSync(file, { force: true });
  } finally {
    if (process.platform !== 'win32') fs.closeSync(fd);
  }
}
