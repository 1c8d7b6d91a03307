import { expect, test } from 'vitest';
import { executeSlashCommand } from '../../../../src/client/dotcraft/slashCommands';

const replies = {
  'command/list': { commands: [{ name: '/review' }] },
  'command/execute': { handled: true, expandedPrompt: 'Review this.' },
  'skills/list': { skills: [{ name: 'review' }, { name: 'notes' }, { name: 'old', enabled: false }, {}] },
};

async function execute(text, capabilities) {
  const sent = [];
  const request = async (method, params) => (sent.push([method, params]), replies[method]);
  return { result: await executeSlashCommand({ capabilities, request }, { thread: { id: 't1' } }, text), sent };
}

test.each([
  ['/review  a.ts b.ts', ['a.ts', 'b.ts']],
  ['/review this\nif (a)\n  b();', ['this', '\nif (a)\n  b();']],
])("a command's words are its arguments, and its further lines stay as they are: %j", async (text, words) => {
  const { result, sent } = await execute(text, { commandManagement: true });
  expect(sent.at(-1)).toEqual(['command/execute', { threadId: 't1', command: '/review', arguments: words }]);
  expect(result.input).toEqual([{ type: 'text', text: 'Review this.' }]);
});

test.each(['/goal Ship it', '/compact', '/review', '/notes'])(
  '%s is a plain message without its capability',
  async text => {
    expect(await execute(text, {})).toEqual({ result: undefined, sent: [] });
  },
);

test('a command goes before a skill of its name, and a skill that is switched off is none', async () => {
  const both = { commandManagement: true, skillsManagement: true };
  expect((await execute('/review', both)).result.input).toEqual([{ type: 'text', text: 'Review this.' }]);
  expect((await execute('/notes', both)).result.input).toEqual([{ type: 'skillRef', name: 'notes' }]);
  expect((await execute('/old', both)).result).toBeUndefined();
});
