import fs from 'node:fs';
import path from 'node:path';
import { makePrivateFolder } from '../fs/paths';
import { redact } from './secrets';

export type Log = (message: string) => void;

export const logLine = (message: string): string => `${new Date().toISOString()} ${redact(message)}\n`;

/** Appends to `file`, and moves it to `file.1` each time that it reaches `maxBytes`. */
export function fileLog(file: string, maxBytes = 1024 * 1024): Log {
  return message => {
    try {
      const size = fs.statSync(file, { throwIfNoEntry: false })?.size;
      if (size === undefined) makePrivateFolder(path.dirname(file));
      else if (size >= maxBytes) fs.renameSync(file, `${file}.1`);
      fs.appendFileSync(file, logLine(message), { mode: 0o600 });
    } catch {
      // A full disk must not take down every workspace's runtime.
    }
  };
}
