import { expect, test } from 'vitest';
import { command } from '../../../support/inProcessServer.mjs';
import { openThread } from '../../../support/puppetThread.mjs';

async function searchable() {
  const thread = await openThread();
  await thread.turn('Hello', 'A "quoted" C:\\path (a+b), 你好, and HELLO again');
  const search = async (searchTerm, more) => (await thread.request('thread/search', { searchTerm, ...more })).data;
  return { ...thread, search };
}

test.each(['"QUOTED"', 'c:\\path', '(a+b)', '你好'])('%s is found as it was typed', async term => {
  const { search } = await searchable();
  expect(await search(term)).toMatchObject([{ snippet: expect.stringContaining('and HELLO again') }]);
});

test('a thread gives one row, which leads to its first match', async () => {
  const { search, viewer } = await searchable();
  const [[{ items }]] = viewer.transcript.chunks;
  expect(await search('hello')).toMatchObject([{ itemId: items.userMessage.id, turnId: viewer.turnId }]);
});

test("a title is found, and the log's own words and a tool's output are not", async () => {
  const { search, request, start, viewer } = await searchable();
  const { sink, finish } = await start('run');
  sink.tool(command('ls', { status: 'completed', output: 'listing' }));
  finish();
  await viewer.ended();
  await request('thread/rename', { displayName: 'Parser work' });
  expect(await search('parser')).toMatchObject([{ snippet: 'Parser work' }]);
  expect(await search('agentMessage')).toEqual([]);
  expect(await search('listing')).toEqual([]);
});

test('an archived thread is found among the archived', async () => {
  const { search, request } = await searchable();
  await request('thread/archive');
  expect(await search('hello')).toEqual([]);
  expect(await search('hello', { archived: true })).toHaveLength(1);
});
