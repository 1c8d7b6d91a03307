// What the sandbox costs: the same work in it and outside it.
import assert from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { root } from '../../scripts/project.mjs';
import { realAgents } from '../support/realAgents.mjs';
import { startModel } from '../support/scriptedModel.mjs';
import { dialFolder, inSandbox, interleave, ratioRow, runTurn, timed } from './measure.mjs';

const identity = { channelName: 'bench', userId: 'local' };
const MEBIBYTE = Buffer.alloc(2 ** 20);
const DOWNLOAD_MIB = 200;
const GIGABIT_MS_PER_MIB = (8 * 2 ** 20) / 1e6;

async function agentStart(box, name, title) {
  const model = await startModel(box);
  model.on('Greet me.', ['Hello.']);
  box.useAgents({ [name]: realAgents[name](box, model) });
  const folder = box.workspace('project', { 'greet.js': '' });
  execFileSync('git', ['init', '--quiet'], { cwd: folder, env: box.env });
  const start = sandbox => async () => {
    await box.connect(folder);
    const client = await dialFolder(box, folder);
    // A chat asks this as it opens, and the sandbox proves itself then.
    await client.request('sandbox/read', {});
    const ms = await timed(async () => {
      const { thread } = await client.request('thread/start', { identity, config: { sandbox } });
      await runTurn(client, thread.id, 'Greet me.');
    });
    client.close();
    await box.hubCall('appservers/stop', { workspacePath: folder });
    return ms;
  };
  const times = await interleave(9, start(true), start(false));
  return [ratioRow(`Starting ${title} in the sandbox, to the end of its first answer`, times, 'ms', 'outside', 1.1)];
}

/** This project's own tests of its reducers and its permissions, as the check. */
async function testSuite(box) {
  box.useFakeAgent();
  const folder = path.join(box.root, 'project');
  execFileSync('git', ['clone', '--quiet', root, folder]);
  execFileSync('cp', ['-a', path.join(root, 'node_modules'), folder]);
  const succeed = async (...args) => {
    const { code, stdout, stderr } = await box.cli([...args, '--json'], { cwd: folder });
    assert.equal(code, 0, stderr);
    return JSON.parse(stdout);
  };
  await succeed('connect', '--init');
  const threads = [await succeed('run', '--sandbox', 'say Hi'), await succeed('run', 'say Hi')];
  await succeed(
    'check',
    `'${process.execPath}' node_modules/vitest/vitest.mjs run --project unit unit/state permissions`,
  );
  const checks = threads.map(
    ({ threadId }) =>
      () =>
        timed(() => succeed('check', '--run', threadId)),
  );
  return [ratioRow('A test suite as the check, in the sandbox', await interleave(7, ...checks), 'ms', 'outside', 1.05)];
}

async function download(box) {
  const server = http.createServer(async (request, response) => {
    const [start, pace] = [performance.now(), request.url === '/gigabit' ? GIGABIT_MS_PER_MIB : 0];
    for (let sent = 1; sent <= DOWNLOAD_MIB; sent++) {
      if (!response.write(MEBIBYTE)) await once(response, 'drain');
      const ahead = start + sent * pace - performance.now();
      if (ahead > 1) await sleep(ahead);
    }
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  box.defer(() => server.close());
  const { port } = server.address();
  const cwd = box.workspace();
  await box.cli(['sandbox', 'allow', 'port', String(port)], { cwd });
  const rowFor = async (route, title) => {
    const args = [
      '-sf',
      '-o',
      '/dev/null',
      '-w',
      '%{time_total} %{size_download}',
      `http://127.0.0.1:${port}/${route}`,
    ];
    const msOf = ({ stdout }) => {
      const [seconds, bytes] = stdout.split(' ').map(Number);
      assert.equal(bytes, DOWNLOAD_MIB * 2 ** 20);
      return 1000 * seconds;
    };
    const tunnelled = () =>
      box.cli(['sandbox', 'exec', '--', 'curl', '-p', '--noproxy', '', ...args], { cwd }).then(msOf);
    const times = await interleave(7, tunnelled, () => promisify(execFile)('curl', args, { env: box.env }).then(msOf));
    return ratioRow(`${DOWNLOAD_MIB} MiB through the gateway, ${title}`, times, 'ms', 'direct', 1.25);
  };
  return [await rowFor('gigabit', 'from a server at 1 Gbit/s'), await rowFor('loopback', 'as fast as loopback goes')];
}

export default async () => [
  ...(await inSandbox(box => agentStart(box, 'gemini', 'Gemini CLI'))),
  ...(await inSandbox(box => agentStart(box, 'codex', 'Codex'))),
  ...(await inSandbox(testSuite)),
  ...(await inSandbox(download)),
];
