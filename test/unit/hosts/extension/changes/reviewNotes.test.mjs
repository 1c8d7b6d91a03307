import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { ReviewNotes } from '../../../../../src/hosts/extension/changes/reviewNotes';
import { anchorAt } from '../../../../../src/state/codeAnchor';
import { sandbox } from '../../../../support/fixtures.mjs';

const thread = { path: '/project', threadId: 'a' };

function store() {
  const folder = path.join(sandbox().home, 'reviews');
  const files = () => fs.readdirSync(folder).map(name => path.join(folder, name));
  return { files, window: () => new ReviewNotes(folder) };
}

function add(notes, text) {
  const comment = { id: text, file: 'a.ts', side: 'after', anchor: anchorAt(['code'], 0, 0), text };
  notes.update(thread, ({ comments }) => ({ comments: [...comments, comment] }));
}

const texts = notes => notes.of(thread).comments.map(({ text }) => text);

test("two windows that comment on one thread lose none of each other's comments", () => {
  const { window } = store();
  const [first, second] = [window(), window()];
  add(first, 'one');
  add(second, 'two');
  add(first, 'three');
  expect(texts(window())).toEqual(['one', 'two', 'three']);
});

test('a file that cannot be read is kept beside the new one', () => {
  const { window, files } = store();
  add(window(), 'one');
  fs.writeFileSync(files()[0], '{"version":2}');
  add(window(), 'two');
  expect(texts(window())).toEqual(['two']);
  expect(files().map(file => fs.readFileSync(file, 'utf8'))).toContain('{"version":2}');
});

test('a thread with nothing noted leaves no file', () => {
  const { window, files } = store();
  add(window(), 'one');
  window().update(thread, () => ({ comments: [] }));
  expect(files()).toEqual([]);
});
