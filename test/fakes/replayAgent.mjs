// Plays the agent's side of a recorded ACP conversation. In a recording of two processes, REPLAY_PART picks one.
import fs from 'node:fs';
import { createInterface } from 'node:readline';

const all = fs
  .readFileSync(process.argv[2], 'utf8')
  .replaceAll('/workspace', process.cwd())
  .trim()
  .split('\n')
  .map(line => JSON.parse(line));
const starts = all.flatMap(({ msg }, index) => (msg.method === 'initialize' ? [index] : []));
const part = Number(process.env.REPLAY_PART ?? 0);
const script = all.slice(starts[part], starts[part + 1]);
const isClient = entry => entry.dir.startsWith('cli');
const send = message => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
const realIds = new Map();
const received = [];

function play() {
  while (script.length > 0) {
    const { msg } = script[0];
    if (isClient(script[0])) {
      const at = received.findIndex(other => other.method === msg.method && (msg.method || other.id === msg.id));
      // What the recording's client asked and ours does not is passed over.
      const isOptional = ['session/list', 'authenticate'].includes(msg.method);
      if (at < 0 && !isOptional) return;
      if (at >= 0 && msg.method) realIds.set(msg.id, received[at].id);
      if (at >= 0) received.splice(at, 1);
    } else if (msg.method) send(msg);
    else if (realIds.has(msg.id)) send({ ...msg, id: realIds.get(msg.id) });
    script.shift();
  }
}

createInterface({ input: process.stdin }).on('line', line => {
  const message = JSON.parse(line);
  const isRecorded = script.some(entry => isClient(entry) && entry.msg.method === message.method);
  if (isRecorded) received.push(message);
  else if (message.method?.startsWith('session/set_')) send({ id: message.id, result: {} });
  else if (message.method && 'id' in message)
    send({ id: message.id, error: { code: -32601, message: 'Not in the recording' } });
  play();
});
