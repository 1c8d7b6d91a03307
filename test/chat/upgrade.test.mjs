import { expect, test } from 'vitest';
import { chatSuite } from '../support/chatSuite.mjs';
import { view } from '../support/fixtures.mjs';

const { openChat } = chatSuite();

test('the open thread, the drafts and the chosen model that the first release stored come back', async () => {
  const storage = {};
  const prepare = async ({ box, folder }) => {
    const viewer = await view(box, folder);
    await viewer.say('say left open');
    const { threadId } = viewer;
    const part = { type: 'fileRef', path: 'a.txt', displayPath: 'a.txt' };
    const attachments = [{ id: '1', icon: 'file', label: 'a.txt', part }];
    const configs = {
      [`${folder}\n\n${viewer.client.server.serverInfo.name}`]: { providerId: 'fake', model: 'large' },
    };
    storage.chat = { version: 1, root: folder, threadId, configs };
    storage.drafts = {
      version: 1,
      entries: [
        [`${folder}\n${threadId}`, { text: 'half a reply', attachments }],
        [`${folder}\n`, { text: 'for a new thread', attachments: [] }],
      ],
    };
  };
  const { chat, user } = await openChat({ files: { 'a.txt': '' }, storage, prepare });
  await chat.seeInChat('left open', '.agent');
  expect(await chat.draft()).toBe('half a reply');
  expect(await chat.texts('.chips .name')).toEqual(['a.txt']);
  await user.command('newThread');
  await expect.poll(() => chat.draft()).toBe('for a new thread');
  await chat.button('Choose Model: large').waitFor();
});
