import { expect, test } from 'vitest';
import { chatSuite } from '../support/chatSuite.mjs';
import { asked, fakeHistory, said } from '../support/replays.mjs';
import { fake } from '../support/sandbox.mjs';

const { openChat } = chatSuite();

const agentWith = (box, name, title) => {
  const sessions = [{ sessionId: name, title, updates: [asked(`To ${name}`), said(`From ${name}`)] }];
  return { command: process.execPath, args: [fake('agent.mjs'), name], env: fakeHistory(box, sessions, name) };
};
const prepare = ({ box }) =>
  box.useAgents({ first: agentWith(box, 'first', 'Fix the sum'), second: agentWith(box, 'second', 'Write docs') });

test("the empty chat lists its agent's conversations, and a click makes one a thread that cannot be undone", async () => {
  const { chat, box } = await openChat({ prepare });
  await chat.chat.getByRole('button', { name: /Fix the sum/ }).dblclick();
  await chat.chat.getByText('From first').waitFor();
  await chat.chat.getByText('cannot be undone').waitFor();
  expect(box.pids(/agent\.mjs second/)).toEqual([]);
});

test('Open Thread asks the agents that do not run only when that is picked', async () => {
  const { chat, user } = await openChat({ prepare });
  void user.command('openThread');
  const { items } = await user.sees('pick', 'Open Thread');
  expect(items.map(({ label }) => label)).not.toContain('Write docs');
  await user.chooses('pick', 'Look in');
  await user.chooses('pick', 'Write docs');
  await chat.chat.getByText('From second').waitFor();
});
