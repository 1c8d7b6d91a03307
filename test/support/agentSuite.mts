import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { afterAll, afterEach, beforeAll, describe } from 'vitest';
import { summarizeTool } from '../../src/state/toolSummary';
import { chosenAgents } from '../tools/programs.mjs';
import { viewRunning, type Viewer } from './fixtures.mjs';
import { realAgents, type AgentEntry } from './realAgents.mjs';
import { Sandbox, until } from './sandbox.mjs';
import { startModel, type Model, type ModelReply } from './scriptedModel.mjs';

const isRunning = (viewer: Viewer) => viewer.transcript.thread.runtime?.running;

export const toolsOf = ({ transcript: { chunks, live } }: Viewer) =>
  chunks
    .flat()
    .filter(row => row.kind === 'tool')
    .map(row => summarizeTool(row, live));

/** Accepts whatever is asked until the turn ends, and gives what that was. */
export async function acceptAll(viewer: Viewer) {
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

/** A real agent in a workspace of its own, reached through a Hub, an AppServer and the typed client. */
class RealAgent {
  box!: Sandbox;
  folder!: string;
  model!: Model;
  entry!: AgentEntry;
  readonly viewers: Viewer[] = [];

  constructor(readonly name: keyof typeof realAgents) {}

  is = (...some: string[]) => some.includes(this.name);
  write = (file: string, content: string, options?: fs.WriteFileOptions) =>
    this.box.write(path.join(this.folder, file), content, options);
  read = (file: string) => fs.readFileSync(path.join(this.folder, file), 'utf8');
  has = (file: string) => fs.existsSync(path.join(this.folder, file));
  /** Makes the folder a repository with one commit. */
  commitAll = () => {
    const git = (...args: string[]) =>
      execFileSync('git', ['-c', 'user.name=T', '-c', 'user.email=t@example.com', ...args], { cwd: this.folder });
    git('init', '-q');
    git('add', '.');
    git('commit', '-qm', 'Start');
  };

  async open(threadId?: string) {
    // Asking the Hub takes a process of its own, which only a folder without a lock needs.
    if (!this.has('.craft/appserver.lock')) await this.box.connect(this.folder);
    const viewer = await viewRunning(this.box, this.folder, threadId);
    this.viewers.push(viewer);
    return viewer;
  }

  /** Scripts the model's replies, and sends the prompt in a new thread. */
  async start(prompt: string, ...replies: ModelReply[]) {
    this.model.on(prompt, ...replies);
    const viewer = await this.open();
    await viewer.start(prompt);
    return viewer;
  }
}

/** Gives more for the agents file, and under `settings` for the agent's own. */
type SetUp = (agent: RealAgent) => { settings?: object; agents?: object };

/** Defines scenarios once for each chosen real agent. */
export function describeAgents(define: (agent: RealAgent) => void, { setUp = () => ({}) }: { setUp?: SetUp } = {}) {
  describe.each(chosenAgents() as RealAgent['name'][])('%s', name => {
    const agent = new RealAgent(name);
    const { viewers } = agent;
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
