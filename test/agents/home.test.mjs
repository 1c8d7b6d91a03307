// Each agent as it is in its own client: its conversations, the project's instructions, its modes and its titles.
import { execFile } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { describeAgents, toolsOf } from '../support/agentSuite.mjs';
import { text } from '../support/fixtures.mjs';
import { until } from '../support/sandbox.mjs';
import { TITLE } from '../support/scriptedModel.mjs';
import { terminalPrograms } from '../tools/programs.mjs';

const instructionsOf = { gemini: 'GEMINI.md', claude: 'CLAUDE.md', qwen: 'QWEN.md' };

/** Makes the arguments of its terminal interface into those that answer one prompt and end. */
const once = {
  gemini: (args, prompt) => [...args, '-p', prompt],
  qwen: (args, prompt) => [...args, '-p', prompt],
  claude: (args, prompt) => ['--cli', ...args.slice(1), '-p', prompt],
  codex: (args, prompt) => ['cli', 'exec', ...args.slice(1).filter(arg => arg !== '--no-daemon'), prompt],
  opencode1: (args, prompt) => ['run', ...args, prompt],
  opencode2: (args, prompt) => ['run', '--standalone', ...args, prompt],
};

function setUp({ name, write, commitAll }) {
  write(instructionsOf[name] ?? 'AGENTS.md', 'The house rule is called BERYL-6.\n');
  write('.gitignore', '.craft\n');
  commitAll();
  return {};
}

describeAgents(
  agent => {
    const run = (command, args, env) => {
      const running = promisify(execFile)(command, args, { cwd: agent.folder, env: { ...agent.box.env, ...env } });
      running.child.stdin.end();
      return running;
    };

    /** Codex lists only what was said in its terminal interface. */
    async function sayAtHome(prompt, answer) {
      const { command, env } = agent.entry;
      if (!agent.is('codex')) return run(command, once[agent.name]([], prompt), env);
      terminalPrograms();
      // It fetches announcements whatever its settings say, and the scripted model passes nothing on.
      const offline = { ...env, HTTPS_PROXY: agent.model.url };
      const tmux = (...args) => run('tmux', ['-S', path.join(agent.box.root, 'tmux'), ...args], offline);
      const screen = async () => (await tmux('capture-pane', '-p')).stdout;
      await tmux('new-session', '-d', command, 'cli', '--no-daemon', prompt);
      // Enter answers its question whether to trust the folder.
      await until(
        async () => (await screen()).includes(answer) || void (await tmux('send-keys', 'Enter')),
        45_000,
        300,
      );
      await tmux('kill-server');
      await until(() => agent.box.pids(new RegExp(prompt)).length === 0);
    }

    /** A new thread, after the one click that Gemini CLI needs. */
    async function openTrusted() {
      const viewer = await agent.open();
      if (agent.is('gemini')) await viewer.client.request('provider/trustFolder', { providerId: 'gemini' });
      return viewer;
    }

    if (agent.is('gemini'))
      test('says that it does not trust the folder, and offers only the modes that it then takes', async () => {
        const viewer = await agent.start('Untrusted', ['So it is.']);
        const { client, threadId } = viewer;
        await viewer.ended();
        expect(JSON.stringify(viewer.transcript.chunks)).toContain(
          'does not trust this folder, so it ignores GEMINI.md',
        );
        expect(JSON.stringify(agent.model.requests.at(-1).body)).not.toContain('BERYL-6');
        expect((await client.request('model/list', {})).modes.map(({ id }) => id)).toEqual(['agent', 'plan']);
        expect((await viewer.say('Untrusted', { mode: 'native:autoEdit' })).error).toContain('does not trust');
        expect((await client.request('thread/read', { threadId })).thread.configuration.mode).toBe('agent');
        const piped = await agent.box.cli(['run', 'Untrusted'], { cwd: agent.folder });
        expect(piped).toMatchObject({ code: 0, stderr: expect.stringContaining('so it ignores GEMINI.md') });
      });

    test("the project's instructions reach its model, also in a worktree", async () => {
      for (const prompt of ['Rules here', 'Rules there']) agent.model.on(prompt, ['Read.']);
      const viewer = await openTrusted();
      await viewer.say('Rules here');
      const { identity } = viewer.conversations;
      await viewer.open((await viewer.client.request('worktree/createAndStart', { identity })).thread.id);
      await viewer.say('Rules there');
      for (const prompt of ['Rules here', 'Rules there'])
        expect(JSON.stringify(agent.model.requests.find(one => one.prompt === prompt).body)).toContain('BERYL-6');
    });

    test('every mode in the picker can be chosen, and its own title then names the thread', async () => {
      agent.model.on('In this mode', ['Fine.']);
      const viewer = await openTrusted();
      const { client, threadId } = viewer;
      const { modes } = await client.request('model/list', { threadId });
      expect(modes.length).toBeGreaterThan(agent.is('opencode1', 'opencode2') ? 1 : 3);
      for (const { id: mode } of modes) {
        expect(await viewer.say('In this mode', { mode })).toMatchObject({ status: 'completed' });
        expect((await client.request('thread/read', { threadId })).thread.configuration.mode).toBe(mode);
      }
      await expect
        .poll(() => viewer.transcript.thread.displayName)
        .toBe(agent.is('gemini', 'qwen') ? 'In this mode' : TITLE);
    });

    test('a conversation from its own command line is listed, imported and continued, here and there', async () => {
      agent.model.on('AMBER-2', [{ read: agent.write('seen.txt', 'seen\n') }], ['Begun at home.']);
      for (const place of ['here', 'there', 'again']) agent.model.on(`Go-${place}`, [`Said ${place}.`]);
      const viewer = await openTrusted();
      await sayAtHome('AMBER-2', 'Begun at home.');
      const { conversations, client } = viewer;
      await conversations.importable.refresh({ start: true, only: agent.name });
      const listed = conversations.importable.all;
      expect(listed).toMatchObject([{ title: expect.stringMatching(/\w/), updatedAt: expect.any(String) }]);
      await viewer.open((await conversations.import(agent.name, listed[0].id)).id);
      const said = () => viewer.lines.filter(line => /^(user|agent): (?!Warning)/.test(line));
      expect(said()).toEqual(['user: AMBER-2', 'agent: Begun at home.']);
      expect(toolsOf(viewer)).toMatchObject([{ kind: 'read', outcome: 'done' }]);

      await viewer.say('Go-here');
      const { command, args, env } = await client.request('thread/terminal/command', { threadId: viewer.threadId });
      await run(command, once[agent.name](args, 'Go-there'), env);
      await viewer.say('Go-again');
      expect(said().slice(2)).toEqual(
        ['here', 'there', 'again'].flatMap(place => [`user: Go-${place}`, `agent: Said ${place}.`]),
      );
      expect(agent.model.lastHistory).toMatch(/AMBER-2[^]*Begun at home[^]*Go-here[^]*Said there[^]*Go-again/);
      expect(agent.model.lastHistory).not.toContain('earlier_conversation');
    });

    if (agent.is('claude', 'codex'))
      test('a correction lets the running command finish', async () => {
        agent.model.on('Use the other port', ['The other port.']);
        const command = 'touch began; until [ -e go ]; do sleep 0.1; done; touch finished';
        const viewer = await agent.start('Serve it', [{ run: command }]);
        await viewer.decide('accept');
        await until(() => agent.has('began'));
        const { threadId, turnId: expectedTurnId } = viewer;
        await viewer.client.request('turn/steer', { threadId, expectedTurnId, input: text('Use the other port') });
        await viewer.shows('user: Use the other port');
        agent.write('go', '');
        expect((await viewer.ended()).status).toBe('completed');
        expect(toolsOf(viewer)).toMatchObject([{ outcome: 'done' }]);
        expect([agent.has('finished'), viewer.lines.at(-1)]).toEqual([true, 'agent: The other port.']);
      });
  },
  { setUp },
);
