import { expect, test } from 'vitest';
import { isLocalRequest } from '../../../src/system/loopback';

test('only loopback hosts and origins are local', () => {
  const local = [{ host: '127.0.0.1:1' }, { host: '[::1]:1', origin: 'http://localhost:3' }];
  const foreign = [
    {},
    { host: '127.0.0.1.example.com' },
    { host: 'localhost', origin: 'https://example.com' },
    { host: 'localhost', origin: 'null' },
  ];
  expect([...local, ...foreign].filter(isLocalRequest)).toEqual(local);
});
