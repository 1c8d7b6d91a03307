// What an agent sends when it replays a conversation.
import type { Sandbox } from './sandbox.mjs';

const chunk = (sessionUpdate: string) => (text: string, messageId?: string) => ({
  sessionUpdate,
  messageId,
  content: { type: 'text', text },
});
export const [asked, said] = [chunk('user_message_chunk'), chunk('agent_message_chunk')];

export const called = (toolCallId: string, fields: object) => ({
  sessionUpdate: 'tool_call',
  toolCallId,
  title: toolCallId,
  status: 'completed',
  ...fields,
});

export const ran = (command: string, output: string) =>
  called(command, { kind: 'execute', rawInput: { command }, rawOutput: { output, exitCode: 0 } });

export const edited = (path: string, oldText: string, newText: string) =>
  called(`edit ${path}`, { kind: 'edit', content: [{ type: 'diff', path, oldText, newText }] });

/** Gives the variables with which the fake agent has these sessions in its own history. */
export const fakeHistory = (
  box: Sandbox,
  sessions: { sessionId: string; title?: string; updatedAt?: string; updates: object[] }[],
  name = 'history',
) => ({ FAKE_HISTORY: box.write(`${name}.json`, JSON.stringify(sessions)) });
