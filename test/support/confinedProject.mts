import { randomUUID } from 'node:crypto';
import path from 'node:path';
import { setUpWorkspace } from '../../src/system/fs/workspace';
import { toolsOf } from './agentSuite.mjs';
import { view, type Viewer } from './fixtures.mjs';
import { until, type Files, type Sandbox } from './sandbox.mjs';
import { gitIn } from './trees.mjs';

/** A repository in the home, as most are, with the fake agent. */
export class ConfinedProject {
  readonly root: string;
  readonly git: ReturnType<typeof gitIn>;

  constructor(
    readonly box: Sandbox,
    files: Files = {},
    agentEnv = {},
  ) {
    box.useFakeAgent(agentEnv);
    box.write('home/.gitconfig', '[user]\n\tname = T\n\temail = t@example.com\n');
    this.root = box.workspace('home/project', { 'a.txt': 'a\n', ...files });
    setUpWorkspace(this.root);
    this.git = gitIn(box, this.root);
    this.git('init', '-q', '--initial-branch=main');
    this.git('add', '-A');
    this.git('commit', '-qm', 'Start');
  }

  at = (...names: string[]) => path.join(this.root, ...names);
  cli = (...args: string[]) => this.box.cli(args, { cwd: this.root });
  exec = (script: string) => this.cli('sandbox', 'exec', '--', 'sh', '-c', script);

  async thread({ sandbox = true, inWorktree = true } = {}) {
    const viewer = await view(this.box, this.root);
    const params = { identity: viewer.conversations.identity, config: { sandbox }, branchName: randomUUID() };
    const { thread } = await viewer.client.request(inWorktree ? 'worktree/createAndStart' : 'thread/start', params);
    return Object.assign(await viewer.open(thread.id), { checkout: thread.worktree?.path ?? this.root });
  }
}

/** Has the agent run a line, and gives what it printed. The user allows the line, and denies what the sandbox asks. */
export async function attempt(viewer: Viewer, line: string) {
  await viewer.start(`try ${line}`);
  const isOver = () => !!viewer.transcript.turns[viewer.turnId ?? '']?.completedAt;
  while (await until(() => isOver() || viewer.prompts[0], 60_000, 5).then(() => !isOver())) {
    const [request] = viewer.prompts;
    if (request) await viewer.decide(request.kind === 'approval' && request.grant ? 'decline' : 'accept');
  }
  return toolsOf(viewer).at(-1)?.output ?? '';
}
