import { expect, test } from 'vitest';
import { factOf } from '../../../src/client/threads/facts';
import { parseItem } from '../../../src/protocol/items';
import { reduceTranscript } from '../../../src/state/transcript';
import { linesOf } from '../../support/fixtures.mjs';

const item = (id, type, status, payload) => ({ id, turnId: 't', type, status, payload });
const parsed = items => items.map(one => parseItem(one, 't'));
const snapshot = (items, activeItems = []) =>
  reduceTranscript(undefined, {
    type: 'snapshot',
    thread: { id: 'x', status: 'active' },
    history: { turns: [{ id: 't', status: 'running' }], items: parsed(items), hasOlder: true },
    activeItems: parsed(activeItems),
  });
const after = (state, method, params) => reduceTranscript(state, factOf({ method, params }));

const long = snapshot(
  Array.from({ length: 1050 }, (_, id) => item(`i${id}`, 'agentMessage', 'completed', { text: 'x' })),
  [item('open', 'agentMessage', 'started', { text: 'a' })],
);

test('a delta touches no row', () => {
  const streamed = after(long, 'item/agentMessage/delta', { turnId: 't', itemId: 'open', delta: 'b' });
  expect(streamed.chunks).toBe(long.chunks);
  expect(linesOf(streamed).at(-1)).toBe('agent: ab');
});

test('a new item touches only the last chunk', () => {
  const grown = after(long, 'item/started', { item: item('new', 'agentMessage', 'started') });
  expect(grown.chunks.filter(chunk => !long.chunks.includes(chunk))).toHaveLength(1);
});

test('a call that is split across pages is one row, and a late start does not reopen it', () => {
  const result = item('b', 'toolResult', 'completed', { callId: 'c', success: true });
  const older = [
    item('a', 'toolCall', 'completed', { callId: 'c', toolName: 'ReadFile', arguments: { path: 'f' } }),
    item('k', 'userMessage', 'completed', { text: 'hidden', triggerKind: 'kickoff' }),
  ];
  const state = reduceTranscript(snapshot([result]), {
    type: 'older',
    history: { turns: [], items: parsed(older), hasOlder: false },
  });
  expect(linesOf(after(state, 'item/started', { item: { ...result, status: 'started' } }))).toEqual(['read f: done']);
});

test('a retry holds the turn up only until it moves on', () => {
  const retrying = after(long, 'system/event', { kind: 'streamError', message: 'attempt 2' });
  expect(retrying.holdUp).toEqual({ kind: 'streamError', text: 'attempt 2' });
  expect(
    after(retrying, 'item/agentMessage/delta', { turnId: 't', itemId: 'open', delta: 'b' }).holdUp,
  ).toBeUndefined();
});
