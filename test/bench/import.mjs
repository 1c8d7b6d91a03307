// Importing from the fake agent, which replays at once, so that the time is the runtime's own.
import assert from 'node:assert/strict';
import { asked, edited, fakeHistory, ran, said } from '../support/replays.mjs';
import { fake, until } from '../support/sandbox.mjs';
import { cpuMs, dialFolder, emptyNode, inSandbox, interleave, ratioRow, runTurn, startThread } from './measure.mjs';

const ROUNDS = 7;
const identity = { channelName: 'bench', userId: 'local' };

/** Each turn has two messages, and a command or an edit. */
const conversation = messages => ({
  sessionId: `of${messages}`,
  updates: Array.from({ length: messages / 2 }, (_, turn) => [
    asked(`Message ${turn}. ${'Do it. '.repeat(30)}`),
    turn % 2
      ? ran(`npm test ${turn}`, 'ok\n'.repeat(100))
      : edited(`file${turn}.js`, 'a\n'.repeat(50), 'a\nb\n'.repeat(25)),
    said(`Answer ${turn}. ${'It is done. '.repeat(50)}`),
  ]).flat(),
});

async function measure(box) {
  const folder = box.workspace();
  const sizes = [5000, 500];
  const agent = size => ({
    command: process.execPath,
    args: [fake('agent.mjs')],
    env: fakeHistory(box, [conversation(size)], size),
  });
  box.useAgents(Object.fromEntries(sizes.map(size => [`agent${size}`, agent(size)])));
  await box.connect(folder);
  const { pid } = box.workspaceLock(folder);
  const client = await dialFolder(box, folder);
  box.defer(() => client.close());
  /** Gives how much `meter` rises during an import. The thread is then deleted, so that it can be imported again. */
  const during = (meter, size) => async () => {
    const before = meter();
    const session = { providerId: `agent${size}`, sessionId: `of${size}` };
    const { thread } = await client.request('thread/import', { identity, ...session });
    const rise = meter() - before;
    assert.equal(thread.turnCount, size / 2);
    await client.request('thread/delete', { threadId: thread.id });
    return rise;
  };
  const wall = await interleave(ROUNDS, ...sizes.map(size => during(() => performance.now(), size)));
  const processor = await interleave(ROUNDS, ...sizes.map(size => during(() => cpuMs(pid), size)));

  const threadId = await startThread(client);
  const streaming = runTurn(client, threadId, 'stream 100000 100');
  streaming.catch(() => {});
  let [last, gap] = [0, 0];
  client.on('notification', ({ method }) => {
    if (method !== 'item/agentMessage/delta') return;
    gap = Math.max(gap, performance.now() - (last || performance.now()));
    last = performance.now();
  });
  const longestGap = async () => {
    const seen = last;
    await until(() => last > seen);
    gap = 0;
    return during(() => gap, 5000)();
  };
  const pause = await interleave(ROUNDS, longestGap, emptyNode(box));
  return [
    ratioRow('Import 5,000 messages', wall, 'ms', '500 messages', 12),
    ratioRow("Import 5,000 messages, the AppServer's processor time", processor, 'ms', '500 messages', 12),
    ratioRow("A stream's longest pause during that import", pause, 'ms', '`node -e 0`', 2.5),
  ];
}

export default () => inSandbox(measure);
