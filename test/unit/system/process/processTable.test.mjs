import { expect, test } from 'vitest';
import { parsePsTable } from '../../../../src/system/process/processTable';

test('the process table is read from ps', () => {
  expect(parsePsTable('  12   1  12 /bin/a b X=1\n 345  12 345 c\n')).toEqual([
    { pid: 12, parent: 1, group: 12, environment: '/bin/a b X=1' },
    { pid: 345, parent: 12, group: 345, environment: 'c' },
  ]);
});
