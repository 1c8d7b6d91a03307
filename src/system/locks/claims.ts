import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { errorCode } from '../errors';
import { makePrivateFolder, ownPath } from '../fs/paths';
import { removeOldFiles } from '../install/serverCopy';

const KEEP_CLAIMS_MS = 24 * 60 * 60 * 1000;
let prunedAt = 0;

/** True for exactly one of all the processes that claim `key`. */
export function claim(home: string, key: string): boolean {
  try {
    const folder = makePrivateFolder(ownPath(home, 'claims'));
    if (Date.now() - prunedAt > KEEP_CLAIMS_MS) {
      prunedAt = Date.now();
      removeOldFiles(folder, KEEP_CLAIMS_MS);
    }
    fs.writeFileSync(path.join(folder, createHash('sha256').update(key).digest('hex')), '', { flag: 'wx' });
    return true;
  } catch (error) {
    // Where claims cannot be written, a message shown twice is better than one never shown.
    return errorCode(error) !== 'EEXIST';
  }
}
