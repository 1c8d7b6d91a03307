import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { setUpWorkspace } from '../../../../src/system/fs/workspace';
import { sandbox } from '../../../support/fixtures.mjs';

test("Set Up adds its rule once, after the user's own", () => {
  const folder = sandbox().workspace('project', { '.craft/.gitignore': '\uFEFFmemory/\r\nlogs' });
  setUpWorkspace(folder);
  setUpWorkspace(folder);
  expect(fs.readFileSync(path.join(folder, '.craft/.gitignore'), 'utf8')).toBe(
    '\uFEFFmemory/\r\nlogs\r\nappserver.lock*\r\n',
  );
});

test('Set Up adds nothing that git would list', () => {
  const box = sandbox();
  const folder = box.folder('project');
  const git = (...args) => execFileSync('git', args, { cwd: folder, env: box.env, encoding: 'utf8', stdio: 'pipe' });
  git('init');
  setUpWorkspace(folder);
  box.write('project/.craft/appserver.lock', '');
  expect(git('status', '--porcelain')).toBe('');
});
