import dns from 'node:dns/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Network } from '../../../../src/runtime/sandbox/network';
import { unreachedPorts, unwrittenFiles } from '../../../../src/runtime/sandbox/refusals';
import { sandbox } from '../../../support/fixtures.mjs';

const ADDRESSES = { 'www.example': '192.0.2.1', 'nas.example': '192.168.0.9', 'me.example': '::ffff:127.0.0.1' };

/** It only judges: names are looked up in the table, and nothing is dialled. */
function judge(hosts, occupant = {}) {
  const lookup = vi.spyOn(dns, 'lookup').mockImplementation(async host => [{ address: ADDRESSES[host] ?? host }]);
  onTestFinished(() => lookup.mockRestore());
  const { home } = sandbox();
  const needs = [];
  const site = { home, workspace: home, grants: () => hosts.map(value => ({ kind: 'host', value })) };
  const { admit } = new Network({ ...occupant, onBlocked: need => void needs.push(need) }, site, {}, '');
  return { lookup, needs, admits: async (host, port = 443) => !('refusal' in (await admit(host, port))) };
}

test('a name that is not allowed is never looked up, and telemetry raises nothing', async () => {
  const { admits, lookup, needs } = judge([]);
  expect([await admits('www.example'), await admits('o1.ingest.sentry.io')]).toEqual([false, false]);
  expect([needs, lookup.mock.calls]).toEqual([[{ kind: 'host', value: 'www.example' }], []]);
});

test('a granted name that leads to this machine or a private network needs a grant of its own', async () => {
  const { admits, needs } = judge(['*.example', 'nas.example:8080']);
  const verdicts = [await admits('www.example'), await admits('nas.example'), await admits('me.example', 5432)];
  expect([...verdicts, await admits('nas.example', 8080)]).toEqual([true, false, false, true]);
  expect(needs).toEqual([
    { kind: 'host', value: 'nas.example:443' },
    { kind: 'port', value: '5432' },
  ]);
});

test("a service of the user's settings is reached at its own port, wherever it lies", async () => {
  const { admits } = judge([], { services: [new URL('http://nas.example:11434/v1')], hosts: ['*.vendor.example'] });
  const reached = [await admits('nas.example', 11434), await admits('api.vendor.example')];
  const others = [await admits('nas.example', 22), await admits('nas.example'), await admits('notvendor.example')];
  expect([reached, others]).toEqual([
    [true, true],
    [false, false, false],
  ]);
});

test.each([
  ["touch: cannot touch '/srv/a b/c': Read-only file system", ['/srv/a b/c']],
  ['/bin/sh: 1: cannot create /srv/c: Directory nonexistent', ['/srv/c']],
  ['/bin/bash: line 1: .vscode/tasks.json: Read-only file system', ['.vscode/tasks.json']],
  ["Error: EROFS: read-only file system, open '/srv/c'", ['/srv/c']],
  ["OSError: [Errno 30] Read-only file system: '/srv/c'", ['/srv/c']],
  ['cat: /srv/c: No such file or directory', []],
  ['bash: line 1: /srv/bin/tool: command not found', []],
])('the write that failed is read from: %s', (line, files) =>
  expect(unwrittenFiles(`Before\n${line}\n`)).toEqual(files),
);

test.each([
  'Error: connect ECONNREFUSED 127.0.0.1:5432',
  'psql: error: connection to server at "localhost" (::1), port 5432 failed: Connection refused',
  "curl: (7) Failed to connect to localhost port 5432 after 0 ms: Couldn't connect to server",
])('the port that failed is read from: %s', line => expect(unreachedPorts(line)).toEqual([5432]));
