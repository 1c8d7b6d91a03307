import { expect, test } from 'vitest';
import { indexFiles, searchFiles, splitPath } from '../../../src/state/fileSearch';

test('names that begin with the query come first, and scattered letters last', () => {
  const ranked = ['deep/down/Cart.ts', 'myCart.ts', 'cart/a.ts', 'chart.ts', 'c/a/r/t.ts'];
  expect(searchFiles(indexFiles([...ranked.toReversed(), 'other.ts']), 'cart', 10)).toEqual(ranked);
});

test.each(['[id]', 'a+b (1)', '^$.*', '文档', '😀', 'É'])('%s is sought as it is written', name => {
  expect(searchFiles(indexFiles(['other/i.ts', `app/${name}.ts`]), name.toLowerCase(), 10)).toEqual([`app/${name}.ts`]);
});

test('any file or folder is found among 200,000', () => {
  const paths = Array.from({ length: 200_000 }, (_, index) => `packages/p${index % 500}/file${index}.ts`);
  const index = indexFiles([...paths, 'packages/p499/']);
  expect(searchFiles(index, 'file199999', 30)[0]).toBe('packages/p499/file199999.ts');
  expect(searchFiles(index, 'p499', 30)[0]).toBe('packages/p499/');
});

test.each([
  ['src/a.ts', 'a.ts', 'src'],
  ['src/lib/', 'lib/', 'src'],
  ['C:\\src\\a.ts', 'a.ts', 'C:\\src'],
  ['a.ts', 'a.ts', ''],
])('%s is %s in %j', (path, name, folder) => {
  expect(splitPath(path)).toEqual({ name, folder });
});
