import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { worktreeProject } from '../../../../support/worktreeProject.mjs';

const including = name => worktreeProject({ '.gitignore': `${name}\n`, '.worktreeinclude': `${name}/\n`, 'src/a': '' });

test("an included virtual environment imports the worktree's code, and the folder's own stays as it is", async () => {
  const { folder, start } = await including('.venv');
  const venvOf = root => ({
    '.venv/pyvenv.cfg': 'home = /usr/bin\n',
    '.venv/bin/pytest': `#!${root}/.venv/bin/python\n`,
    '.venv/lib/site-packages/__editable__.shop.pth': `${root}/src\n${folder.root}-shared/src\n`,
    '.venv/lib/site-packages/__editable___shop_finder.py': `MAPPING = {'shop': '${root}/shop'}\n`,
  });
  folder.write(venvOf(folder.root));
  const thread = await start();
  expect(thread.notices).toEqual([]);
  for (const tree of [thread, folder])
    for (const [file, text] of Object.entries(venvOf(tree.root))) expect(tree.read(file)).toBe(text);
});

test('a launcher that cannot be rewritten, and a link to a part of the folder, are named', async () => {
  const { folder, start } = await including('env');
  folder.write({ 'env/pyvenv.cfg': '', 'env/Scripts/pytest.exe': `MZ\0#!${folder.root}/env/Scripts/python.exe` });
  fs.symlinkSync(path.join(folder.root, 'src'), path.join(folder.root, 'env/linked'));
  fs.symlinkSync('../src', path.join(folder.root, 'env/relative'));
  const [notice] = (await start()).notices;
  expect(/lead back to the folder.*: (.*?)\. Leave/.exec(notice)[1].split(', ').sort()).toEqual([
    'env/Scripts/pytest.exe',
    'env/linked',
  ]);
});
