import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test, vi } from 'vitest';
import { startRegistry } from '../fakes/npmRegistry.mjs';
import { editorSuite } from '../support/editorSuite.mjs';
import { configureGemini, MODEL_KEY } from '../support/realAgents.mjs';
import { fake } from '../support/sandbox.mjs';
import { startModel } from '../support/scriptedModel.mjs';
import { geminiCli } from '../tools/programs.mjs';
import { findOnPath } from '../../scripts/project.mjs';

let model;
// The home has no agent and no key: only Node and npm, and what keeps npm and Gemini CLI on loopback.
const suite = editorSuite(async ({ box }) => {
  model = await startModel(box);
  const registry = await startRegistry(box, path.resolve(geminiCli(), '../../@google/gemini-cli'));
  box.write('home/.npmrc', `registry=${registry}\nupdate-notifier=false\nignore-scripts=true\n`);
  fs.symlinkSync(process.execPath, path.join(box.bin, 'node'));
  fs.symlinkSync(findOnPath('npm'), path.join(box.bin, 'npm'));
  const env = { ...configureGemini(box, model), npm_config_offline: 'false', PATH: box.env.PATH };
  const exports = Object.entries(env).map(([name, value]) => `export ${name}='${value}'\n`);
  box.write('home/.profile', exports.join(''));
  return { settings: { 'dotcraft.trace': true } };
});
const { box } = suite;

const filesWith = (text, folder) =>
  execFileSync('grep', ['-rlF', '--exclude-dir=node_modules', text, folder], { encoding: 'utf8' }).trim().split('\n');

test('from an empty home, clicks and a key lead to an answer from Gemini CLI', { timeout: 240_000 }, async () => {
  model.on('Say hello', ['Hello from the model.']);
  const window = await suite.editor.open(box.folder('project', { 'a.txt': '' }));
  await window.seeStatus('Set Up');
  await window.chatCommand('DotCraft: Focus Chat');
  await window.chat.locator('.banner .primary').click();
  await window.chat.getByTitle('Install Gemini CLI').click();
  await window.page.locator('.monaco-dialog-box').filter({ hasText: '@google/gemini-cli@0.72.0' }).waitFor();
  await window.dialogButton('Install').click();
  await window.page.locator('.terminal-wrapper.active').waitFor();
  await window.button('Choose Agent: Gemini CLI').waitFor({ timeout: 120_000 });

  await window.send('Say hello');
  await window.seeInChat('not signed in', '.banner');
  await window.chat
    .locator('.sign-in')
    .getByRole('button', { name: /Gemini API key/i })
    .click();
  await window.page.locator('.quick-input-box input[type="password"]').fill(MODEL_KEY);
  await window.page.keyboard.press('Enter');
  await window.seeInChat('Hello from the model.', '.agent');
  expect(model.requests.at(-1).headers['x-goog-api-key']).toBe(MODEL_KEY);

  await window.turnEnds();
  const holders = filesWith(MODEL_KEY, box.root);
  expect(holders).toEqual([expect.stringMatching(/\/home\/\.craft\/.*keys/)]);
  expect(fs.statSync(holders[0]).mode & 0o077).toBe(0);
});

test('Choose Agent leads to the agents file, which completes its keys and reports a mistake', async () => {
  const window = await suite.windowOn(box.workspace('other'));
  await window.newThread();
  await window.command('DotCraft: Choose Agent…');
  await window.choice('Install Codex').waitFor();
  expect(await window.quickInput.getAttribute('placeholder')).toContain('not a sandbox');
  await window.enter('Open Agents File');
  await window.tab('acp-agents.json').waitFor();
  await window.typeInEditor('Control+Home', '');
  await window.page.keyboard.press('End');
  const suggestion = window.page.locator('.suggest-widget .monaco-list-row').filter({ hasText: 'mcpServers' });
  await vi.waitFor(async () => {
    await window.page.keyboard.press('Escape');
    await window.page.keyboard.press('Control+Space');
    await suggestion.waitFor({ timeout: 3000 });
  }, 45_000);
  await window.page.keyboard.press('Escape');
  box.write('home/.craft/acp-agents.json', '{\n"agents": oops}');
  await window.seeInChat('line 2', '.banner');
  box.useFakeAgent();
  await window.chat.locator('.banner').filter({ hasText: 'line 2' }).waitFor({ state: 'detached' });
  await window.button('Choose Agent: fake').waitFor();
});

test("a sign-in's terminal saves no file, stays after a failure, and after a success the message that waited is sent", async () => {
  const script = [
    '#!/bin/sh',
    'if [ "$1" = login ]; then',
    "  printf 'Code: '; read -r code",
    '  [ "$code" = 1234 ] || { echo Refused; exit 3; }',
    '  echo "$code" > ~/code; exit',
    'fi',
    '[ -f ~/code ] || export FAKE_LOGGED_OUT=1',
    `exec node '${fake('agent.mjs')}'`,
  ];
  const methods = [{ id: 'code', name: 'With a code', type: 'terminal', args: ['login'] }];
  const command = box.write('bin/coded', script.join('\n'), { mode: 0o755 });
  box.useAgents({ coded: { command, env: { FAKE_AUTH_METHODS: JSON.stringify(methods) } } });
  const folder = box.workspace('other', { 'draft.txt': 'saved' });
  const window = await suite.windowOn(folder);
  await window.newThread();
  await window.button('Choose Agent: coded').waitFor();
  await window.send('say welcome');
  await window.seeInChat('not signed in', '.banner');
  await window.openFile('draft.txt');
  await window.typeInEditor('Control+End', ', and more');
  const terminal = window.page.locator('.terminal-wrapper.active');
  const signInWith = async code => {
    await window.button('With a code').click();
    await terminal.filter({ hasText: 'Code:' }).click();
    await window.page.keyboard.type(`${code}\n`);
  };

  await signInWith('0000');
  await window.seeInChat('Signing in failed', '.banner');
  await terminal.filter({ hasText: /Refused.*Exit.code.3/ }).press('Enter');
  await terminal.waitFor({ state: 'detached' });
  await signInWith('1234');
  await window.seeInChat('welcome', '.agent');
  expect(fs.readFileSync(path.join(folder, 'draft.txt'), 'utf8')).toBe('saved');
  expect(await window.editorText()).toBe('saved, and more');
  expect(fs.readFileSync(path.join(box.home, 'code'), 'utf8')).toBe('1234\n');
});
