import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { WebSocket } from 'ws';
import { fake, until } from '../support/sandbox.mjs';
import { inRoot } from '../../scripts/project.mjs';
import {
  dialFolder,
  emptyNode,
  inSandbox,
  interleave,
  product,
  ratioRow,
  runTurn,
  startThread,
  timed,
} from './measure.mjs';
import { fillWithThreads } from './repository.mjs';

const [CHUNKS, CHUNK_LENGTH] = [50_000, 24];
const STREAM = `stream ${CHUNKS} 0 ${CHUNK_LENGTH}`;

/** Thousands of characters a second, for a run that must deliver all of them. */
function rate(characters, ms) {
  if (characters < CHUNKS * CHUNK_LENGTH) throw new Error(`Only ${characters} characters arrived.`);
  return characters / ms;
}

async function throughRelay(box) {
  const relay = spawn(process.execPath, [inRoot('test/bench/relay.cjs'), fake('agent.mjs')], {
    env: box.env,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const socket = new WebSocket(`ws://127.0.0.1:${parseInt(await once(relay.stdout, 'data'))}`);
  box.defer(() => socket.terminate());
  await once(socket, 'open');
  let [characters, answer] = [0];
  socket.on('message', data => {
    const { params, result } = JSON.parse(data);
    if (result) answer(result);
    else characters += params.update.content.text.length;
  });
  const call = (method, params) =>
    new Promise(
      resolve => ((answer = resolve), socket.send(JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }))),
    );
  const { sessionId } = await call('session/new', {});
  return async () => {
    characters = 0;
    const ms = await timed(() => call('session/prompt', { sessionId, prompt: [{ type: 'text', text: STREAM }] }));
    return rate(characters, ms);
  };
}

async function streaming(box) {
  const folder = box.workspace();
  box.useFakeAgent();
  await box.connect(folder);
  const client = await dialFolder(box, folder);
  box.defer(() => client.close());
  const threadId = await startThread(client);
  let characters;
  client.on('notification', ({ params }) => (characters += params.delta?.length ?? 0));
  const ours = async () => {
    characters = 0;
    const ms = await timed(() => runTurn(client, threadId, STREAM));
    return rate(characters, ms);
  };
  return [
    ratioRow(
      'Streamed text, agent → client, storing included',
      await interleave(9, ours, await throughRelay(box)),
      'k chars/s',
      'relay',
      -0.4,
    ),
  ];
}

async function history(box) {
  const folder = box.workspace();
  box.useFakeAgent();
  await box.connect(folder);
  const writer = await dialFolder(box, folder);
  for (let count = 1; count < 1000; count++) await startThread(writer);
  const threadId = await startThread(writer);
  for (let turn = 0; turn < 200; turn++) await runTurn(writer, threadId, 'items 49');
  writer.close();

  // Each is the first request to a new AppServer, so nothing is in memory or warmed up.
  const afterRestart = work => async () => {
    await box.hubCall('appservers/restart', { workspacePath: folder });
    const client = await dialFolder(box, folder);
    return timed(() => work(new product.Conversations(client, folder))).finally(() => client.close());
  };
  const list = async conversations => {
    if ((await conversations.list()).length !== 1000) throw new Error('Threads are missing.');
  };
  const open = async conversations => {
    const thread = new product.OpenThread(threadId);
    await thread.follow(conversations);
    if (thread.transcript.chunks.flat().length !== 100) throw new Error('The last page is missing.');
  };
  const [listing, opening, node] = await interleave(11, afterRestart(list), afterRestart(open), emptyNode(box));
  return [
    ratioRow('Listing 1,000 threads', [listing, node], 'ms', '`node -e 0`', 3),
    ratioRow('Opening a 10,000-item thread', [opening, node], 'ms', '`node -e 0`', 3),
  ];
}

async function search(box) {
  const folder = box.workspace();
  box.useFakeAgent();
  await box.connect(folder);
  await fillWithThreads(box, folder, 1000);
  const withClient = work => async () => {
    await box.hubCall('appservers/restart', { workspacePath: folder });
    const client = await dialFolder(box, folder);
    return work(client).finally(() => client.close());
  };
  // What is nowhere makes it read every thread to its end.
  const searchAll = client => client.request('thread/search', { searchTerm: 'nowhere to be found' });
  const longestPause = async client => {
    const threadId = await startThread(client);
    const arrivals = [];
    client.on('notification', ({ params }) => params.delta && arrivals.push(performance.now()));
    const turn = runTurn(client, threadId, 'stream 300 200');
    await until(() => arrivals.length > 20);
    const from = performance.now();
    await searchAll(client);
    const times = [from, ...arrivals.filter(at => at > from), performance.now()];
    await turn;
    return Math.max(...times.slice(1).map((at, index) => at - times[index]));
  };
  const [searching, pause, node] = await interleave(
    7,
    withClient(client => timed(() => searchAll(client))),
    withClient(longestPause),
    emptyNode(box),
  );
  return [
    ratioRow('Searching 1,000 threads of 100 items', [searching, node], 'ms', '`node -e 0`', 10),
    ratioRow("A stream's longest pause during that search", [pause, node], 'ms', '`node -e 0`', 2.5),
  ];
}

export default async () => [
  ...(await inSandbox(streaming)),
  ...(await inSandbox(history)),
  ...(await inSandbox(search)),
];
