import { expect, test } from 'vitest';
import { sharedEnvironment } from '../../../../src/system/process/environment';

test('what Windows needs survives the allowlist, in any case', () => {
  const needed = { SystemRoot: 'C:\\Windows', Path: 'C:\\', 'ProgramFiles(x86)': 'C:\\P', https_proxy: 'http://proxy' };
  expect(sharedEnvironment({ ...needed, NODE_OPTIONS: '-r x', OPENAI_API_KEY: 'k', PATH_SECRET: 's' })).toEqual(needed);
});
