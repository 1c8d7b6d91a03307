import { expect, test } from 'vitest';
import { workbench } from '../fakes/vscode.mjs';
import { chatSuite, emit } from '../support/chatSuite.mjs';

const { openChat } = chatSuite();

const call = (toolCallId, kind, more) =>
  emit('tool_call', { toolCallId, kind, title: toolCallId, status: 'completed', ...more });
const read = path => call(path, 'read', { locations: [{ path }] });

test('reads and searches fold into one row, a running turn says what it does, and a finished one folds its steps', async () => {
  const { chat, box } = await openChat();
  const steps = [
    'think **Finding the cause**\n\nHm.',
    read('src/a.ts'),
    call('needle', 'search'),
    read('src/b.ts'),
    call('npm test', 'execute', { status: 'in_progress' }),
    'wait go',
    call('npm test', 'execute'),
    'say The answer.',
  ];
  await chat.send(steps.join(' ; '));
  await chat.seeInChat('Running npm test', '.working');
  expect(await chat.texts('.step summary')).toEqual(['Finding the cause', 'Read 2 files, 1 search', 'npm test']);
  box.write('project/go', '');
  await chat.seeInChat('5 steps', '.fold');
  expect(await chat.texts('.step')).toEqual([]);
  expect(await chat.texts('.agent')).toEqual(['The answer.']);
});

test('a failed command shows its last lines unopened, with links, and only exit code 0 claims success', async () => {
  const { chat } = await openChat({ files: { 'a.ts': '' } });
  const steps = [
    call('fails', 'execute', { rawOutput: { exitCode: 3, stderr: `${'early\n'.repeat(20)}at a.ts:7` } }),
    call('passes', 'execute', { rawOutput: { exitCode: 0, stdout: 'fine' } }),
    call('unknown', 'execute'),
    'wait',
  ];
  await chat.send(steps.join(' ; '));
  await chat.seeInChat('unknown', '.tool.done');
  const icons = await chat.chat
    .locator('.tool summary > :first-child')
    .evaluateAll(all => all.map(icon => icon.classList[1]));
  expect(icons).toEqual(['codicon-error', 'codicon-pass', 'codicon-terminal']);
  expect(await chat.texts('.failed .aside')).toEqual(['Exit code 3']);
  expect(await chat.chat.getByTitle('The agent reported no exit code.').count()).toBe(1);
  await chat.chat.getByRole('link', { name: 'a.ts:7' }).click();
  await expect
    .poll(() => workbench.executed.find(([id]) => id === 'vscode.open')?.[2])
    .toMatchObject({ selection: { start: { line: 6 } } });
});

test("an image in a tool's result is shown", async () => {
  const { chat } = await openChat();
  const image = { type: 'image', mimeType: 'image/gif', data: 'R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==' };
  await chat.send(call('shot', 'other', { content: [{ type: 'content', content: image }] }));
  await chat.chat.locator('.tool.done summary').click();
  await expect.poll(() => chat.chat.getByAltText('Image from the tool').evaluate(img => img.naturalWidth)).toBe(1);
});

test('a turn that ends with no output says so, once', async () => {
  const { chat } = await openChat();
  await chat.send('items 0');
  await chat.seeInChat('without an answer', '.turn');
  await chat.turnEnds();
  expect(await chat.chat.getByText('without an answer').count()).toBe(1);
});

test('all three columns of a table fit a narrow chat', async () => {
  const { chat } = await openChat();
  await chat.send(
    'say | File | Change | Why |\n|-|-|-|\n| `src/reports/monthlyRevenue.js` | Adds the item count | Explains the jump in revenue |',
  );
  await chat.seeInChat('Explains', 'td');
  expect(await chat.chat.locator('.table').evaluate(table => table.scrollWidth - table.clientWidth)).toBe(0);
});

test('a message is copied as it was written', async () => {
  const { chat } = await openChat();
  await chat.send('say **bold**');
  await chat.button('Copy Answer').click();
  await expect.poll(() => workbench.clipboard).toBe('**bold**');
  await chat.chat.locator('.user').hover();
  await chat.button('Copy Message').click();
  await expect.poll(() => workbench.clipboard).toBe('say **bold**');
});

test('a row that throws while it is drawn becomes plain data, and the page goes on', async () => {
  const { chat, sidebar, panels } = await openChat();
  await chat.send('say before');
  await chat.seeInChat('before', '.agent');
  await chat.turnEnds();
  // No server can send this, since items are parsed on arrival.
  const turnId = panels.sidebar.chat.transcript.lastTurnId;
  const item = { type: 'userMessage', id: 'odd', turnId, completed: true, payload: { nativeInputParts: 7 } };
  await sidebar.webview.postMessage({ type: 'facts', facts: [{ type: 'item', item }] });
  await chat.seeInChat('This could not be shown');
  await chat.send('say after');
  await expect.poll(() => chat.texts('.agent')).toEqual(['before', 'after']);
});

/** More turns than the browser draws at once, of which the newest page is loaded. */
async function openLongThread() {
  const opened = await openChat();
  const outside = await opened.outside({ isNew: true });
  for (let turn = 0; turn < 160; turn++) await outside.say(`say answer ${turn}.`);
  await opened.panels.reveal(opened.folders.all[0], outside.threadId);
  await opened.chat.seeInChat('answer 159.', '.agent');
  return opened;
}

/** A few frames on, when the turns that came near have been drawn at their real height. */
const isInView = row =>
  row.evaluate(async element => {
    for (let frame = 0; frame < 5; frame++) await new Promise(globalThis.requestAnimationFrame);
    const [box, frame] = [element, element.closest('.transcript')].map(one => one.getBoundingClientRect());
    return box.top >= frame.top && box.bottom <= frame.bottom;
  });

test('the view keeps its row while earlier turns are put above it, and goes back to the end', async () => {
  const { chat } = await openLongThread();
  const answers = chat.chat.locator('.agent');
  const first = answers.getByText(await answers.first().textContent(), { exact: true });
  const loaded = await answers.count();
  await chat.chat.locator('.transcript').evaluate(element => (element.scrollTop = 0));
  await expect.poll(() => answers.count()).toBeGreaterThan(loaded);
  await expect.poll(() => isInView(first)).toBe(true);
  await chat.button('Go to the end').click();
  await expect.poll(() => isInView(answers.last())).toBe(true);
});

test('sending in an idle thread brings the view back to the end', async () => {
  const { chat } = await openChat();
  await chat.send(`say ${'A paragraph.\n\n'.repeat(60)}The last one.`);
  await chat.seeInChat('The last one.', '.agent');
  await chat.turnEnds();
  await chat.chat.locator('.transcript').evaluate(element => (element.scrollTop = 0));
  await chat.button('Go to the end').waitFor();
  await chat.send('say Down here.');
  await expect.poll(() => isInView(chat.chat.locator('.agent', { hasText: 'Down here.' }))).toBe(true);
});

test('a match many turns back is brought into view', async () => {
  const { chat, panels } = await openLongThread();
  const own = panels.sidebar.chat;
  while (own.thread.transcript.hasOlder) await own.thread.loadOlder();
  const key = await chat.chat.locator('[data-row]:has(.agent)', { hasText: 'answer 49.' }).getAttribute('data-row');
  own.emit('message', { type: 'revealRow', key });
  await chat.seeInChat('answer 49.', '.found');
  await expect.poll(() => isInView(chat.chat.locator('.found'))).toBe(true);
});

test('the end stays in view when a turn folds its steps and lists its files at once', async () => {
  const { chat, box } = await openChat();
  const edit = path => call(path, 'edit', { content: [{ type: 'diff', path, newText: 'new' }] });
  const steps = [...'abcdefgh'].map(edit);
  const answer = `say ${'A paragraph.\n\n'.repeat(25)}The last one.`;
  await chat.send([...steps, 'sh touch a b c d e f g h', answer, 'wait go'].join(' ; '));
  await chat.seeInChat('The last one.', '.agent');
  await expect.poll(() => isInView(chat.chat.locator('.agent p').last())).toBe(true);
  // The browser may report a scroll before the change of size that caused it. Here it always does.
  await chat.chat.locator('.transcript').evaluate(element => {
    const reportScroll = () => element.dispatchEvent(new Event('scroll'));
    new globalThis.MutationObserver(reportScroll).observe(element, { childList: true, subtree: true });
  });
  box.write('project/go', '');
  await chat.seeInChat('Changed 8 files', '.changes');
  await expect.poll(() => isInView(chat.chat.locator('.changes'))).toBe(true);
  expect(await chat.button('Go to the end').count()).toBe(0);
});

test('a sent selection is a chip that opens its lines', async () => {
  const { chat, outside, folder } = await openChat({ files: { 'a.ts': 'one\ntwo\n' } });
  await chat.send('say first');
  await chat.seeInChat('first', '.agent');
  const input = ['say so', 'a.ts:2\n```ts\ntwo\n```'].map(text => ({ type: 'text', text }));
  await (await outside()).say('', { input });
  await chat.button('a.ts:2').click();
  await expect
    .poll(() => workbench.executed.find(([id]) => id === 'vscode.open')?.slice(1))
    .toMatchObject([{ fsPath: `${folder}/a.ts` }, { selection: { start: { line: 1 } } }]);
});
