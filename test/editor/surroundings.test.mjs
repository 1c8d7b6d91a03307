import fs from 'node:fs';
import { expect, test } from 'vitest';
import { Project } from '../support/cliProject.mjs';
import { devServer } from '../support/devServer.mjs';
import { editorSuite } from '../support/editorSuite.mjs';
import { signal, until } from '../support/sandbox.mjs';

const suite = editorSuite(({ box }) => void box.useFakeAgent());
const { box } = suite;
const project = new Project(box, { a: 'base\n' }).commitAll();

test("a thread's server shows with its address until it is stopped, and its terminal has the same port", async () => {
  const server = devServer(box);
  box.write('serve.sh', server.line);
  await project.json('run', '--worktree', `sh touch b && sh ${box.root}/serve.sh ; say It is served.`);
  const window = await suite.windowOn(project.root);
  await window.openThread(/touch b/);
  const link = window.chat.getByRole('link', { name: `localhost:${server.port()}` });
  await link.waitFor();
  const opened = window.page.context().waitForEvent('page');
  await link.click();
  const tab = await opened;
  // The editor is a remote one, so it opens the port's forwarded address.
  await tab.waitForURL(`**/proxy/${server.port()}/`);
  await tab.close();

  await window.button(`Stop the Server on Port ${server.port()}`).click();
  await link.waitFor({ state: 'detached' });
  expect(server.isRunning()).toBe(false);

  await window.chat.getByRole('button', { name: /^Worktree: / }).click();
  await window.choice('Open Terminal').click();
  const terminal = window.page.locator('.terminal-wrapper.active');
  await terminal.locator('.xterm-rows').filter({ hasText: /[$#]/ }).waitFor();
  await terminal.click();
  await window.page.keyboard.type(`echo $PORT >${box.root}/port\n`);
  expect(await until(() => fs.readFileSync(`${box.root}/port`, 'utf8'))).toBe(`${server.port()}\n`);
});

test('a turn that a crash has cut off can be tried again', async () => {
  const window = await suite.windowOn(project.root);
  await window.newThread();
  await window.send('say begun ; think so ; wait go ; say finished');
  await window.seeInChat('so', '.reasoning');
  signal(box.workspaceLock(project.root).pid, 'SIGKILL');
  await window.button('Restart').click();
  await window.button('Retry').waitFor();
  project.write('go');
  await window.button('Retry').click();
  await window.seeInChat('finished', '.agent');
  expect(await window.button('Retry').count()).toBe(0);
});
