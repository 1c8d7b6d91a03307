import { expect, onTestFinished, test } from 'vitest';
import { Completions } from '../../../../../../src/hosts/extension/chat/context/completions';
import { workbench } from '../../../../../fakes/vscode.mjs';
import { sandbox } from '../../../../../support/fixtures.mjs';

async function complete(chat, typed) {
  const completions = new Completions();
  onTestFinished(() => completions.dispose());
  let last;
  await completions.complete(chat, typed, found => (last = found.map(({ text }) => text)));
  return last;
}

test("@ leaves out .git, .craft and what the user's settings hide", async () => {
  workbench.reset({ settings: { 'search.exclude': { '**/node_modules': true, shown: false } } });
  const names = ['.git/lock', '.craft/lock', 'node_modules/a/lock', 'shown/lock', '.hidden/lock'];
  const checkout = sandbox().folder('project', Object.fromEntries(names.map(name => [name, ''])));
  expect(await complete({ checkout }, '@lock')).toEqual(['@shown/lock', '@.hidden/lock']);
});

test('/ puts the commands that begin with the text first', async () => {
  const commands = ['/preview', '/help', '/review'].map(name => ({ name }));
  const ownFolder = { client: { capabilities: { commandManagement: true }, request: async () => ({ commands }) } };
  expect(await complete({ ownFolder, agent: {} }, '/rev')).toEqual(['/review', '/preview']);
});
