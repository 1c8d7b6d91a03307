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
import { inRoot, serverPath } from '../../scripts/project.mjs';
import {
  connectFolder,
  dial,
  emptyNode,
  inSandbox,
  interleave,
  median,
  ratioRow,
  request,
  rssMb,
  timed,
} from './measure.mjs';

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

async function hub(box) {
  const bareLock = path.join(box.root, 'bare.json');
  const launching = (args, lock) => () => (
    fs.rmSync(lock, { force: true }),
    { command: process.execPath, args, ready: () => request(readJson(lock), 'status') }
  );
  const bareArgs = [inRoot('test/bench/bareServer.cjs'), bareLock];
  const contenders = [
    contender(box, launching([serverPath, 'hub'], box.hubLockPath)),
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
  return [
    ratioRow('Hub, spawn to status', start, 'ms', 'bare', 1.6),
    ratioRow(
      'Hub, memory',
      contenders.map(each => each.memory()),
      'MiB',
      'bare',
      1.3,
    ),
    ratioRow('Warm ensure', ensure, 'ms', 'bare', 1.5),
  ];
}

async function appServer(box) {
  configureCodex(box, 'http://127.0.0.1:9');
  const cwd = box.workspace();
  const launching = (command, args, route) => async () => {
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
    contender(box, launching(process.execPath, [serverPath, 'app-server', '--token', 'bench'], '/ws?token=bench')),
    contender(box, launching(codexBinary(), ['app-server'], '')),
  ];
  const start = await interleave(ROUNDS, ...contenders);
  return [
    ratioRow('AppServer, spawn to `initialize` answered', start, 'ms', 'Codex', 1.4),
    ratioRow(
      'AppServer, idle memory',
      contenders.map(each => each.memory()),
      'MiB',
      'Codex',
      0.7,
    ),
  ];
}

async function connecting(box) {
  const folder = box.workspace();
  const connect = async () => {
    let window;
    const ms = await timed(() => (window = connectFolder(box, folder)).connection.start());
    if (!window.connection.client) throw new Error(`Not connected: ${window.connection.state.kind}`);
    window.close();
    return ms;
  };
  const fromNothing = start => async () => {
    const ms = await start();
    await box.hubCall('shutdown', {});
    await until(() => box.pids().length === 0);
    return ms;
  };
  const [live, cli, node] = await interleave(
    ROUNDS,
    fromNothing(connect),
    fromNothing(() => timed(() => box.connect(folder))),
    emptyNode(box),
  );
  const warm = await interleave(ROUNDS, connect, emptyNode(box));
  return [
    ratioRow('Nothing running → connected, in a live process', [live, node], 'ms', '`node -e 0`', 7),
    ratioRow('The same through `dotcraft-hub connect`, its own start included', [cli, node], 'ms', '`node -e 0`', 7),
    ratioRow('Everything running → connected, in a live process', warm, 'ms', '`node -e 0`', 0.5),
  ];
}

export default async () => [
  ...(await inSandbox(hub)),
  ...(await inSandbox(appServer)),
  ...(await inSandbox(connecting)),
];
