// What a worktree needs beside its files, and what it must not leave behind in the folder.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { isRunning } from '../../../../support/sandbox.mjs';
import { worktreeProject } from '../../../../support/worktreeProject.mjs';

async function setUpWith(command, files = {}) {
  const project = await worktreeProject({ a: 'old\n', ...files });
  await project.client.request('worktree/setup/update', { command });
  const thread = await project.start();
  await expect.poll(async () => (await thread.status()).setup.status).toBe('succeeded');
  return { ...project, thread };
}

test("hooks that a set-up has tied to its worktree still run the folder's commits after Discard", async () => {
  const hook = '"$(git rev-parse --git-path hooks)/pre-commit"';
  const install = `printf '#!/bin/sh\\nsh %s/lint\\n' "$PWD" > ${hook}; chmod +x ${hook}`;
  const { folder, thread } = await setUpWith(install, { lint: 'touch .git/linted' });
  await thread.call('worktree/discard');
  folder.commit({ a: 'new\n' });
  expect(fs.existsSync(path.join(folder.root, '.git/linted'))).toBe(true);
});

test("Husky's ignored folder is there for the agent's own commits", async () => {
  const { box, folder, start } = await worktreeProject({ '.gitignore': '.husky/_\n' });
  box.write(path.join(folder.root, '.husky/_/pre-commit'), '#!/bin/sh\necho Refused; exit 1\n', { mode: 0o755 });
  folder.git('config', 'core.hooksPath', '.husky/_');
  const thread = await start();
  expect(() => thread.commit({ a: '' })).toThrow();
});

test('a service that the set-up has started lives until Discard', async () => {
  const { thread } = await setUpWith('sleep 60 >/dev/null 2>&1 & echo $! > pid', { '.gitignore': 'pid\n' });
  const pid = Number(thread.read('pid'));
  expect(isRunning(pid)).toBe(true);
  await thread.call('worktree/discard');
  await expect.poll(() => isRunning(pid)).toBe(false);
});

test('an included link that leads out of the folder still leads to its file', async () => {
  const { box, folder, start } = await worktreeProject({ '.gitignore': '.env\n', '.worktreeinclude': '.env\n' });
  box.write('secrets/env', 'KEY=1\n');
  fs.symlinkSync('../secrets/env', path.join(folder.root, '.env'));
  expect((await start()).read('.env')).toBe('KEY=1\n');
});

test('a .worktreeinclude in UTF-16 is named, and a suggestion with comments is read', async () => {
  const { client, start } = await worktreeProject({
    '.worktreeinclude': Buffer.from('\ufeff.env\r\n', 'utf16le'),
    '.craft/environments/environment.json': '\ufeff{\r\n  // Installs\r\n  "setup": { "script": "make deps" },\r\n}',
  });
  expect((await start()).notices).toEqual([expect.stringMatching(/\.worktreeinclude.*UTF-8/)]);
  expect((await client.request('worktree/options', {})).suggestion.command).toBe('make deps');
});
