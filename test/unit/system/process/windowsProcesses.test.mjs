import { expect, test } from 'vitest';
import { descendantsIn, parseWindowsTable } from '../../../../src/system/process/windowsProcesses';

const entry = (pid, parent, startedAt) => ({ pid, parent, startedAt, commandLine: '' });
const root = { pid: 10, startedAt: 100, seenAt: 150 };
const members = (...table) => descendantsIn(table, [root], 999).map(({ pid }) => pid);

test('the table gives each start in UTC, and any command line', () => {
  expect(parseWindowsTable('12 4 20260102030405.678000%2B060 %22C%3A%5C%E8%AE%BE%20a%22\r\n4   \r\nnoise\n')).toEqual([
    { pid: 12, parent: 4, startedAt: Date.parse('2026-01-02T02:04:05.678Z'), commandLine: '"C:\\设 a"' },
    { pid: 4, parent: 0, startedAt: undefined, commandLine: '' },
  ]);
});

test('a tree is its root and all that descends from it', () => {
  expect(members(entry(10, 1, 100), entry(12, 11, 130), entry(11, 10, 120), entry(20, 1, 120))).toEqual([10, 11, 12]);
});

test('the children of a root that has ended are found', () => {
  expect(members(entry(11, 10, 200), entry(12, 11, 210))).toEqual([11, 12]);
});

test("the children of an earlier holder of the root's pid are spared", () => {
  expect(members(entry(10, 1, 100), entry(11, 10, 50))).toEqual([10]);
});

test("a later holder of the root's pid is spared, with its own children", () => {
  expect(members(entry(10, 1, 300), entry(11, 10, 200), entry(12, 10, 310))).toEqual([11]);
});
