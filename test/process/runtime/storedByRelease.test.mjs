// The fixture is a home and a project as release 0.2.0 left them, with what that release then said of them.
// Its paths, and the hashes of those, stand as placeholders.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { inRoot } from '../../../scripts/project.mjs';
import { Project } from '../../support/cliProject.mjs';
import { sandbox, view } from '../../support/fixtures.mjs';
import { until } from '../../support/sandbox.mjs';
import { numbered } from '../../support/trees.mjs';

function restore(edit = text => text) {
  const box = sandbox();
  box.useFakeAgent();
  box.write(path.join(box.home, '.gitconfig'), '[user]\nname = User\nemail = user@example.invalid\n');
  const project = new Project(box);
  const digest = place =>
    createHash('sha256')
      .update(path.join(box.root, ...place.split('|')))
      .digest('hex');
  const text = fs
    .readFileSync(inRoot('test/stored/release-0.2.0.json'), 'utf8')
    .replaceAll('{root}', box.root)
    .replace(/\{sha(\d+):([^}]+)\}/g, (_, length, place) => digest(place).slice(0, length));
  const { files, ...said } = JSON.parse(edit(text));
  for (const [name, content] of Object.entries(files))
    box.write(name, content.base64 ? Buffer.from(content.base64, 'base64') : content);
  return { box, project, ...said };
}

test('threads, checks that were stored as turns, settings and the unseen list open whole', async () => {
  const { box, project, threads, turns, listed, patches } = restore();
  const inbox = await project.json('inbox', '--all');
  expect(inbox.map(({ threadId }) => threadId)).toContain(threads.unseen);
  expect(await project.json('threads')).toMatchObject(listed);
  const { client } = await view(box, project.root);
  for (const [name, threadId] of Object.entries(threads))
    expect((await client.request('thread/read', { threadId, includeTurns: true })).thread.turns).toMatchObject(
      turns[name],
    );
  expect(turns.checked.map(({ check }) => check.status)).toEqual(['passed', 'passed', 'failed']);
  for (const [name, patch] of Object.entries(patches))
    expect((await project.cli('diff', threads[name], '--all')).stdout).toBe(patch);
  expect(await project.json('check')).toMatchObject({ command: expect.stringContaining('grep'), timeoutSeconds: 120 });
  expect((await project.cli('setup')).stdout).toBe('echo Ready\n');
  expect(await project.json('permissions')).toMatchObject([{ text: 'npm test' }]);

  expect((await project.cli('check', '--run', threads.checked)).code).toBe(0);
  expect((await project.cli('redo', threads.undone)).code).toBe(0);
  expect((await project.cli('undo', threads.checked, '--turn', turns.checked[0].id)).code).toBe(0);
  expect([project.read('draft.txt'), project.read('notes.txt')]).toEqual(['draft\n', 'old\n']);
});

test('a worktree lands its own work, and not what was carried in, included or written by the check', async () => {
  const { box, project, threads, listed } = restore();
  box.write(path.join(listed.find(({ id }) => id === threads.carried).worktree, '.gitignore'), '');
  expect((await project.cli('merge', threads.applied, '--undo')).code).toBe(0);
  project.git('stash', '--include-untracked');
  expect((await project.cli('merge', threads.carried, '--commit')).stdout).toContain('Merged into main');
  expect(project.git('show', '--format=', '--name-only', 'main')).toBe('.gitignore\nlist.txt\n');
  expect(project.read('list.txt')).toBe(numbered(20, { 15: 'fifteen' }));
});

test('a scheduled message is sent once it is due', async () => {
  const { project, threads } = restore(text => text.replaceAll('2099-01-01', '2020-01-01'));
  await until(async () => (await project.json('threads')).find(({ id }) => id === threads.scheduled).turnCount === 1);
  expect((await project.cli('attach', threads.scheduled)).stdout).toContain('Sent on time');
});
