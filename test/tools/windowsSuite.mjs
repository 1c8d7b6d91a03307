// Runs test/windows on Windows' Node: directly on Windows, and under Wine on Linux. Prints TAP.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { bundle } from './bundle.mjs';
import { windowsNode } from './programs.mjs';
import { inRoot } from '../../scripts/project.mjs';

const DEADLINE_MS = 600_000;

const suite = path.relative(inRoot(), bundle('test/windows/suite.mjs'));
// A failed test may leave a file open, for which its clean-up would wait.
const args = ['--test-reporter=tap', '--test-force-exit', ...process.argv.slice(2), suite];

/** All that it starts ends with its namespace, which has no network but its own loopback. */
function underWine() {
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'dotcraft-wine-'));
  const env = {
    PATH: `${process.env.PATH}:/usr/sbin:/sbin`,
    HOME: scratch,
    LANG: 'C.UTF-8',
    WINEDEBUG: '-all',
    WINEDLLOVERRIDES: 'mscoree,mshtml,winemenubuilder.exe=',
  };
  const namespace = ['--pid', '--fork', '--kill-child', '--mount-proc', '--net'];
  if (process.getuid() !== 0) namespace.push('--map-root-user');
  // Windows' Node cannot use a Unix pipe, so it gets files.
  const script = `ip link set lo up; cd ~; : >empty; { wineboot -i; winecfg -v win10; wineserver -w; } >boot 2>&1
    cd "$0"; wine "$@" <~/empty >~/output 2>&1`;
  try {
    const command = [...namespace, 'sh', '-c', script, inRoot(), windowsNode(), ...args];
    const result = spawnSync('unshare', command, {
      env,
      stdio: 'inherit',
      timeout: DEADLINE_MS,
      killSignal: 'SIGKILL',
    });
    process.stdout.write(fs.readFileSync(path.join(scratch, 'output')));
    return result;
  } finally {
    fs.rmSync(scratch, { recursive: true, force: true });
  }
}

const { status } =
  process.platform === 'win32' ? spawnSync(process.execPath, args, { cwd: inRoot(), stdio: 'inherit' }) : underWine();
process.exitCode = status ?? 1;
