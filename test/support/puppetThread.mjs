import path from 'node:path';
import { sandbox } from './fixtures.mjs';
import { startServer } from './inProcessServer.mjs';
import { until } from './sandbox.mjs';

/** A thread that is open in a viewer, on a server in this process. */
export async function openThread(box = sandbox(), { threadId: known, ...options } = {}) {
  const server = startServer(box, options);
  const viewer = await (await server.viewer()).open(known);
  const { agent } = server;
  const { threadId } = viewer;
  const request = (method, params) => viewer.client.request(method, { threadId, ...params });
  /** Does something that prompts the puppet agent, and gives that prompt. */
  const prompted = async action => {
    const count = agent.turns.length;
    await action();
    return until(() => agent.turns[count], 10_000, 1);
  };
  const start = (words, more) => prompted(() => viewer.start(words, more));
  const turn = async (words, answer) => {
    const { say, finish } = await start(words);
    say(answer);
    finish();
    return viewer.ended();
  };
  const file = path.join(server.storeFolder, `${threadId}.jsonl`);
  return { box, server, agent, viewer, threadId, request, prompted, start, turn, file };
}
