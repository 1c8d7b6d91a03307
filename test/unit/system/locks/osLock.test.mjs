import { expect, test } from 'vitest';
import { lockingOpenFlags } from '../../../../src/system/locks/osLock';

test('locks use the open flags of each system', () => {
  expect(lockingOpenFlags('shared', 'darwin') & 0x30).toBe(0x10);
  expect(lockingOpenFlags('exclusive', 'darwin') & 0x30).toBe(0x20);
  expect(lockingOpenFlags('shared', 'win32')).toBe(0);
  expect(lockingOpenFlags('exclusive', 'win32')).toBe(0x10000000);
});
