import path from 'node:path';
import type { ClientMethod } from '../../src/protocol/clientRequests';
import { sandbox } from './fixtures.mjs';
import { startServer, type PuppetAgent, type ServerChoices } from './inProcessServer.mjs';

/** A thread that is open in a viewer, on a server in this process. */
export async function openThread(
  box = sandbox(),
  { threadId: known, ...options }: ServerChoices<PuppetAgent> & { threadId?: string } = {},
) {
  const server = startServer(box, options);
  const viewer = await (await server.viewer()).open(known);
  const { agent } = server;
  const { threadId } = viewer;
  const request = (method: ClientMethod, params?: object) =>
    viewer.client.request(method, { threadId, ...params } as never);
  /** Does something that prompts the puppet agent, and gives that prompt. */
  const prompted = async (action: () => unknown) => {
    const count = agent.turns.length;
    await action();
    return agent.prompted(count + 1);
  };
  const start = (words: string, more?: object) => prompted(() => viewer.start(words, more));
  const turn = async (words: string, answer: string) => {
    const { say, finish } = await start(words);
    say(answer);
    finish();
    return viewer.ended();
  };
  const file = path.join(server.storeFolder, `${threadId}.jsonl`);
  return { box, server, agent, viewer, threadId, request, prompted, start, turn, file };
}
