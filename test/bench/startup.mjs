import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../support/sandbox.mjs';
import { configureCodex } from '../support/scriptedModel.mjs';
import { codexBinary } from '../tools/programs.mjs';
import { inRoot } from '../../scripts/project.mjs';
import { connectFolder, dial, emptyNode, interleave, median, ratioRow, request, rssMb, timed } from './measure.mjs';
import { besideRelease, guardRow } from './release.mjs';

const ROUNDS = 21;
const SETTLE_MS = 2000;
const readJson = file => JSON.parse(fs.readFileSync(file, 'utf8'));
const end = child => Promise.all([once(child, 'exit'), child.kill()]);

/** Times a server from its spawn until `ready` holds. Every fourth run also waits, and reads its idle memory. */
function contender(box, launch) {
  const memory = [];
  let runs = 0;
  const run = async () => {
    const { command, args, cwd, ready } = await launch();
    let child;
    const ms = await timed(
      () => ((child = spawn(command, args, { cwd, env: box.env, stdio: 'ignore' })), until(ready, 20_000, 1)),
    );
    if (++runs % 4 === 0)
      memory.push(await sleep(SETTLE_MS).then(() => box.pids().reduce((sum, pid) => sum + rssMb(pid), 0)));
    await end(child);
    return ms;
  };
  return Object.assign(run, { memory: () => median(memory) });
}

async function hub(builds) {
  const [{ box }] = builds;
  const bareLock = path.join(box.root, 'bare.json');
  const launching = (args, lock) => () => (
    fs.rmSync(lock, { force: true }),
    { command: process.execPath, args, ready: () => request(readJson(lock), 'status') }
  );
  const bareArgs = [inRoot('test/bench/bareServer.cjs'), bareLock];
  const contenders = [
    ...builds.map(({ box, server }) => contender(box, launching([server, 'hub'], box.hubLockPath))),
    contender(box, launching(bareArgs, bareLock)),
  ];
  const start = await interleave(ROUNDS, ...contenders);

  const workspacePath = box.workspace();
  fs.rmSync(bareLock);
  spawn(process.execPath, bareArgs, { env: box.env, stdio: 'ignore' });
  await box.connect(workspacePath);
  const agent = new http.Agent({ keepAlive: true });
  const ensuring = lock => () =>
    timed(() => request(lock, 'appservers/ensure', { workspacePath, client: { name: 'bench', version: '1' } }, agent));
  const ensure = await interleave(1500, ensuring(box.hubLock()), ensuring(await until(() => readJson(bareLock))));
  agent.destroy();
  const [memory, releasedMemory, bareMemory] = contenders.map(each => each.memory());
  return [
    guardRow('Hub, spawn to status', start, 'ms'),
    guardRow('Hub, memory', [memory, releasedMemory], 'MiB'),
    ratioRow('Hub, memory', [memory, bareMemory], 'MiB', 'bare', 1.3),
    ratioRow('Warm ensure', ensure, 'ms', 'bare', 1.5),
  ];
}

async function appServer(builds) {
  const [{ box }] = builds;
  configureCodex(box, 'http://127.0.0.1:9');
  const launching = (cwd, command, args, route) => async () => {
    const probe = net.createServer().listen(0, '127.0.0.1');
    await once(probe, 'listening');
    const { port } = probe.address();
    await once(probe.close(), 'close');
    // A bare connect is the cheapest way to poll, and costs both contenders the same.
    const listens = () =>
      new Promise((resolve, reject) =>
        net
          .connect(port, '127.0.0.1')
          .on('error', reject)
          .on('connect', function () {
            resolve(this.destroy());
          }),
      );
    return {
      command,
      cwd,
      args: [...args, '--listen', `ws://127.0.0.1:${port}`],
      ready: async () => (await listens(), (await dial(`ws://127.0.0.1:${port}${route}`)).close(), true),
    };
  };
  const contenders = [
    ...builds.map(({ box, server }) =>
      contender(
        box,
        launching(box.workspace(), process.execPath, [server, 'app-server', '--token', 'bench'], '/ws?token=bench'),
      ),
    ),
    contender(box, launching(box.workspace(), codexBinary(), ['app-server'], '')),
  ];
  const start = await interleave(ROUNDS, ...contenders);
  const [memory, releasedMemory, codexMemory] = contenders.map(each => each.memory());
  return [
    guardRow('AppServer, spawn to `initialize` answered', start, 'ms'),
    guardRow('AppServer, idle memory', [memory, releasedMemory], 'MiB'),
    ratioRow('AppServer, idle memory', [memory, codexMemory], 'MiB', 'Codex', 0.7),
  ];
}

async function connecting(builds) {
  const [{ box }] = builds;
  const folder = box.workspace();
  const connect = async () => {
    let window;
    const ms = await timed(() => (window = connectFolder(box, folder)).connection.start());
    if (!window.connection.client) throw new Error(`Not connected: ${window.connection.state.kind}`);
    window.close();
    return ms;
  };
  const fromNothing = (box, start) => async () => {
    const ms = await start();
    await box.hubCall('shutdown', {});
    await until(() => box.pids().length === 0);
    return ms;
  };
  const [live, node, ...cli] = await interleave(
    ROUNDS,
    fromNothing(box, connect),
    emptyNode(box),
    ...builds.map(({ box, server }) => fromNothing(box, () => timed(() => box.connect(box.workspace(), { server })))),
  );
  const warm = await interleave(ROUNDS, connect, emptyNode(box));
  return [
    ratioRow('Nothing running → connected, in a live process', [live, node], 'ms', '`node -e 0`', 7),
    guardRow('The same through `dotcraft-hub connect`, its own start included', cli, 'ms'),
    ratioRow('Everything running → connected, in a live process', warm, 'ms', '`node -e 0`', 0.5),
  ];
}

export default async () => [
  ...(await besideRelease(hub)),
  ...(await besideRelease(appServer)),
  ...(await besideRelease(connecting)),
];
