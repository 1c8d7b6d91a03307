import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { terminalShell } from '../../../../src/system/process/terminalShell';
import { sandbox } from '../../../support/fixtures.mjs';

function run(command, ...args) {
  const file = path.join(sandbox().root, 'exit code');
  const { shellPath, shellArgs } = terminalShell({ command, args }, file, code => `Ended with ${code}.`);
  const { status, stdout } = spawnSync(shellPath, shellArgs, { input: '\n', encoding: 'utf8' });
  return { status, stdout, written: Number(fs.readFileSync(file, 'utf8')) };
}

test.each([
  ['arguments arrive as they are', ['echo', '$HOME; "a  b"'], 0, '$HOME; "a  b"\n'],
  ['a failure is followed by its code', ['sh', '-c', 'echo why; exit 3'], 3, 'why\n\nEnded with 3.\n'],
  ['a missing program is a failure', ['/no/such/program'], 127, '\nEnded with 127.\n'],
  ['Ctrl-C is left to the program', ['sh', '-c', 'kill -INT $PPID; echo on'], 0, 'on\n'],
])('in a terminal, %s', (_, words, written, stdout) => {
  expect(run(...words)).toEqual({ status: 0, written, stdout });
});
