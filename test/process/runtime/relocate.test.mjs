import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { Project } from '../../support/cliProject.mjs';
import { dial, identity, sandbox } from '../../support/fixtures.mjs';
import { isRunning, until } from '../../support/sandbox.mjs';

/** A project with a rule, a check, a set-up, a turn in the folder and one in a worktree. */
async function usedProject() {
  const box = sandbox();
  box.useFakeAgent();
  const project = new Project(box, { a: 'old\n' }).commitAll();
  const inFolder = await project.json('run', 'sh echo new >a');
  const inWorktree = await project.json('run', 'sh echo work >b', '--worktree');
  await project.cli('permissions', 'add', 'npm test');
  await project.cli('setup', 'echo ready');
  await project.cli('check', 'true');
  return { box, project, inFolder, inWorktree, target: path.join(box.folder('elsewhere'), 'project') };
}

async function expectAllAt(project, { box, inFolder, inWorktree }) {
  const threads = (await project.json('threads')).map(({ id }) => id);
  expect(threads).toEqual(expect.arrayContaining([inFolder.threadId, inWorktree.threadId]));
  expect(await project.json('permissions')).toMatchObject([{ text: 'npm test' }]);
  expect(await project.json('check')).toMatchObject({ command: 'true' });
  expect((await project.cli('setup')).stdout).toContain('echo ready');
  expect(await project.cli('undo', inFolder.threadId)).toMatchObject({ code: 0 });
  expect(await project.json('run', 'say again', '--thread', inWorktree.threadId)).toMatchObject({ text: 'again' });
  expect((await box.cli(['threads'], { cwd: inWorktree.worktree })).code).toBe(0);
  expect(await project.cli('merge', inWorktree.threadId)).toMatchObject({ code: 0 });
  expect(project.files()).toEqual({ a: 'file old\n', b: 'file work\n' });
}

test('all that is stored follows a folder that is renamed while its AppServer runs, and not its copy', async () => {
  const used = await usedProject();
  const { box, project } = used;
  const { pid } = box.workspaceLock(project.root);
  fs.cpSync(project.root, used.target, { recursive: true });
  fs.renameSync(project.root, path.join(box.root, 'renamed'));
  await until(() => !isRunning(pid));
  expect(await new Project(box, {}, 'elsewhere/project').json('threads')).toEqual([]);
  await expectAllAt(new Project(box, {}, 'renamed'), used);
});

test('after a move that looks like a copy, the command names the old path, and one step brings everything', async () => {
  const used = await usedProject();
  const { box, project, target } = used;
  await project.cli('stop');
  fs.cpSync(project.root, target, { recursive: true });
  const moved = new Project(box, {}, 'elsewhere/project');
  expect(await moved.cli('threads')).toMatchObject({ stderr: '' });
  expect((await moved.cli('connect', '--from', project.root)).stderr).toContain('is still a workspace');

  fs.rmSync(project.root, { recursive: true });
  expect((await moved.cli('threads')).stderr).toContain(`connect --from ${project.root}`);
  const { threadId } = await moved.json('run', 'sh echo mine >c');
  expect(await moved.cli('connect', '--from', project.root)).toMatchObject({ code: 0 });
  expect(await moved.cli('undo', threadId)).toMatchObject({ code: 0 });
  await expectAllAt(moved, used);
});

test('a worktree within the folder goes on at its new path', async () => {
  const box = sandbox();
  box.useFakeAgent();
  const project = new Project(box, { a: 'old\n' }).commitAll();
  await project.cli('connect');
  const client = await dial(box, box.workspaceLock(project.root).endpoints.appServerWebSocket);
  const place = path.join(project.root, '.craft/worktrees/nested');
  const { thread } = await client.request('worktree/createAndStart', { identity, path: place });
  await project.json('run', 'sh echo work >b', '--thread', thread.id);
  await project.cli('stop');
  fs.renameSync(project.root, path.join(box.root, 'renamed'));

  const moved = new Project(box, {}, 'renamed');
  expect(await moved.json('threads')).toMatchObject([{ worktree: path.join(moved.root, '.craft/worktrees/nested') }]);
  expect((await moved.cli('diff', thread.id)).stdout).toContain('+work');
  await moved.json('run', 'sh echo more >>b', '--thread', thread.id);
  await moved.cli('merge', thread.id);
  expect(moved.read('b')).toBe('work\nmore\n');
});
