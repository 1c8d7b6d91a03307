import fs from 'node:fs';
import { expect, test } from 'vitest';
import { attentionOf, groupOf } from '../../../../src/state/threadList';
import { identity } from '../../../support/fixtures.mjs';
import { numbered } from '../../../support/trees.mjs';
import { worktreeProject } from '../../../support/worktreeProject.mjs';

async function project() {
  const made = await worktreeProject({ list: numbered(20) });
  const read = async ({ threadId }) =>
    (await made.client.request('thread/list', { identity, includeArchived: true })).data.find(
      ({ id }) => id === threadId,
    );
  async function fresh(thread) {
    await made.client.request('check/refresh', {});
    return read(thread);
  }
  return { ...made, read, fresh, stageOf: async thread => (await fresh(thread)).stage };
}

test('a thread goes through its stages, whoever changes its files', async () => {
  const { box, folder, start, stageOf, fresh } = await project();
  folder.git('clone', '-q', '--bare', '.', box.folder('remote.git'));
  folder.git('remote', 'add', 'origin', '../remote.git');
  const thread = await start();
  expect(await stageOf(thread)).toBe('empty');
  thread.write({ own: '1' });
  expect([await stageOf(thread), groupOf(await fresh(thread))]).toEqual(['unmerged', 'land']);
  await thread.call('worktree/publish');
  expect(await stageOf(thread)).toBe('published');
  thread.write({ own: '2' });
  expect(await stageOf(thread)).toBe('unmerged');
  await thread.call('worktree/merge');
  expect(await stageOf(thread)).toBe('merged');
  folder.remove('own');
  expect(await stageOf(thread)).toBe('unmerged');
  await thread.land();
  expect([await stageOf(thread), groupOf(await fresh(thread))]).toEqual(['merged', 'none']);
  await thread.call('worktree/discard');
  expect(await stageOf(thread)).toBe('discarded');
});

test("two threads overlap as soon as their turns have ended, and the user's commit makes a conflict unasked", async () => {
  const { folder, start, agentWrites, read } = await project();
  const threads = [await start(), await start(), await start()];
  const [first, second, apart] = threads;
  for (const [index, lines] of [{ 2: 'first' }, { 2: 'second' }, { 19: 'apart' }].entries())
    await agentWrites(threads[index].threadId, threads[index], { list: numbered(20, lines) });
  const all = field => Promise.all(threads.map(async thread => (await read(thread))[field]));
  await expect.poll(() => all('overlaps')).toEqual([[second.threadId], [first.threadId], []]);
  await first.land();
  await expect.poll(() => all('stage')).toEqual(['merged', 'conflict', 'unmerged']);
  expect(await all('overlaps')).toEqual([[], [], []]);
  folder.commit({ list: numbered(20, { 2: 'first', 19: 'mine' }) });
  await expect.poll(async () => (await read(apart)).stage).toBe('conflict');
});

test('a failed check is no longer news once the work has been merged all the same', async () => {
  const { client, start, fresh } = await project();
  await client.request('check/update', { command: 'false' });
  const thread = await start();
  thread.write({ own: '' });
  await thread.land();
  expect(attentionOf(await fresh(thread))).toBe('failed');
  await thread.land({ noCheck: true });
  expect(attentionOf(await fresh(thread))).toBe('none');
});

test('a refused merge of applied work is news, until the user has merged it with git', async () => {
  const { client, folder, start, fresh } = await project();
  await client.request('check/update', { command: 'test ! -e own' });
  const [applied, byHand] = [await start(), await start()];
  for (const thread of [applied, byHand]) thread.write({ own: thread.branch });
  await applied.call('worktree/merge');
  await fresh(applied);
  await applied.land();
  expect(attentionOf(await fresh(applied))).toBe('failed');
  folder.remove('own');
  await byHand.land();
  folder.git('merge', '-q', byHand.branch);
  expect(attentionOf(await fresh(byHand))).toBe('none');
});

test('a worktree that was deleted by hand counts as discarded', async () => {
  const { start, stageOf } = await project();
  const thread = await start();
  fs.rmSync(thread.root, { recursive: true });
  expect(await stageOf(thread)).toBe('discarded');
});

test('a scheduled thread has a name and a group at once', async () => {
  const { client, start, read } = await project();
  const thread = await start();
  const updates = [];
  client.on('notification', ({ method, params }) => method === 'thread/outcome/updated' && updates.push(params.sendAt));
  const sendAt = new Date(Date.now() + 3_600_000).toISOString();
  await thread.call('turn/enqueue', { input: [{ type: 'text', text: 'Tidy the imports' }], sendAt });
  const listed = await read(thread);
  expect([listed.displayName, groupOf(listed), updates.at(-1)]).toEqual(['Tidy the imports', 'scheduled', sendAt]);
});
