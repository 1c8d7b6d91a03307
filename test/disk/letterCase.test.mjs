import fs from 'node:fs';
import path from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { useCaseIgnoringDisk } from '../support/caseIgnoringDisk.mjs';
import { sandbox } from '../support/fixtures.mjs';
import { until } from '../support/sandbox.mjs';
import { TrackedFolder } from '../support/trackedFolder.mjs';
import { numbered, readTree } from '../support/trees.mjs';

beforeAll(useCaseIgnoringDisk);

const FILES = { 'Button.ts': numbered(20), 'Comp/a.ts': 'a\n', 'Comp/Deep/b.ts': 'b\n' };
const RENAMES = [
  ['a file', 'rename Button.ts button.ts'],
  ['a file that is also edited', 'rename Button.ts button.ts; echo more >>button.ts'],
  ['a file that is written anew', 'rm Button.ts; echo other >button.ts'],
  ['a file, through git', 'git mv Button.ts button.ts'],
  ['a folder', 'rename Comp comp'],
  [
    'nested folders and a file in them',
    'rename Comp comp; rename comp/Deep comp/deep; rename comp/deep/b.ts comp/deep/B.ts',
  ],
];

const filesOf = ({ root }) => readTree(root, name => name === '.git');

function scratch() {
  const box = sandbox();
  // GNU mv refuses to give a file another spelling of its own name.
  box.write('bin/rename', '#!/bin/sh\nmv "$1" "$1.moving" && mv "$1.moving" "$2"\n', { mode: 0o755 });
  return box;
}
const tracked = () => new TrackedFolder(scratch(), FILES).commitAll();

describe.each(RENAMES)('a change of case in the name of %s', (_, script) => {
  test('is undone and redone', async () => {
    const folder = tracked();
    const before = filesOf(folder);
    await folder.turn(script);
    const after = filesOf(folder);
    expect(await folder.undo()).toMatchObject({ obstacles: [] });
    expect(filesOf(folder)).toEqual(before);
    await folder.redo();
    expect(filesOf(folder)).toEqual(after);
  });

  test('is staged', async () => {
    const folder = tracked();
    await folder.turn(script);
    await folder.stage('thread_a');
    expect(folder.git('ls-files').trim().split('\n').sort()).toEqual(Object.keys(filesOf(folder)).sort());
  });
});

test('a rename is undone where git also reports the old name as changed', async () => {
  const folder = tracked();
  const before = filesOf(folder);
  // Git compares change times in whole seconds.
  const second = Math.floor(Date.now() / 1000);
  await until(() => Date.now() > (second + 1) * 1000 + 50);
  await folder.turn('rename Button.ts button.ts');
  await folder.undo();
  expect(filesOf(folder)).toEqual(before);
});

test('a rename by an edit tool is undone', async () => {
  const folder = tracked();
  const before = filesOf(folder);
  const { call, end } = await folder.begin();
  const edit = { path: 'button.ts', movedFrom: 'Button.ts', oldText: numbered(20), newText: numbered(20) };
  await call('rename Button.ts button.ts', ['button.ts'], [edit]);
  await end();
  await folder.undo();
  expect(filesOf(folder)).toEqual(before);
});

test("the user's later lines and files go back with the rename", async () => {
  const folder = tracked();
  await folder.turn('rename Button.ts button.ts; rename Comp comp');
  folder.sh('echo mine >>button.ts; echo mine >comp/new.ts');
  await folder.undo();
  expect(filesOf(folder)).toEqual({
    'Button.ts': `file ${numbered(20)}mine\n`,
    'Comp/a.ts': 'file a\n',
    'Comp/Deep/b.ts': 'file b\n',
    'Comp/new.ts': 'file mine\n',
  });
});

test('a third spelling that the user has given the file is in the way, and is kept', async () => {
  const folder = tracked();
  await folder.turn('rename Button.ts button.ts');
  folder.sh('rename button.ts BUTTON.ts; echo mine >BUTTON.ts');
  expect((await folder.undo({ force: true })).obstacles).toEqual([{ path: 'Button.ts', reason: 'inTheWay' }]);
  expect(fs.readFileSync(path.join(folder.root, 'BUTTON.ts'), 'utf8')).toBe('mine\n');
});
