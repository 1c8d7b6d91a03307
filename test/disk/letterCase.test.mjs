import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { useCaseIgnoringDisk } from '../support/caseIgnoringDisk.mjs';
import { sandbox } from '../support/fixtures.mjs';
import { command } from '../support/inProcessServer.mjs';
import { until } from '../support/sandbox.mjs';
import { TrackedFolder } from '../support/trackedFolder.mjs';
import { numbered, readTree } from '../support/trees.mjs';
import { worktreeProject } from '../support/worktreeProject.mjs';

beforeAll(useCaseIgnoringDisk);

const FILES = { 'Button.ts': numbered(20), 'Comp/a.ts': 'a\n', 'Comp/Deep/b.ts': 'b\n' };
const RENAMES = [
  [
    'files that are edited, written anew, or moved by git',
    'rename Button.ts button.ts; echo more >>button.ts; rm Comp/a.ts; echo other >Comp/A.ts; git mv Comp/Deep/b.ts Comp/Deep/B.ts',
  ],
  [
    'nested folders and untouched files',
    'rename Button.ts button.ts; rename Comp comp; rename comp/Deep comp/deep; rename comp/deep/b.ts comp/deep/B.ts',
  ],
];

const filesOf = ({ root }) => readTree(root, name => name === '.git');

const namesIn = listing => listing.trim().split('\n').sort();

/** GNU mv refuses to give a file another spelling of its own name. */
function withRename(box) {
  box.write('bin/rename', '#!/bin/sh\nmv "$1" "$1.moving" && mv "$1.moving" "$2"\n', { mode: 0o755 });
  return box;
}
const tracked = () => new TrackedFolder(withRename(sandbox()), FILES).commitAll();

/** Has the agent run the script as a turn's one command. */
async function runTurn({ box, viewer, agent }, threadId, cwd, script) {
  await viewer.open(threadId);
  await viewer.start('Rename it');
  const { sink, finish } = await agent.prompted();
  sink.tool(command('rename', { status: 'running' }));
  execFileSync('sh', ['-ec', script], { cwd, env: withRename(box).env });
  sink.tool(command('rename', { status: 'completed' }));
  finish();
  await viewer.ended();
}

describe.each(RENAMES)('a change of case in the names of %s', (_, script) => {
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

  test('is committed', async () => {
    const project = await worktreeProject(FILES);
    const { folder, viewer, client } = project;
    await runTurn(project, undefined, folder.root, script);
    await client.request('thread/commit', { threadId: viewer.threadId, message: 'Rename' });
    expect(namesIn(folder.git('ls-tree', '-r', '--name-only', 'HEAD'))).toEqual(Object.keys(folder.files()).sort());
    expect(folder.changes()).toBe('');
  });

  test('goes from a worktree to the folder by Apply, back again, and by a merge', async () => {
    const project = await worktreeProject(FILES);
    const { folder } = project;
    const before = folder.files();
    const thread = await project.start();
    await runTurn(project, thread.threadId, thread.root, script);
    await thread.call('worktree/merge');
    expect(folder.files()).toEqual(thread.files());
    await thread.call('worktree/merge/undo');
    expect(folder.files()).toEqual(before);
    await thread.call('worktree/land');
    expect(namesIn(folder.git('ls-tree', '-r', '--name-only', 'HEAD'))).toEqual(Object.keys(thread.files()).sort());
    expect([folder.files(), folder.changes()]).toEqual([thread.files(), '']);
  });
});

test("a merge does not replace a file of the user's whose name differs only in case", async () => {
  const { folder, start } = await worktreeProject(FILES);
  const thread = await start();
  thread.write({ 'Notes.md': 'theirs' });
  folder.write({ 'notes.md': 'mine' });
  expect((await thread.land()).stayedOut).toMatchObject({ reason: 'uncommitted' });
  expect(folder.read('notes.md')).toBe('mine');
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
