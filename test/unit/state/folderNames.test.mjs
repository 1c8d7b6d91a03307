import { expect, test } from 'vitest';
import { distinctName } from '../../../src/state/folderNames';

test('folders of one name get as many parents as tell them apart', () => {
  const all = ['/a/shop/api', 'C:\\b\\shop\\api', '/a/blog/api', '/a/web'];
  expect(all.map(path => distinctName(path, all))).toEqual(['a/shop/api', 'b/shop/api', 'blog/api', 'web']);
});
