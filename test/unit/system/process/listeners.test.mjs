import { expect, test } from 'vitest';
import { commandRoots, parseLsofListeners, parseSockets } from '../../../../src/system/process/listeners';

test("Linux's table gives listening sockets, and no connected ones", () => {
  const table = `  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode
   0: 0100007F:0BB8 00000000:0000 0A 00000000:00000000 00:00000000 00000000  1000        0 4711 1 0000 100 0 0 10 0
   1: 0100007F:0BB8 0100007F:D2F0 01 00000000:00000000 00:00000000 00000000  1000        0 4712 1 0000 20 4 30 10 -1
   0: 00000000000000000000000001000000:1435 00000000000000000000000000000000:0000 0A 00000000:00000000 00:00000000 00000000     0        0 99 1`;
  expect(parseSockets(table)).toEqual([
    ['socket:[4711]', 3000],
    ['socket:[99]', 5173],
  ]);
});

test("lsof's list gives each process's ports", () => {
  expect(parseLsofListeners('p41\nf23\nn*:3000\nf24\nn[::1]:9229\np52\nf5\nn127.0.0.1:8000\n')).toEqual([
    [41, 3000],
    [41, 9229],
    [52, 8000],
  ]);
});

test("an agent and its helpers are no commands, and a command's processes have its first as their root", () => {
  const entry = (pid, parent, group, command = 'program') => ({ pid, parent, group, command });
  const [agent, helper, overStdio, shell, server, orphan] = [
    entry(20, 10, 20),
    entry(21, 20, 20),
    entry(22, 21, 22, 'opencode serve --stdio --port 0'),
    entry(30, 22, 30),
    entry(31, 30, 30),
    entry(40, 1, 20),
  ];
  expect([...commandRoots([agent, helper, overStdio, shell, server, orphan], 10)]).toEqual([
    [30, 30],
    [31, 30],
    [40, 40],
  ]);
});
