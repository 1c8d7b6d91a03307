import { expect, test } from 'vitest';
import { approvalFacts } from '../../../../../src/hosts/extension/threads/approvalFacts';

const command = { approvalType: 'shell', operation: 'rm -f x', target: '/project' };
const facts = request => approvalFacts({ ...command, ...request }, '/project');

test('a short command in the root can be allowed from a toast', () => {
  expect(facts()).toEqual({ subject: 'rm -f x', folder: '', isWhole: true });
});

test('one in a subfolder names the folder', () => {
  expect(facts({ target: '/project/sub' }).folder).toBe('sub');
});

test.each([
  ['whose folder is unknown', { target: '' }],
  ['that is long', { operation: 'x'.repeat(200) }],
  ['with a second line', { operation: 'ls\nrm x' }],
  ['with a direction mark', { operation: 'ls \u202ex' }],
  ['to write a file', { approvalType: 'file', operation: 'write', target: 'a.txt' }],
  ['for a plan', { approvalType: 'tool', plan: '# Plan' }],
  ['that can be allowed in two ways', { options: [{ kind: 'allow_once' }, { kind: 'allow_once' }] }],
])('a request %s cannot', (_, request) => {
  expect(facts(request).isWhole).toBe(false);
});
