import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { FileSession } from '../../../../../src/runtime/checkouts/files/fileSession';
import { WorkspaceFiles } from '../../../../../src/runtime/checkouts/files/workspaceFiles';
import { sandbox } from '../../../../support/fixtures.mjs';

function setUp(contents = {}) {
  const box = sandbox();
  const root = box.folder('project', contents);
  const file = path.join(root, 'a.txt');
  return {
    box,
    root,
    file,
    session: new FileSession(new WorkspaceFiles(root)),
    disk: () => fs.readFileSync(file, 'utf8'),
  };
}

test('a BOM, CRLF and emoji are kept, and the agent sees no BOM', async () => {
  const { session, disk } = setUp({ 'a.txt': '\uFEFF🌍 one\r\ntwo\r\nthree\r\n' });
  expect(await session.read('a.txt', 1, 2)).toBe('🌍 one\r\ntwo\r\n');
  await session.write('a.txt', '🌍 one\n2 🎉\n');
  expect(disk()).toBe('\uFEFF🌍 one\r\n2 🎉\r\n');
});

test('a file that does not exist yet reads as missing, and is created with its folder', async () => {
  const { session, root } = setUp();
  await expect(session.read('new/b.txt')).rejects.toMatchObject({ kind: 'missing' });
  await session.write('new/b.txt', 'fresh');
  expect(fs.readFileSync(path.join(root, 'new/b.txt'), 'utf8')).toBe('fresh');
});

test('anything but UTF-8 is refused and left as it is', async () => {
  const bytes = Buffer.from('caf\xe9', 'latin1');
  const { session, file } = setUp({ 'a.txt': bytes });
  await expect(session.read('a.txt')).rejects.toThrow('not valid UTF-8');
  await expect(session.write('a.txt', 'x')).rejects.toThrow('not valid UTF-8');
  expect(fs.readFileSync(file)).toEqual(bytes);
});

test('paths outside the folder are refused, through links too', async () => {
  const { box, session, root } = setUp();
  const outside = box.folder('project-other', { 'secret.txt': 'secret' });
  fs.symlinkSync(outside, path.join(root, 'door'), 'junction');
  fs.symlinkSync(path.join(outside, 'absent.txt'), path.join(root, 'dangling'));
  for (const name of [
    '../project-other/secret.txt',
    path.join(outside, 'secret.txt'),
    'door/secret.txt',
    'door/new/b.txt',
    'dangling',
  ]) {
    await expect(session.read(name)).rejects.toThrow('outside the workspace');
    await expect(session.write(name, 'x')).rejects.toThrow('outside the workspace');
  }
  expect(fs.readdirSync(outside)).toEqual(['secret.txt']);
});
