import { expect, test } from 'vitest';
import { ReviewReader } from '../../../../src/client/threads/reviewReader';
import { command } from '../../../support/inProcessServer.mjs';
import { openThread } from '../../../support/puppetThread.mjs';

test('a review of thousands of files gets all of them, although it asks for all at once', async () => {
  const { box, viewer, start, threadId } = await openThread();
  const { sink, finish } = await start('go');
  const textOf = name => (name === 'f7' ? 'large '.repeat(500_000) : `${name.slice(-3)}\n`);
  sink.tool(command('make', { status: 'running' }));
  for (let index = 0; index < 3100; index++) box.write(`project/f${index}`, textOf(`f${index}`));
  finish();
  await viewer.ended();
  const reader = new ReviewReader(viewer.client, { threadId });
  const { files } = await reader.files();
  const contents = await Promise.all(files.map(({ after }) => reader.content(after.contentId)));
  expect(files.filter(({ path }, index) => String(contents[index]) === textOf(path))).toHaveLength(3100);
});
