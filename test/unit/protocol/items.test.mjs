import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseItem } from '../../../src/protocol/items';
import { outline } from '../../../src/state/outline';
import { reduceTranscript } from '../../../src/state/transcript';
import { linesOf } from '../../support/fixtures.mjs';

const parse = (type, payload) => parseItem({ id: 'i', type, status: 'completed', payload }, 't');

test("a tool's own structured content is not taken for file changes", () => {
  const { payload } = parse('toolResult', { callId: 'c', result: 'ok', structuredContent: { changes: 1 } });
  expect(payload).toEqual({ callId: 'c', result: 'ok' });
});

test('a payload that does not fit its type is kept as plain text', () => {
  expect(parse('agentMessage', { text: 7 })).toMatchObject({
    type: 'unreadable',
    payload: { text: '{\n  "text": 7\n}' },
  });
});

test('any value in any field of any item still gives a transcript that can be read', () => {
  const types = [
    'userMessage',
    'agentMessage',
    'toolCall',
    'toolResult',
    'commandExecution',
    'systemNotice',
    'newThing',
  ];
  const fields = ['text', 'callId', 'arguments', 'nativeInputParts', 'structuredContent', 'contentItems', 'exitCode'];
  const payloads = fc.oneof(fc.jsonValue(), fc.dictionary(fc.constantFrom(...fields), fc.jsonValue({ maxDepth: 2 })));
  fc.assert(
    fc.property(fc.constantFrom(...types), payloads, (type, payload) => {
      const history = { turns: [], items: [parse(type, payload)], hasOlder: false };
      const transcript = reduceTranscript(undefined, { type: 'snapshot', thread: {}, history, activeItems: [] });
      expect([...outline(transcript.chunks, 't').keys()]).toEqual(['t']);
      expect(linesOf(transcript)).toHaveLength(1);
    }),
    { seed: 11, numRuns: 1000 },
  );
});
