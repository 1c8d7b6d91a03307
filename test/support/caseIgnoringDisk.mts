import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fake, until } from './sandbox.mjs';

/** Has sandboxes lie on a disk that ignores case, until the returned function is called. */
export async function useCaseIgnoringDisk(): Promise<() => Promise<void>> {
  const temporary = os.tmpdir();
  const scratch = fs.mkdtempSync(path.join(temporary, 'dotcraft-disk-'));
  const backing = path.join(scratch, 'backing');
  const mount = path.join(scratch, 'mount');
  for (const folder of [backing, mount]) fs.mkdirSync(folder);
  fs.writeFileSync(path.join(backing, 'probe'), '');
  // Debian's own Python is the one that has its packages.
  const disk = spawn('/usr/bin/python3', [fake('caseIgnoringDisk.py'), backing, mount], { stdio: 'inherit' });
  const ended = once(disk, 'exit');
  await until(() => fs.existsSync(path.join(mount, 'PROBE')), 10_000);
  process.env.TMPDIR = mount;
  return async () => {
    process.env.TMPDIR = temporary;
    disk.kill();
    await ended;
    fs.rmSync(scratch, { recursive: true });
  };
}
