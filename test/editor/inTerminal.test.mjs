import { expect, test } from 'vitest';
import { editorSuite } from '../support/editorSuite.mjs';
import { asked, fakeHistory, said } from '../support/replays.mjs';
import { fake } from '../support/sandbox.mjs';

const first = [asked('Fix the sum'), said('Fixed.')];
const record = (box, sessionId, updates) => fakeHistory(box, [{ sessionId, title: sessionId, updates }]);

// Its name makes it an agent that has a command line, which here only waits.
const suite = editorSuite(({ box }) => {
  const script = [
    '#!/bin/sh',
    `[ "$1" = cli ] && exec '${process.execPath}' -e 'console.log("Resumed"); setInterval(() => {}, 1e6)' in-terminal`,
    `exec '${process.execPath}' '${fake('agent.mjs')}'`,
  ];
  const command = box.write('bin/codex-acp', script.join('\n'), { mode: 0o755 });
  const FAKE_OFFERS = JSON.stringify({
    modes: { currentModeId: 'read-only', availableModes: [{ id: 'read-only', name: 'Read only' }] },
  });
  box.useAgents({ codex: { command, env: { ...record(box, 'none', []), FAKE_OFFERS } } });
});
const { box } = suite;
const folder = box.workspace('project');
const inTerminal = () => box.pids(/in-terminal/);

async function continueInTerminal(sessionId) {
  record(box, sessionId, first);
  const window = await suite.windowOn(folder);
  await box.cli(['import', sessionId, '--agent', 'codex'], { cwd: folder });
  await window.openThread(sessionId);
  await window.command('DotCraft: Continue in Terminal');
  await window.page.locator('.terminal-wrapper.active').filter({ hasText: 'Resumed' }).waitFor();
  expect(inTerminal()).toHaveLength(1);
  record(box, sessionId, [...first, asked('And the tax'), said('Said there.')]);
  return window;
}

test('a message asks before it closes the terminal, and goes after what was said there', async () => {
  const window = await continueInTerminal('sending');
  await window.send('say Said here.');
  await window.dialogButton('Cancel').click();
  await expect.poll(() => window.draft()).toBe('say Said here.');
  expect(inTerminal()).toHaveLength(1);

  await window.composer.press('Enter');
  await window.dialogButton('Close the Terminal and Send').click();
  await expect.poll(() => window.texts('.agent')).toEqual(['Fixed.', 'Said there.', 'Said here.']);
  await expect.poll(inTerminal).toEqual([]);
});

test("a reload ends the terminal's agent, and what was said there goes before the next message", async () => {
  const window = await continueInTerminal('reloading');
  await window.reload();
  await expect.poll(inTerminal).toEqual([]);
  await window.openThread('reloading');
  await window.send('say Said here.');
  await window.dialogButton('Send Anyway').click();
  await expect.poll(() => window.texts('.agent')).toEqual(['Fixed.', 'Said there.', 'Said here.']);
});
