import { expect, test } from 'vitest';
import { parseItem } from '../../../src/protocol/items';
import { foldOf, headingOf, nest, outline } from '../../../src/state/outline';
import { prependItems } from '../../../src/state/rows';

const item = (id, type, payload) => parseItem({ id, type, status: 'completed', payload }, 't');
const said = (id, text = id) => item(id, 'agentMessage', { text });
const call = (callId, toolName, result) => [
  item(`${callId} call`, 'toolCall', { callId, toolName, arguments: {} }),
  item(`${callId} result`, 'toolResult', { callId, success: true, ...result }),
];
const edit = path =>
  call(path, 'EditFile', { structuredContent: { kind: 'fileChange', changes: [{ path, kind: 'update' }] } });
const chunksOf = (...items) => prependItems([], items.flat());
const blocksOf = (...items) =>
  outline(chunksOf(...items), 't')
    .get('t')
    .flatMap(({ blocks }) => blocks.map(({ kind, rows }) => `${rows.length} ${kind}`));

test('runs of reads and searches are one block, and so are runs of edits', () => {
  const blocks = blocksOf(call('a', 'ReadFile'), call('b', 'GrepFiles'), edit('x'), edit('y'), said('done'));
  expect(blocks).toEqual(['2 lookups', '2 edits', '1 row']);
});

test('a read that failed is not hidden in a run', () => {
  const blocks = blocksOf(call('a', 'ReadFile'), call('b', 'ReadFile', { success: false }), call('c', 'ReadFile'));
  expect(blocks).toEqual(['1 lookups', '1 row', '1 lookups']);
});

test("a sub-agent's steps go under it from any chunk, and stay in place while its row is not loaded", () => {
  const read = (callId, subAgentId) => item(callId, 'toolCall', { callId, toolName: 'ReadFile', subAgentId });
  const many = Array.from({ length: 150 }, (_, index) => said(`m${index}`));
  const helper = item('start', 'subAgent', { id: 'helper' });
  const items = [
    helper,
    read('a', 'helper'),
    read('own'),
    read('b', 'helper'),
    many,
    read('c', 'helper'),
    read('d', 'older'),
  ];
  const [own, nesting] = nest(outline(chunksOf(...items), 't').get('t'));
  const callsIn = blocks =>
    blocks.filter(({ kind }) => kind === 'lookups').map(({ rows }) => rows.map(({ items }) => items.toolCall.id));
  expect(callsIn(nesting.get('t/subAgent/helper'))).toEqual([['a', 'b'], ['c']]);
  expect(callsIn(own.flatMap(({ blocks }) => blocks))).toEqual([['own'], ['d']]);
});

test('a finished turn folds its steps and short remarks, and keeps its answer and long messages', () => {
  const steps = ['a', 'b', 'c'].map(id => call(id, 'Exec'));
  const rows = chunksOf(
    said('remark'),
    steps[0],
    said('long', 'x'.repeat(400)),
    ...steps.slice(1),
    said('answer'),
  ).flat();
  const { hidden } = foldOf(rows);
  expect(rows.map(({ key }) => key).filter(key => !hidden.has(key))).toEqual(['t/long', 't/answer']);
});

test('two steps are not worth folding', () => {
  expect(foldOf(chunksOf(call('a', 'Exec'), call('b', 'Exec'), said('answer')).flat())).toBeUndefined();
});

test.each([
  ['**Finding the cause**\n\nHm.', 'Finding the cause'],
  ['Hm.\n\n## Reading `a.ts`', 'Reading a.ts'],
  ['\n  No heading here.\nMore.', 'No heading here.'],
  ['****\nLet me think', 'Let me think'],
  ['', ''],
])('the reasoning %j is headed %j', (reasoning, heading) => {
  expect(headingOf(reasoning)).toBe(heading);
});
