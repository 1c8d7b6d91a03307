import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { Drafts } from '../../../../../../src/hosts/extension/chat/drafts/drafts';
import { sandbox } from '../../../../../support/fixtures.mjs';

const [a, b] = ['a', 'b'].map(threadId => ({ root: '/project', threadId }));

function store() {
  const box = sandbox();
  const [folder, log] = [path.join(box.home, 'drafts'), []];
  const window = () => new Drafts(folder, line => log.push(line));
  const type = (place, text, drafts = window()) => (drafts.get(place).setText(text), drafts.dispose());
  return { box, folder, log, window, type };
}

test("two windows do not overwrite each other's drafts", () => {
  const { window, type } = store();
  const [first, second] = [window(), window()];
  type(a, 'in a', first);
  type(b, 'in b', second);
  expect([a, b].map(place => window().get(place).text)).toEqual(['in a', 'in b']);
});

test('what a page held before a reload wins over the file', () => {
  const { window, type } = store();
  type(a, 'older');
  const reloaded = window();
  reloaded.remember(a, 'typed last');
  expect(reloaded.get(a).text).toBe('typed last');
  reloaded.dispose();
});

test('a message that was on its way when the window went is back in the box', () => {
  const { window } = store();
  window().get(a).take('in flight');
  expect(window().get(a)).toMatchObject({ text: 'in flight', unconfirmed: { text: 'in flight' } });
});

test('an emptied draft leaves no file', () => {
  const { folder, type } = store();
  for (const text of ['something', '']) type(a, text);
  expect(fs.readdirSync(folder)).toEqual([]);
});

test.each([
  '{"version":',
  '{"version":2,"text":7}',
  '{"version":2,"text":"a","attachments":[],"outgoing":[7]}',
  '{"version":3,"text":"a","attachments":[]}',
  'null',
])('the damaged file %s gives an empty draft', content => {
  const { folder, window, type } = store();
  type(a, 'something');
  fs.writeFileSync(path.join(folder, fs.readdirSync(folder)[0]), content);
  expect(window().get(a).text).toBe('');
});

test('drafts of the first format are reported as not moved while they cannot be written', () => {
  const { box, folder, window } = store();
  box.write(folder, 'a file in the way');
  expect(window().migrate({ version: 1, entries: [['/project\na', { text: 'kept', attachments: [] }]] })).toBe(false);
});

test('what was picked for a new thread outlasts the window, until the thread is made', () => {
  const folder = sandbox().folder('drafts');
  const reopened = () => new Drafts(folder, () => {});
  const choices = { config: { mode: 'plan' }, worktree: { baseRef: 'main' } };
  reopened().get({ root: '/a' }).choose(choices);
  const drafts = reopened();
  expect(drafts.get({ root: '/a' }).choices).toEqual(choices);
  drafts.move(drafts.get({ root: '/a' }), { root: '/a', threadId: 'thread_1' });
  expect(fs.readdirSync(folder)).toEqual([]);
});
