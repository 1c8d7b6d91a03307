import { expect, test } from 'vitest';
import { executeSlashCommand } from '../../../../src/client/dotcraft/slashCommands';

test.each([
  ['/review  a.ts b.ts', ['a.ts', 'b.ts']],
  ['/review this\nif (a)\n  b();', ['this', '\nif (a)\n  b();']],
])("a command's words are its arguments, and its further lines stay as they are: %j", async (text, words) => {
  const request = async (method, params) => (method === 'command/list' ? { commands: [{ name: '/review' }] } : params);
  const sent = await executeSlashCommand({ capabilities: { commandManagement: true }, request }, 'thread', text);
  expect(sent).toMatchObject({ command: '/review', arguments: words });
});
