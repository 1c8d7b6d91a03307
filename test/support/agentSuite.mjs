import fs from 'node:fs';
import path from 'node:path';
import { afterAll, afterEach, beforeAll, describe } from 'vitest';
import { summarizeTool } from '../../src/state/toolSummary';
import { chosenAgents } from '../tools/programs.mjs';
import { view } from './fixtures.mjs';
import { realAgents } from './realAgents.mjs';
import { Sandbox, until } from './sandbox.mjs';
import { startModel } from './scriptedModel.mjs';

const isRunning = viewer => viewer.transcript.thread.runtime?.running;

export const toolsOf = ({ transcript: { chunks, live } }) =>
  chunks
    .flat()
    .filter(row => row.kind === 'tool')
    .map(row => summarizeTool(row, live));

/** Accepts whatever is asked until the turn ends, and gives what that was. */
export async function acceptAll(viewer) {
  const asked = [];
  const ended = viewer.ended();
  let isOver = false;
  ended.finally(() => (isOver = true)).catch(() => {});
  while (await until(() => isOver || viewer.prompts[0], 60_000, 5).then(() => !isOver)) {
    asked.push(viewer.prompts[0]);
    await viewer.decide('accept');
  }
  await ended;
  return asked;
}

/**
 * Defines scenarios once for each chosen real agent, reached through a Hub, an AppServer and the typed client.
 * `setUp(agent)` may give more for the agents file, and under `settings` for the agent's own.
 */
export function describeAgents(define, { setUp = () => ({}) } = {}) {
  describe.each(chosenAgents())('%s', name => {
    const viewers = [];
    const agent = {
      name,
      is: (...some) => some.includes(name),
      write: (file, content, options) => agent.box.write(path.join(agent.folder, file), content, options),
      read: file => fs.readFileSync(path.join(agent.folder, file), 'utf8'),
      has: file => fs.existsSync(path.join(agent.folder, file)),
      open: async threadId => viewers[viewers.push(await view(agent.box, agent.folder, threadId)) - 1],
      /** Scripts the model's replies, and sends the prompt in a new thread. */
      async start(prompt, ...replies) {
        agent.model.on(prompt, ...replies);
        const viewer = await agent.open();
        await viewer.start(prompt);
        return viewer;
      },
    };
    beforeAll(async () => {
      const box = new Sandbox();
      Object.assign(agent, { box, folder: box.workspace(), model: await startModel(box) });
      const { settings, agents, ...more } = setUp(agent);
      agent.entry = realAgents[name](box, agent.model, settings);
      const all = { [name]: agent.entry, ...agents };
      box.write('home/.craft/acp-agents.json', JSON.stringify({ default: name, agents: all, ...more }));
    });
    afterEach(async () => {
      for (const viewer of viewers.splice(0)) {
        if (isRunning(viewer)) await viewer.interrupt().catch(() => {});
        viewer.client.close();
      }
    });
    afterAll(() => agent.box.dispose());
    define(agent);
  });
}
