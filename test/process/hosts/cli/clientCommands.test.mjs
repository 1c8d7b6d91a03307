import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { expect, test } from 'vitest';
import { sandbox } from '../../../support/fixtures.mjs';
import { until } from '../../../support/sandbox.mjs';
import { root } from '../../../../scripts/project.mjs';

test('sets up, connects, lists, stops and shuts down', async () => {
  const box = sandbox();
  const folder = box.folder('my project');
  execFileSync('git', ['init', '-q', folder], { env: box.env });
  expect(await box.cli(['connect', folder])).toMatchObject({ code: 1, stderr: expect.stringContaining('--init') });
  expect(box.pids()).toEqual([]);
  const { stdout } = await box.cli(['connect', '--init', '--json'], { cwd: folder });
  expect(JSON.parse(stdout)).toMatchObject({
    hub: { pid: box.hubLock().pid },
    appServer: { pid: box.workspaceLock(folder).pid, state: 'running' },
  });
  expect(stdout + (await box.cli(['list', '--json'])).stdout).not.toMatch(/token|[0-9a-f]{64}/);
  expect(execFileSync('git', ['status', '--short', '-uall'], { cwd: folder, env: box.env }).toString()).toBe('');
  expect((await box.cli(['connect', box.home])).stderr).toContain('home folder');
  await box.cli(['stop', folder]);
  expect((await box.cli(['list'])).stdout).toMatch(/^stopped .*my project\n$/);
  await box.cli(['shutdown']);
  await until(() => box.pids().length === 0);
});

test.each([
  [[]],
  [['fly']],
  [['list', '--init']],
  [['connect', '--what']],
  [['app-server', '--listen', 'ws://0.0.0.0:0']],
  [['hub', '--idle-seconds', 'soon']],
])('refuses %j with its usage', async args => {
  expect(await sandbox().cli(args)).toMatchObject({ code: 2, stderr: expect.stringContaining('Usage:') });
});

test('works after an install from git', { timeout: 600_000 }, async () => {
  const box = sandbox();
  const target = box.folder('consumer', { 'package.json': '{}' });
  execFileSync('npm', ['install', '--no-audit', '--no-fund', '--prefer-offline', `git+file://${root}`], {
    cwd: target,
    stdio: 'pipe',
  });
  const { stdout } = await box.cli(['connect', box.folder('project'), '--init', '--json'], {
    server: path.join(target, 'node_modules/.bin/dotcraft-hub'),
  });
  expect(JSON.parse(stdout).appServer.state).toBe('running');
});
