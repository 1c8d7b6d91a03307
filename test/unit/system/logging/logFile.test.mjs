import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { fileLog } from '../../../../src/system/logging/logFile';
import { sandbox } from '../../../support/fixtures.mjs';

test('the log file is bounded and clean', () => {
  const file = path.join(sandbox().home, 'logs/hub.log');
  const log = fileLog(file, 1000);
  for (let index = 0; index < 200; index++) log(`line ${index} ?token=SECRET`);
  const sizes = fs.readdirSync(path.dirname(file)).map(name => fs.statSync(path.join(file, '..', name)).size);
  expect(sizes).toHaveLength(2);
  expect(Math.max(...sizes)).toBeLessThan(1100);
  expect(fs.readFileSync(file, 'utf8')).toMatch(/line 199 \?token=\*\*\*\n$/);
});
