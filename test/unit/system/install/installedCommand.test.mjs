import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { commandPath, installCommand, refreshCommand } from '../../../../src/system/install/installedCommand';
import { sandbox } from '../../../support/fixtures.mjs';

function setUp() {
  const box = sandbox();
  const home = box.folder("o'neil $HOME 设");
  const source = id => ({
    home,
    env: {},
    build: { version: '1', id },
    serverPath: box.write(`${id}/server.js`, `console.log('${id}', ...process.argv.slice(2))`),
  });
  const file = commandPath(home, {});
  const run = (...args) => execFileSync(file, args, { encoding: 'utf8', shell: process.platform === 'win32' }).trim();
  return { box, source, file, run };
}

test('the command outlives the extension that installed it, and moves to the next', () => {
  const { box, source, run } = setUp();
  installCommand(source('old'));
  fs.rmSync(path.join(box.root, 'old'), { recursive: true });
  expect(run('list')).toBe('old list');
  refreshCommand(source('new'));
  expect(run()).toBe('new');
});

test('nothing is installed unasked', () => {
  const { source, file } = setUp();
  refreshCommand(source('new'));
  expect(fs.existsSync(file)).toBe(false);
});

test('another program of that name is left alone', () => {
  const { box, source, file } = setUp();
  box.write(file, 'theirs');
  expect(installCommand(source('new'))).toBe(false);
  expect(fs.readFileSync(file, 'utf8')).toBe('theirs');
});
