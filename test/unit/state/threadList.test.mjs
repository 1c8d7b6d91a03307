import { expect, test } from 'vitest';
import {
  attentionOf,
  isPlainlyReady,
  listOf,
  newestFirst,
  phaseOf,
  reduceThreadList,
} from '../../../src/state/threadList';

const threads = ['old', 'new'].map((id, index) => ({ id, status: 'active', lastActiveAt: `202${index}-01-01` }));
const listed = reduceThreadList(new Map(), { type: 'listed', threads });
const after = (method, params) =>
  reduceThreadList(listed, { type: 'notification', notification: { method, params }, at: '2030-01-01' });
const order = list => newestFirst(list).map(({ id }) => id);

test.each([
  [{ running: true, waitingOnInput: true }, 'waiting'],
  [{ running: true, lastTurnStatus: 'failed' }, 'running'],
  [{ job: { kind: 'merge' }, lastTurnStatus: 'failed' }, 'running'],
  [{ waitingOnPlanConfirmation: true }, 'planReady'],
  [{ lastTurnStatus: 'failed' }, 'failed'],
  [undefined, 'idle'],
])('a thread with %j is %s', (runtime, phase) => {
  expect(phaseOf({ runtime })).toBe(phase);
});

test('a thread moves to the top when its turn starts', () => {
  expect(order(after('thread/status/changed', { threadId: 'old', runtime: { running: true } }))).toEqual([
    'old',
    'new',
  ]);
});

test.each([
  [{ status: 'failed', verdict: 'failed' }, 'failed'],
  [{ status: 'failed', verdict: 'failedBefore' }, 'failed'],
  [{ status: 'failed', verdict: 'stale' }, 'none'],
  [{ status: 'passed', verdict: 'passed' }, 'none'],
  // As an earlier release stored it.
  [{ status: 'failed' }, 'failed'],
])('a thread with the check %j needs %s', (check, attention) => {
  expect(attentionOf({ status: 'active', check })).toBe(attention);
});

test('a thread keeps its place during a job', () => {
  const runtime = { busy: true, job: { kind: 'check' } };
  expect(order(after('thread/status/changed', { threadId: 'old', runtime }))).toEqual(['new', 'old']);
});

test('a thread keeps its place when it is renamed', () => {
  expect(order(after('thread/renamed', { threadId: 'old', displayName: 'Mine' }))).toEqual(['new', 'old']);
});

test('no thread is said to run once the connection is lost', () => {
  const running = after('thread/status/changed', { threadId: 'old', runtime: { running: true } });
  expect(phaseOf(reduceThreadList(running, { type: 'disconnected' }).get('old'))).toBe('idle');
});

test('a turn that was under way does not read as finished once the connection is lost', () => {
  const thread = { id: 'one', stage: 'unmerged', runtime: { running: true } };
  const lost = more => reduceThreadList(listOf([{ ...thread, ...more }]), { type: 'disconnected' }).get('one');
  expect(attentionOf(lost({ readState: { firstUnread: { turnId: 'turn' } } }))).toBe('failed');
  expect(isPlainlyReady(lost())).toBe(false);
  expect(attentionOf(lost({ runtime: { lastTurnStatus: 'failed' } }))).toBe('failed');
});
