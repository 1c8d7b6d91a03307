import { spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { sandbox, view } from '../../../../support/fixtures.mjs';
import { until } from '../../../../support/sandbox.mjs';
import { serverPath } from '../../../../../scripts/project.mjs';

const KIB = 1024;

/** An AppServer that the system lets write no byte past the first 64 KiB of any file. */
async function limitedServer(files) {
  const box = sandbox();
  const folder = box.workspace('project', files);
  box.useFakeAgent();
  const command = [process.execPath, serverPath, 'app-server', '--listen', 'ws://127.0.0.1:0'];
  spawn('bash', ['-c', 'ulimit -f 64; exec "$@"', 'bash', ...command], { cwd: folder, env: box.env, stdio: 'ignore' });
  await until(() => box.workspaceLock(folder));
  return { viewer: await view(box, folder), file: name => path.join(folder, name) };
}

test.each([
  ['grows past the limit', 'a'.repeat(10 * KIB)],
  ['is already past the limit', 'a'.repeat(200 * KIB)],
])('a file that %s keeps its content, mode and links when the write fails', async (_, content) => {
  const { viewer, file } = await limitedServer({ 'a.txt': content });
  fs.chmodSync(file('a.txt'), 0o750);
  fs.linkSync(file('a.txt'), file('link.txt'));
  await viewer.say(`fill a.txt ${100 * KIB}`);
  expect(viewer.lines.at(-1)).toMatch(/refused: .*EFBIG.*as it was/);
  expect(fs.readFileSync(file('a.txt'), 'utf8')).toBe(content);
  expect(fs.statSync(file('a.txt'))).toMatchObject({ nlink: 2, mode: 0o100750 });
});

test('a new file that cannot be written whole is not left behind', async () => {
  const { viewer, file } = await limitedServer({});
  await viewer.say(`fill new.txt ${100 * KIB}`);
  expect(fs.existsSync(file('new.txt'))).toBe(false);
});
