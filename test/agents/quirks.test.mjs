// What only some agents do.
import { execFile, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { Readable, Writable } from 'node:stream';
import { promisify } from 'node:util';
import { client, ndJsonStream } from '@agentclientprotocol/sdk';
import { expect, test } from 'vitest';
import { acceptAll, describeAgents, toolsOf } from '../support/agentSuite.mjs';
import { until } from '../support/sandbox.mjs';

const call = (...tool) => [{ call: () => tool }];
const PLAN = '# The plan\n\n1. Change it';
const proposing = {
  qwen: [call('exit_plan_mode', { plan: PLAN })],
  claude: [call('ToolSearch', { query: 'select:ExitPlanMode' }), call('ExitPlanMode', { plan: PLAN })],
  codex: [[`<proposed_plan>\n${PLAN}\n</proposed_plan>`]],
};
const userRules = { permission: { bash: { '*': 'allow', 'touch forbidden*': 'deny' } } };

/** The conversations that the agent itself lists. Gemini CLI does so only on its command line. */
async function ownHistory({ box, folder: cwd, entry: { command, args, env }, is }) {
  const options = { cwd, env: { ...box.env, ...env, OPENCODE_SERVER_PASSWORD: randomUUID() } };
  if (is('gemini')) {
    const { stdout, stderr } = await promisify(execFile)(command, ['--list-sessions'], options);
    return /No previous sessions/.test(stdout + stderr) ? [] : [stdout + stderr];
  }
  const child = spawn(command, args, { ...options, stdio: ['pipe', 'pipe', 'ignore'] });
  const link = client({ name: 'test' }).connect(
    ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)),
  );
  await link.agent.request('initialize', { protocolVersion: 1 });
  const { sessions } = await link.agent.request('session/list', { cwd });
  child.stdin.end();
  return sessions;
}

describeAgents(
  agent => {
    test('a thread that is never used leaves no conversation in its history', async () => {
      const viewer = await agent.open();
      await viewer.client.request('model/list', { threadId: viewer.threadId });
      await agent.box.cli(['stop', agent.folder]);
      expect(await ownHistory(agent)).toEqual([]);
    });

    if (proposing[agent.name])
      test('its plan is Markdown, and approving it shows the mode that the agent then is in', async () => {
        agent.model.on('Propose it', ...proposing[agent.name]);
        const viewer = await agent.open();
        await viewer.start('Propose it', { mode: 'plan' });
        const { plan } = await viewer.asked();
        expect(plan).toContain(PLAN);
        await viewer.decide('accept');
        await viewer.ended();
        const { thread } = await viewer.client.request('thread/read', { threadId: viewer.threadId });
        expect(thread.configuration.mode).not.toBe('plan');
      });

    if (agent.is('gemini'))
      test("restoring a session leaves the user's settings as they were", async () => {
        const settings = () => fs.readFileSync(path.join(agent.box.home, '.gemini/settings.json'), 'utf8');
        const viewer = await agent.start('Keep this', ['Kept.']);
        await viewer.ended();
        await agent.box.cli(['stop', agent.folder]);
        const before = settings();
        expect((await (await agent.open(viewer.threadId)).say('Keep this')).status).toBe('completed');
        expect(settings()).toBe(before);
      });

    if (agent.is('claude'))
      test('what it says and asks when a background command ends is a turn of its own', async () => {
        const command = 'touch began; until [ -e go ]; do sleep 0.1; done';
        agent.model.on('task-notification', ['It has ended.', { run: 'touch afterwards' }]);
        const viewer = await agent.start('Run it aside', call('Bash', { command, run_in_background: true }));
        await acceptAll(viewer);
        await until(() => viewer.transcript.thread.runtime.hasBackgroundWork);
        agent.write('go', '');
        const { turnId } = await viewer.asked();
        expect(turnId).not.toBe(viewer.turnId);
        await viewer.decide('accept');
        expect((await viewer.ended(turnId)).status).toBe('completed');
        expect(viewer.lines).toContain('agent: It has ended.');
        expect(agent.has('afterwards')).toBe(true);
      });

    if (agent.is('claude', 'qwen', 'opencode1', 'opencode2'))
      test('replacing every occurrence shows every one', async () => {
        const file = agent.write('all.txt', 'x\nkeep\nx\n');
        const viewer = await agent.start('All', [{ read: file }], [{ edit: { file, from: 'x', to: 'y', all: true } }]);
        expect((await viewer.asked()).changes).toMatchObject([{ additions: 2, deletions: 2 }]);
      });

    if (agent.is('qwen')) {
      test('a range of lines is the right range', async () => {
        const file_path = agent.write('lines.txt', 'L-one\nL-two\nL-three\nL-four\n');
        await (await agent.start('Range', call('read_file', { file_path, offset: 1, limit: 2 }))).ended();
        expect(agent.model.lastHistory.match(/L-[a-z]+/g)).toEqual(['L-two', 'L-three']);
      });

      test('a file outside the folder is read once the user approves it', async () => {
        const viewer = await agent.start('Outside', [{ read: agent.box.write('elsewhere/o.txt', 'FAR-8') }]);
        expect(await acceptAll(viewer)).toMatchObject([{ target: expect.stringContaining('o.txt') }]);
        expect(agent.model.lastHistory).toContain('FAR-8');
      });
    }

    if (agent.is('opencode1', 'opencode2')) {
      test("the user's own denial stays a denial, and the rest asks", async () => {
        const viewer = await agent.start('Two commands', [{ run: 'touch forbidden' }], [{ run: 'touch fine' }]);
        expect(await acceptAll(viewer)).toMatchObject([{ operation: 'touch fine' }]);
        expect(agent.has('forbidden')).toBe(false);
      });

      test('a subagent works only after a question, and does not hang', async () => {
        agent.model.on('Sub job', [{ run: 'touch by-subagent' }]);
        const job = { description: 'Help', prompt: 'Sub job' };
        const start = agent.is('opencode1')
          ? call('task', { ...job, subagent_type: 'general' })
          : call('subagent', { ...job, agent: 'general' });
        const viewer = await agent.start('Delegate', start);
        await viewer.asked();
        expect(agent.has('by-subagent')).toBe(false);
        await acceptAll(viewer);
        expect(toolsOf(viewer).at(-1).outcome).toBe('done');
        expect(agent.has('by-subagent')).toBe(true);
      });
    }
  },
  { setUp: () => ({ settings: userRules }) },
);
