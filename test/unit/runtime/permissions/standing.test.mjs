import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { isOrdinaryEdit } from '../../../../src/runtime/permissions/standing';
import { sandbox } from '../../../support/fixtures.mjs';
import { command } from '../../../support/inProcessServer.mjs';

const edit = (file, more) => command(file, { kind: 'edit', edits: [{ path: file, newText: '', ...more }] });

describe('permission for all edits', () => {
  test.each(['a.txt', 'new/folder/b.ts', '.gitignore'])('covers %s', file => {
    expect(isOrdinaryEdit(edit(file), sandbox().folder('project'))).toBe(true);
  });

  test.each([
    '../outside.txt',
    '.git/hooks/pre-commit',
    'nested/.GIT/config',
    '.vscode/tasks.json',
    '.craft/config.json',
    '.claude/settings.json',
    'opencode.json',
  ])('leaves out %s', file => {
    expect(isOrdinaryEdit(edit(file), sandbox().folder('project'))).toBe(false);
  });

  test('leaves out a guarded file that is moved, or reached through a link', () => {
    const root = sandbox().folder('project', { '.git/config': '' });
    fs.symlinkSync(path.join(root, '.git'), path.join(root, 'plain'), 'junction');
    expect(isOrdinaryEdit(edit('plain/config'), root)).toBe(false);
    expect(isOrdinaryEdit(edit('a.txt', { movedFrom: '.git/config' }), root)).toBe(false);
  });
});
