import { expect, test } from 'vitest';
import { acceptAll, describeAgents, toolsOf } from '../support/agentSuite.mjs';
import { realAgents } from '../support/realAgents.mjs';
import { fake, until } from '../support/sandbox.mjs';

const options = ['Red', 'Blue'].map(label => ({ label, description: `It is ${label}` }));
const question = { question: 'Which colour?', header: 'Colour', options };
const call = (...tool) => [{ call: () => tool }];
/** Gemini CLI and OpenCode 1 give their models no way to ask over ACP. Codex has one in Plan only. */
const asking = {
  codex: call('request_user_input', { questions: [{ ...question, id: 'colour' }] }),
  claude: call('AskUserQuestion', { questions: [{ ...question, multiSelect: false }] }),
  qwen: call('ask_user_question', { questions: [{ ...question, multiSelect: false }] }),
  opencode2: call('question', { questions: [question] }),
};

/** A command and a sign of its answer. OpenCode's are prompts for its model, and version 2 shows nothing of them. */
const commandOf = {
  gemini: ['/memory list', /GEMINI\.md/],
  codex: ['/status', /Model/],
  claude: ['/context', /Tokens/],
  qwen: ['/status', /Version|Qwen Code/i],
  opencode1: ['/init', /Expanded/],
  opencode2: ['/init', /notice agentNotice/],
};

/** A model, an option where the agent has one, and what its model's API is then sent. */
const settingOf = {
  gemini: [{ model: 'gemini-2.5-pro' }, /models\/gemini-2\.5-pro/],
  codex: [{ model: 'gpt-5.5', options: { reasoning_effort: 'low' } }, /"gpt-5\.5".*"effort":"low"/],
  claude: [{ model: 'opus', options: { effort: 'low' } }, /"claude-opus.*"effort":"low"/],
  qwen: [{ model: 'second(openai)' }, /"model":"second"/],
  opencode1: [{ model: 'loopback/second' }, /"model":"second"/],
  opencode2: [{ model: 'loopback/second', options: { effort: 'low' } }, /"model":"second".*"reasoning_effort":"low"/],
};

const word = { word: 'hello' };
const deferred = 'mcp__notes__shout';
/** Some agents show their model an MCP tool only after a search, or only to its code. */
const shoutingOf = {
  claude: [call('ToolSearch', { query: `select:${deferred}` }), call(deferred, word)],
  qwen: [call('tool_search', { query: `select:${deferred}` }), call('tool_call', { name: deferred, arguments: word })],
  opencode2: [call('execute', { code: `return await tools.notes.shout(${JSON.stringify(word)})` })],
};
const plainShout = [[{ call: names => [names.find(name => name.endsWith('shout')) ?? 'absent', word] }]];

const setUp = ({ box, model }) => ({
  agents: { other: realAgents.gemini(box, model) },
  mcpServers: { notes: { command: process.execPath, args: [fake('mcpServer.mjs')], env: { ENDING: '-7!' } } },
});

describeAgents(
  agent => {
    if (asking[agent.name])
      test.each(['Blue', 'A dusty green'])(
        'its question is asked, and the model gets the answer "%s"',
        async answer => {
          agent.model.on(`Ask me ${answer.length}`, asking[agent.name]);
          const viewer = await agent.open();
          await viewer.start(`Ask me ${answer.length}`, agent.is('codex') ? { mode: 'plan' } : {});
          const { questions } = await viewer.asked();
          expect(questions).toMatchObject([{ question: 'Which colour?', options, isOther: true }]);
          await viewer.answer({ answers: { [questions[0].id]: { answers: [answer] } } });
          await viewer.ended();
          expect(agent.model.lastHistory.split('It is Blue').at(-1)).toContain(answer);
        },
      );

    test('lists its commands, and carries one out', async () => {
      const viewer = await agent.open();
      const { commands } = await viewer.client.request('command/list', { threadId: viewer.threadId });
      const [name, answer] = commandOf[agent.name];
      expect(commands).toContainEqual(expect.objectContaining({ name, description: expect.stringMatching(/\w/) }));
      agent.model.on('or update `AGENTS.md`', ['Expanded.']);
      await viewer.say(name);
      expect(viewer.lines.slice(1).join('\n')).toMatch(answer);
    });

    test('reports how full its context is', async () => {
      const viewer = await agent.start('Fill it', ['Filled.']);
      const { contextUsage } = (await until(() => viewer.notifications.findLast(({ params }) => params.contextUsage)))
        .params;
      expect(contextUsage.tokens).toBeGreaterThanOrEqual(9000);
      expect(contextUsage.contextWindow).toBeGreaterThan(contextUsage.tokens);
    });

    test('a chosen setting reaches its model', async () => {
      const viewer = await agent.open();
      const { threadId, client } = viewer;
      const [config, sent] = settingOf[agent.name];
      agent.model.on('Think less', ['Quick.']);
      await client.request('thread/config/update', { threadId, config: { providerId: agent.name, ...config } });
      await viewer.say('Think less');
      expect(viewer.lines.at(-1)).toBe('agent: Quick.');
      const { url, body } = agent.model.requests.at(-1);
      expect(url + JSON.stringify(body)).toMatch(sent);
      const { models, options: offered } = await client.request('model/list', { threadId });
      expect(models.map(({ id }) => id)).toContain(config.model);
      expect(offered.map(({ id }) => id)).toEqual(expect.arrayContaining(Object.keys(config.options ?? {})));
    });

    // The conversation goes along as plain text, which every agent reads alike. A second agent takes seconds to start.
    if (agent.is('gemini', 'codex'))
      test('takes over a thread from another agent', async () => {
        agent.model.on('The word is ONYX-3', ['I have it.']);
        agent.model.on('Take over', ['Taken.']);
        const viewer = await agent.open();
        await viewer.say('The word is ONYX-3', { providerId: 'other' });
        await viewer.say('Take over', { providerId: agent.name });
        expect(viewer.lines).toContain('notice contextHandoff');
        expect(viewer.lines.at(-1)).toBe('agent: Taken.');
        expect(agent.model.lastHistory).toMatch(/ONYX-3[^]*I have it[^]*Take over/);
      });

    test('in a fork, its model knows nothing of what came after', async () => {
      for (const prompt of ['Then PEARL-5', 'Go another way']) agent.model.on(prompt, ['Right.']);
      const source = await agent.start('First OPAL-4', ['Kept.']);
      const { threadId, turnId } = source;
      await source.ended();
      await source.say('Then PEARL-5');
      const { thread } = await source.client.request('thread/fork', { threadId, forkPoint: { turnId } });
      await (await agent.open(thread.id)).say('Go another way');
      expect(agent.model.lastHistory).toMatch(/OPAL-4[^]*Kept[^]*Go another way/);
      expect(agent.model.lastHistory).not.toContain('PEARL-5');
    });

    test("calls the agents file's MCP server, whose variables are on no command line", async () => {
      agent.model.on('Shout it', ...(shoutingOf[agent.name] ?? plainShout));
      const viewer = await agent.open();
      if (agent.is('gemini')) await viewer.client.request('provider/trustFolder', { providerId: 'gemini' });
      // Agents connect to their servers in the background, so the first turn may come too soon.
      await until(async () => {
        await viewer.start('Shout it');
        await acceptAll(viewer);
        return agent.model.lastHistory.includes('HELLO-7!');
      });
      expect(toolsOf(viewer).at(-1).output).toContain('HELLO-7!');
      expect(agent.box.pids(/-7!/)).toEqual([]);
    });
  },
  { setUp },
);
