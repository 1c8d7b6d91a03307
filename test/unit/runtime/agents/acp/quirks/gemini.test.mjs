import { expect, test } from 'vitest';
import { gemini } from '../../../../../../src/runtime/agents/acp/quirks/gemini';
import { sandbox } from '../../../../../support/fixtures.mjs';

test.each([
  [{}, 'undecided'],
  [{ '/work': 'TRUST_FOLDER' }, 'trusted'],
  [{ '/work/other': 'TRUST_PARENT' }, 'trusted'],
  [{ '/work/sh': 'TRUST_FOLDER' }, 'undecided'],
  [{ '/work': 'TRUST_FOLDER', '/work/shop': 'DO_NOT_TRUST' }, 'refused'],
])('with the rules %j, a folder is %s', (rules, state) => {
  const box = sandbox();
  box.write('home/.gemini/trustedFolders.json', JSON.stringify(rules));
  expect(gemini.trust.stateOf(box.env, '/work/shop')).toBe(state);
});

test('a list of trusted folders that is broken is left as it is', () => {
  const box = sandbox();
  box.write('home/.gemini/trustedFolders.json', '{ oops');
  expect(() => gemini.trust.grant(box.env, '/work')).toThrow('cannot be read as JSON');
});

test('its stored conversations are those that the user spoke in, in either format', async () => {
  const box = sandbox();
  const store = (name, ...records) =>
    box.write(`home/.gemini/tmp/shop/chats/session-${name}`, records.map(one => JSON.stringify(one)).join('\n'));
  const user = text => ({ type: 'user', content: [{ text }] });
  box.write('home/.gemini/projects.json', JSON.stringify({ projects: { '/work/shop': 'shop' } }));
  store('1.jsonl', { sessionId: 'a' }, user('<session_context>…'), user('Fix it'), { $set: { lastUpdated: 'later' } });
  store('2.json', { sessionId: 'b', summary: 'Summed up', messages: [{ type: 'user', content: 'Old' }] });
  store('3.jsonl', { sessionId: 'unused' }, user('<session_context>…'));
  store('4.jsonl', { sessionId: 'helper', kind: 'subagent' }, user('Help'));
  box.write('home/.gemini/tmp/shop/chats/session-5.jsonl', '{"sessionId":"to');
  expect(await gemini.storedConversations(box.env, '/work/shop')).toMatchObject([
    { id: 'a', title: 'Fix it', updatedAt: 'later' },
    { id: 'b', title: 'Summed up' },
  ]);
});
