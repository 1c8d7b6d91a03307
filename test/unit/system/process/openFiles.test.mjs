import { expect, test } from 'vitest';
import { parseLsof } from '../../../../src/system/process/openFiles';

test("lsof's output gives the files that are open for writing", () => {
  expect(parseLsof('p12\nf3\nar\nn/read\nf4\nau\nn/dev.db\np345\nf1\naw\nn/a log\n')).toEqual([
    [12, '/dev.db'],
    [345, '/a log'],
  ]);
});
