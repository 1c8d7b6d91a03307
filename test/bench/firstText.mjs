// How long a new thread's first message waits for its first text, against the same agent driven directly.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { realAgents } from '../support/realAgents.mjs';
import { startModel } from '../support/scriptedModel.mjs';
import { dialFolder, inSandbox, interleave, ratioRow, runTurn, startThread } from './measure.mjs';

const TYPING_MS = 3000;
const [PROMPT, ANSWER] = ['Greet me.', 'Hello.'];

/** The time until `send`'s listener hears the model's text. Codex sends a warning of its own before that. */
async function untilFirstText(send) {
  let firstAt;
  const start = performance.now();
  await send(text => text?.includes(ANSWER) && (firstAt ??= performance.now()));
  if (!firstAt) throw new Error('The agent answered with no text.');
  return firstAt - start;
}

/** The least that an ACP client can be. */
async function startDirectly(box, { command, args = [], env }, cwd) {
  const child = spawn(command, args, {
    cwd,
    env: { ...box.env, ...env },
    stdio: ['pipe', 'pipe', 'ignore'],
    detached: true,
  });
  let [id, settle, onText] = [0];
  createInterface(child.stdout).on('line', line => {
    const message = JSON.parse(line);
    if (!message.method) settle(message);
    else if (message.params.update?.sessionUpdate === 'agent_message_chunk')
      onText?.(message.params.update.content.text);
  });
  const call = (method, params) =>
    new Promise((resolve, reject) => {
      settle = ({ result, error }) => (error ? reject(new Error(error.message)) : resolve(result));
      child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: ++id, method, params })}\n`);
    });
  await call('initialize', { protocolVersion: 1, clientCapabilities: {} });
  return {
    async newThread() {
      const { sessionId } = await call('session/new', { cwd, mcpServers: [] });
      await sleep(TYPING_MS);
      return untilFirstText(listener => {
        onText = listener;
        return call('session/prompt', { sessionId, prompt: [{ type: 'text', text: PROMPT }] });
      });
    },
    end: () => Promise.all([once(child, 'exit'), process.kill(-child.pid, 'SIGKILL')]),
  };
}

async function startThroughHub(box, folder) {
  await box.connect(folder);
  const client = await dialFolder(box, folder);
  return {
    async newThread() {
      const threadId = await startThread(client);
      await sleep(TYPING_MS);
      return untilFirstText(listener => {
        client.on('notification', ({ params }) => listener(params.delta));
        return runTurn(client, threadId, PROMPT);
      });
    },
    async end() {
      client.close();
      await box.hubCall('appservers/stop', { workspacePath: folder });
    },
  };
}

async function measure(box, name, title) {
  const model = await startModel(box);
  model.on(PROMPT, [ANSWER]);
  const entry = realAgents[name](box, model);
  box.useAgents({ [name]: entry });
  const folder = box.workspace('project', { 'greet.js': "console.log('Hello');\n" });
  execFileSync('git', ['init', '--quiet'], { cwd: folder, env: box.env });
  const starters = [() => startThroughHub(box, folder), () => startDirectly(box, entry, folder)];
  const inNewProcess = start => async () => {
    const { newThread, end } = await start();
    return newThread().finally(end);
  };
  const first = await interleave(7, ...starters.map(inNewProcess));
  const running = [await starters[0](), await starters[1]()];
  const later = await interleave(7, ...running.map(({ newThread }) => newThread));
  for (const { end } of running) await end();
  return [
    ratioRow(`Send to first text, ${title}, a runtime's first thread`, first, 'ms', 'direct', 1.3),
    ratioRow(`Send to first text, ${title}, a later thread`, later, 'ms', 'direct', 1.3),
  ];
}

export default async () => [
  ...(await inSandbox(box => measure(box, 'gemini', 'Gemini CLI'))),
  ...(await inSandbox(box => measure(box, 'codex', 'Codex'))),
];
