// Which files other programs hold open for writing, such as a database.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { attempt } from '../errors';
import { lineage } from './processTable';

type Holder = [pid: number, file: string];

function holdersOnLinux(root: string): Holder[] {
  // A process may end, or belong to another user.
  return fs
    .readdirSync('/proc')
    .filter(Number)
    .flatMap(pid =>
      (attempt(() => fs.readdirSync(`/proc/${pid}/fd`)) ?? []).flatMap((fd): Holder[] => {
        const link = `/proc/${pid}/fd/${fd}`;
        const file = attempt(() => fs.readlinkSync(link));
        // The link's own mode says how the file was opened.
        return file?.startsWith(root) && attempt(() => fs.lstatSync(link).mode & 0o200) ? [[Number(pid), file]] : [];
      }),
    );
}

/** Reads `lsof -F pan`: a line for each process, then the access and the name of each of its files. */
export function parseLsof(output: string): Holder[] {
  return output
    .split(/^p/m)
    .flatMap(block => [...block.matchAll(/^a[wu]\nn(.*)$/gm)].map(([, file = '']): Holder => [parseInt(block), file]));
}

const holdersByLsof = (): Promise<Holder[]> =>
  new Promise(resolve => {
    const args = ['-nPbw', '-F', 'pan', '-a', '-d', '0-9999', '-u', String(process.getuid?.())];
    execFile('/usr/sbin/lsof', args, { timeout: 5000, maxBuffer: Infinity }, (_, output) => resolve(parseLsof(output)));
  });

/**
 * Those of `files`, which are relative to `root`, that a program outside this process's tree holds. Windows does not
 * tell, and usually keeps such a file from being read or replaced.
 */
export async function openElsewhere(root: string, files: string[]): Promise<Set<string>> {
  const found = new Set<string>();
  if (process.platform === 'win32' || files.length === 0) return found;
  const wanted = new Set(files);
  for (const [pid, held] of process.platform === 'linux' ? holdersOnLinux(root) : await holdersByLsof()) {
    const file = path.relative(root, held);
    if (wanted.has(file) && !found.has(file) && !(await lineage(pid)).some(entry => entry.pid === process.pid))
      found.add(file);
  }
  return found;
}
