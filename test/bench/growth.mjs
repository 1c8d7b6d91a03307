import http from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  cpuMs,
  dialFolder,
  inSandbox,
  interleave,
  limitRow,
  ratioRow,
  request,
  rssMb,
  runTurn,
  startThread,
  timed,
} from './measure.mjs';

/** "Flat" is this much of the cost at a tenth of the size, which leaves room for noise and none for growth. */
export const FLAT = 1.25;
const IDLE_MS = 20_000;

async function idleCpuPercent(pids) {
  const before = pids.map(cpuMs);
  await sleep(IDLE_MS);
  return pids.map((pid, index) => ((cpuMs(pid) - before[index]) / IDLE_MS) * 100);
}

async function fill(box, count) {
  const folders = Array.from({ length: count }, (_, index) => box.workspace(`w${index}`));
  await box.connect(folders[0]);
  for (const workspacePath of folders) await box.hubCall('appservers/ensure', { workspacePath });
  const [agent, lock] = [new http.Agent({ keepAlive: true }), box.hubLock()];
  box.defer(() => agent.destroy());
  return {
    count,
    hub: lock.pid,
    box,
    ensure: () => timed(() => request(lock, 'appservers/ensure', { workspacePath: folders[0] }, agent)),
  };
}

async function workspaces(large, small) {
  const sizes = [await fill(large, 50), await fill(small, 5)];
  // Node tidies its heap once, some seconds after a start.
  await sleep(15_000);
  const [hub50, hub5, appServer] = await idleCpuPercent([...sizes.map(({ hub }) => hub), small.appServers()[0]]);
  const memory = sizes.map(
    ({ box, hub, count }) => box.pids().reduce((sum, pid) => sum + (pid === hub ? 0 : rssMb(pid)), 0) / count,
  );
  return [
    ratioRow('Memory per workspace, 50 workspaces', memory, 'MiB', '5 workspaces', FLAT),
    ratioRow(
      'Hub memory, 50 workspaces',
      sizes.map(({ hub }) => rssMb(hub)),
      'MiB',
      '5 workspaces',
      FLAT,
    ),
    ratioRow(
      'Warm ensure, 50 workspaces',
      await interleave(1000, ...sizes.map(({ ensure }) => ensure)),
      'ms',
      '5 workspaces',
      FLAT,
    ),
    limitRow('Idle CPU of the Hub, 5 workspaces', hub5, '%', 1),
    limitRow('Idle CPU of the Hub, 50 workspaces', hub50, '%', 1),
    limitRow('Idle CPU of an AppServer', appServer, '%', 1),
  ];
}

async function clients(box) {
  const DELTAS = 400;
  const folder = box.workspace();
  box.useFakeAgent();
  const { pid } = (await box.connect(folder)).appServer;
  const cpuPerClientAndDelta = count => async () => {
    const all = await Promise.all(Array.from({ length: count }, () => dialFolder(box, folder)));
    const threadId = await startThread(all[0]);
    for (const client of all) await client.request('thread/resume', { threadId });
    const before = cpuMs(pid);
    await runTurn(all[0], threadId, `stream ${DELTAS} 200`);
    const spent = cpuMs(pid) - before;
    for (const client of all) client.close();
    return (spent * 1000) / count / DELTAS;
  };
  return [
    ratioRow(
      'AppServer CPU per client and delta, 50 clients',
      await interleave(3, cpuPerClientAndDelta(50), cpuPerClientAndDelta(5)),
      'µs',
      '5 clients',
      FLAT,
    ),
  ];
}

export default async () => [
  ...(await inSandbox(large => inSandbox(small => workspaces(large, small)))),
  ...(await inSandbox(clients)),
];
