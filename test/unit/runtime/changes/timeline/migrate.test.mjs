// The fixture is what the release with format 1 left when it was killed during one thread's turn and another's undo.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { inRoot } from '../../../../../scripts/project.mjs';
import { changesFolder } from '../../../../../src/runtime/changes/store/layout';
import { sandbox } from '../../../../support/fixtures.mjs';
import { startServer } from '../../../../support/inProcessServer.mjs';
import { numbered, readTree } from '../../../../support/trees.mjs';

const stored = JSON.parse(fs.readFileSync(inRoot('test/stored/changes-v1.json'), 'utf8'));

async function upgraded(damage = () => {}) {
  const box = sandbox();
  const root = box.folder('project', stored.project);
  const store = changesFolder(box.home, root);
  for (const [folder, files] of [
    [path.join(box.home, 'threads'), stored.threads],
    [store, stored.changes],
  ])
    for (const [name, content] of Object.entries(files))
      box.write(
        path.join(folder, name),
        content.base64 ? Buffer.from(content.base64, 'base64') : content.replaceAll('$ROOT', root),
      );
  damage(path.join(store, 'threads', stored.threadIds.edited));
  const start = async () => {
    const server = startServer(box);
    const { client } = await server.viewer();
    const ask = (thread, method, params) =>
      client.request(`changes/${method}`, { threadId: stored.threadIds[thread], ...params });
    const listed = async thread =>
      (await ask(thread, 'list')).turns.map(({ state, files }) => `${state}: ${files.map(file => file.path)}`);
    return { server, client, ask, listed };
  };
  return { root, start, files: () => readTree(root), ...(await start()) };
}

test('turns of format 1 can be reviewed, undone and redone, also after tidying and a restart', async () => {
  const { root, files, start, ...first } = await upgraded();
  expect(await first.listed('edited')).toEqual(['applied: key,list,there', 'undone: other']);
  await (await first.server.runtime.checkouts.store()).tidy();
  await first.server.runtime.close();

  const { ask, client } = await start();
  const { contentId } = await ask('edited', 'patch', { wholeThread: true });
  const patch = Buffer.from((await client.request('changes/content', { contentId })).base64, 'base64').toString();
  expect(patch.match(/^[+-]\w+$/gm)).toEqual(['-secret', '-2', '+two']);

  await ask('edited', 'undo');
  expect(files()).toMatchObject({ list: `file ${numbered(20)}`, moved: `file ${numbered(9)}`, key: 'file secret\n' });
  expect(fs.statSync(path.join(root, 'key')).mode & 0o777).toBe(0o600);
  for (let step = 0; step < 3; step++) await ask('edited', 'redo');
  expect(files()).toMatchObject({ list: `file ${numbered(20, { 2: 'two', 18: 'eighteen' })}`, other: 'file new\n' });
  await ask('edited', 'undo');
  await ask('edited', 'undo');
  expect(files()).toMatchObject({ list: `file ${numbered(20)}`, other: 'file old\n' });
});

test('the undo and the turn that it left unfinished are ended', async () => {
  const { ask, listed, files } = await upgraded();
  expect(await listed('undoing')).toEqual([expect.stringMatching(/^undone: many\/1,/)]);
  expect(Object.keys(files()).sort()).toEqual(['cutOff', 'list', 'other', 'there']);
  expect(await ask('undoing', 'redo')).toMatchObject({ written: 9 });
  expect(await ask('cutOff', 'undo')).toMatchObject({ written: 1 });
  expect(files().cutOff).toBeUndefined();
});

test("a damaged state file costs only that thread's redo", async () => {
  const { ask, files } = await upgraded(folder => fs.truncateSync(path.join(folder, 'state.json'), 30));
  await expect(ask('edited', 'redo')).rejects.toThrow('nothing to redo');
  expect(await ask('edited', 'undo')).toMatchObject({ written: 0, unchanged: ['other'] });
  await ask('edited', 'undo');
  expect(files().list).toBe(`file ${numbered(20)}`);
  expect(await ask('undoing', 'redo')).toMatchObject({ written: 9 });
});
