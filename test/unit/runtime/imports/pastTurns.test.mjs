import { expect, test } from 'vitest';
import { markAfter, turnsAfter } from '../../../../src/runtime/imports/pastTurns';

/** Each turn is its message and its answers, with a space between them. */
const turnsOf = lines =>
  lines.map(line => line.split(' ')).map(([text, ...steps]) => ({ text, steps: steps.map(one => ({ text: one })) }));

test.each([
  ['nothing new', ['a 1', 'b 2'], ['a 1', 'b 2'], []],
  ['the same message again', ['go 1'], ['go 1', 'go 2', 'go 3'], ['go 2', 'go 3']],
  ['the rest of a turn that was under way', ['a 1'], ['a 1 2', 'b 3'], [' 2', 'b 3']],
  ['a message that joined an unanswered one', ['a'], ['a\nb 1'], ['b 1']],
  ['a compacted start', ['a 1', 'b 2', 'c 3'], ['summary', 'c 3', 'd 4'], ['d 4']],
  ['a session that was compacted whole', ['a 1', 'b 2'], ['summary', 'c 3'], ['summary', 'c 3']],
  ['a session that was rewound', ['a 1', 'b 2', 'c 3'], ['a 1', 'd 4'], ['d 4']],
])('what a thread lacks of a replay, with %s', (_, before, now, added) => {
  const known = turnsOf(before);
  const isKnown = text => known.some(turn => turn.text === text);
  expect(turnsAfter(turnsOf(now), markAfter(known, known.length, ''), isKnown)).toEqual(turnsOf(added));
});
