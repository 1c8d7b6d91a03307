import { expect, test } from 'vitest';
import { pathKey } from '../../../../src/system/fs/paths';

test('drive letters and separators make no second workspace on Windows, and case does elsewhere', () => {
  expect(pathKey('d:/Work/App/', 'win32')).toBe(pathKey('D:\\work\\app', 'win32'));
  expect(pathKey('/Work', 'linux')).not.toBe(pathKey('/work', 'linux'));
});
