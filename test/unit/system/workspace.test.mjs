import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { setUpWorkspace } from '../../../src/system/workspace';
import { sandbox } from '../../support/fixtures.mjs';

test("Set Up adds its rule once, after the user's own", () => {
  const folder = sandbox().workspace('project', { '.craft/.gitignore': '\uFEFFmemory/\r\nlogs' });
  setUpWorkspace(folder);
  setUpWorkspace(folder);
  expect(fs.readFileSync(path.join(folder, '.craft/.gitignore'), 'utf8')).toBe(
    '\uFEFFmemory/\r\nlogs\r\nappserver.lock*\r\n',
  );
});
