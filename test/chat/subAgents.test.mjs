import { expect, test } from 'vitest';
import { chatSuite } from '../support/chatSuite.mjs';

const { openChat } = chatSuite();

test('each sub-agent shows its own steps, state and Stop, and its card says who asks', async () => {
  const { chat, read } = await openChat({ files: { 'a.txt': 'old\n' } });
  await chat.send(
    'delegate Scout say Looking around. , sh true , wait ; delegate <b>Writer</b> propose a.txt new , say Written. ; say Both are at work.',
  );
  const [scout, writer] = ['Scout', '<b>Writer</b>'].map(name => chat.chat.locator('.sub-agent', { hasText: name }));
  const card = await chat.seeCard('Asked by the sub-agent <b>Writer</b>');
  expect(await card.innerText()).toMatch(/old[^]*new/);
  await expect.poll(() => scout.innerText()).toMatch(/The task of Scout\.\s+Looking around\.\s+sh/);
  expect(await writer.innerText()).toMatch(/Waiting[^]*Edit\s+a\.txt/);

  await chat.button('Allow').click();
  await writer.getByText('Done').waitFor();
  expect(read('a.txt')).toBe('new\n');
  await chat.button('Stop the sub-agent Scout').click();
  await scout.getByText('Interrupted').waitFor();
  await chat.turnEnds();

  await chat.page.reload();
  await writer.locator('summary').click();
  expect(await writer.innerText()).toMatch(/Edit\s+a\.txt[^]*Written\./);
  expect(await chat.chat.getByRole('article', { name: 'Agent', exact: true }).allInnerTexts()).toEqual([
    'Both are at work.',
  ]);
});

test("a sub-agent's question names it, and goes when it is stopped", async () => {
  const { chat } = await openChat();
  await chat.send('delegate Painter wonder Which colour?');
  const card = await chat.seeCard('Asked by the sub-agent Painter');
  expect(await card.innerText()).toContain('Which colour?');
  await chat.button('Stop the sub-agent Painter').click();
  await card.waitFor({ state: 'detached' });
  await chat.turnEnds();
});

test('a toast says which sub-agent asks', async () => {
  const { sidebar, user, outside } = await openChat();
  sidebar.setVisible(false);
  await (await outside({ isNew: true })).start('delegate Builder run make');
  expect((await user.sees('toast', 'asks for approval')).text).toContain('› Builder');
});
