import fs from 'node:fs';
import path from 'node:path';
import { pacer } from '../../system/async';
import { isLeftOut } from '../changes/capture/survey';

const MAX_BYTES = 2 * 1024 ** 3;
const MAX_MS = 60_000;
/** A larger file would hold up running streams. */
const MAX_SYNC_BYTES = 1024 * 1024;
const CLONE = fs.constants.COPYFILE_FICLONE;

/**
 * All but version control's folders. Dependencies and build output are copied, and not linked, because a check may write
 * to them. `fs.cp` takes several times as long over many small files.
 */
export async function copyCheckout(root: string, copy: string, stop: AbortSignal): Promise<void> {
  const [pace, deadline] = [pacer(), Date.now() + MAX_MS];
  let bytes = 0;
  for (let names = [''], name = names.pop(); name !== undefined; name = names.pop()) {
    const [from, to] = [path.join(root, name), path.join(copy, name)];
    const stat = fs.lstatSync(from, { throwIfNoEntry: false });
    if (!stat || path.basename(name) === '.git' || isLeftOut(name)) continue;
    if ((bytes += stat.size) > MAX_BYTES || Date.now() > deadline)
      throw new Error('The checkout is larger than 2 GiB, or takes over a minute to copy.');
    if (stat.isDirectory()) {
      fs.mkdirSync(to);
      for (const entry of fs.readdirSync(from)) names.push(path.posix.join(name, entry));
    } else if (stat.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(from), to);
    else if (stat.isFile()) {
      if (stat.size > MAX_SYNC_BYTES) await fs.promises.copyFile(from, to, CLONE);
      else fs.copyFileSync(from, to, CLONE);
      // Build tools go by these.
      fs.utimesSync(to, stat.atime, stat.mtime);
    }
    if (pace.isDue()) await pace.pause();
    stop.throwIfAborted();
  }
}
