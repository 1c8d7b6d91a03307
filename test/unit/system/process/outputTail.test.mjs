import { PassThrough } from 'node:stream';
import { finished } from 'node:stream/promises';
import { expect, test } from 'vitest';
import { OutputTail } from '../../../../src/system/process/outputTail';
import { newToken } from '../../../../src/system/logging/secrets';

test('kept stderr is bounded, and holds no part of a token that was split or cut', async () => {
  const token = newToken();
  for (const padding of [0, 16 * 1024 - 30, 17 * 1024 - 30]) {
    const stream = new PassThrough();
    const tail = new OutputTail(stream);
    for (const chunk of ['界'.repeat(9000), token.slice(0, 20), token.slice(20), '.'.repeat(padding)])
      stream.write(chunk);
    await finished(stream.end());
    expect(tail.text).toMatch(/^[界*.]+$/);
    expect(Buffer.byteLength(tail.text)).toBeLessThanOrEqual(16 * 1024);
  }
});
