import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { createRequire } from 'node:module';
import { text } from 'node:stream/consumers';
import { readProc, Sandbox } from '../support/sandbox.mjs';
import { inRoot, serverPath } from '../../scripts/project.mjs';

export const product = createRequire(import.meta.url)(inRoot('out/client.cjs'));
export const greeting = { clientInfo: { name: 'bench', version: '1' }, capabilities: product.conversationCapabilities };

export const median = values => values.toSorted((a, b) => a - b)[values.length >> 1];
export const rssMb = pid => Number(/VmRSS:\s+(\d+)/.exec(readProc(pid, 'status'))?.[1]) / 1024;
export const cpuMs = pid =>
  fs
    .readdirSync(`/proc/${pid}/task`)
    .reduce((sum, task) => sum + parseInt(readProc(pid, `task/${task}/schedstat`) || 0), 0) / 1e6;

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Runs the contenders in turn, round after round, drops the first round, and gives each one's median. */
export async function interleave(rounds, ...contenders) {
  const samples = contenders.map(() => []);
  for (let round = 0; round <= rounds; round++)
    for (const [index, contender] of contenders.entries()) samples[index].push(await contender());
  return samples.map(values => median(values.slice(1)));
}

export async function inSandbox(work) {
  const box = new Sandbox();
  return work(box).finally(() => box.dispose());
}

export const emptyNode =
  (box, node = process.execPath) =>
  () =>
    timed(() => once(spawn(node, ['-e', '0'], { env: box.env, stdio: 'ignore' }), 'exit'));

/** A contender that runs the command to its end, and gives the time until its first byte. */
export const firstOutput =
  ({ box, root }, args, server = serverPath) =>
  async () => {
    const options = { cwd: root, env: box.env, stdio: ['ignore', 'pipe', 'inherit'] };
    let exited;
    const ms = await timed(() => {
      const child = spawn(process.execPath, [server, ...args], options);
      exited = once(child, 'exit');
      return once(child.stdout, 'data');
    });
    if ((await exited)[0] !== 0) throw new Error(`${args[0]} failed.`);
    return ms;
  };

export async function request({ apiBaseUrl, token }, route, body, agent) {
  const options = { method: body ? 'POST' : 'GET', agent, headers: { authorization: `Bearer ${token}` } };
  const [response] = await once(
    http.request(`${apiBaseUrl}/v1/${route}`, options).end(JSON.stringify(body)),
    'response',
  );
  if (response.statusCode !== 200) throw new Error(await text(response));
  return text(response);
}

export const dial = url => product.AppServerClient.dial(url, greeting, { pingMs: 60_000, timeoutMs: 10_000 });
export const dialFolder = (box, folder) => dial(box.workspaceLock(folder).endpoints.appServerWebSocket);

/** What a window does when it opens a folder. */
export function connectFolder(box, folder) {
  const log = () => {};
  const session = new product.HubSession(
    () => ({ home: box.home, env: box.env, serverPath, build: { version: '0', id: 'bench' }, kind: 'bundled', log }),
    product.defaultTiming,
  );
  const connection = new product.FolderConnection({
    folder,
    home: box.home,
    session,
    greeting,
    timing: session.timing,
    log,
    isTrusted: () => true,
    runtimeTools: () => undefined,
  });
  return { connection, close: () => (connection.dispose(), session.dispose()) };
}

export const startThread = async client =>
  (await client.request('thread/start', { identity: { channelName: 'bench', userId: 'local' } })).thread.id;

export function turnEnd(client) {
  return new Promise((resolve, reject) => {
    const listen = ({ method, params }) => {
      if (!/^turn\/(completed|failed|cancelled)$/.test(method)) return;
      client.off('notification', listen);
      if (method === 'turn/completed') resolve();
      else reject(new Error(params.error ?? method));
    };
    client.on('notification', listen);
  });
}

export const runTurn = (client, threadId, words) =>
  Promise.all([turnEnd(client), client.request('turn/start', { threadId, input: [{ type: 'text', text: words }] })]);

const figure = value =>
  value >= 100 ? Math.round(value).toLocaleString('en') : value.toPrecision(value === 0 ? 1 : 3);

/** A row whose ratio is to be at most `limit`, or at least `-limit`. */
export function ratioRow(measure, [ours, theirs], unit, against, limit) {
  const ratio = ours / theirs;
  return {
    met: limit > 0 ? ratio <= limit : ratio >= -limit,
    cells: [
      measure,
      `${figure(ours)} ${unit}`,
      `${against}: ${figure(theirs)} ${unit}`,
      `${ratio.toFixed(2)}×`,
      `${limit > 0 ? '≤' : '≥'} ${Math.abs(limit)}×`,
    ],
  };
}

export const limitRow = (measure, value, unit, limit) => ({
  met: value <= limit,
  cells: [measure, `${figure(value)}${unit}`, '', '', `≤ ${limit}${unit}`],
});

export function printTable(rows) {
  const lines = [
    ['Measure', 'Ours', 'Against', 'Ratio', 'Target', 'Met'],
    Array(6).fill('---'),
    ...rows.map(({ cells, met }) => [...cells, met ? 'yes' : '**no**']),
  ];
  for (const cells of lines) console.log(`| ${cells.join(' | ')} |`);
}
