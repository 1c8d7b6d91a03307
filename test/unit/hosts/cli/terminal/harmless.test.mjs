import fc from 'fast-check';
import { expect, test } from 'vitest';
import { harmless } from '../../../../../src/hosts/cli/terminal/harmless';

const anyText = fc.string({ unit: fc.oneof(fc.nat(0xa0).map(String.fromCharCode), fc.constantFrom('\u202e', '设')) });
const always = check => fc.assert(fc.property(anyText, check), { seed: 14 });

test('no control character but tab and newline gets through', () =>
  always(text => void expect(harmless(text).replace(/[\t\n]/g, '')).not.toMatch(/[\p{Cc}\u202e]/u)));

test('JSON keeps its meaning', () =>
  always(text => void expect(JSON.parse(harmless(JSON.stringify(text)))).toBe(text)));
