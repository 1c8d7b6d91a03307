import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { describeAgents, toolsOf } from '../support/agentSuite.mjs';
import { hostModel } from '../support/hostedModel.mjs';
import { realAgents } from '../support/realAgents.mjs';
import { registryOfTwice } from '../support/servers.mjs';

const FILES = {
  '.gitignore': '.craft\nnode_modules\n*.log\n',
  'package.json': JSON.stringify({ name: 'shop', scripts: { test: 'node --test sum.test.js' } }),
  'sum.js': 'exports.sum = (a, b) => a - b;\n',
  'sum.test.js': `require('node:test')('adds', () => {
    require('assert').equal(require('./sum').sum(1, 2), require('twice')(1.5));
    require('fs').appendFileSync('passed.log', 'x');
  });`,
  'serve.js': `require('http').createServer((_, response) => response.end('the shop')).listen(process.env.PORT,
    () => require('fs').writeFileSync('up.log', 'up'));`,
};

const EXPLORING = [
  ...['pwd', 'ls -la', 'git status --short', 'git log --oneline | head -5', 'cat package.json'],
  ...['find . -name "*.js" -not -path "./node_modules/*"', 'grep -rn sum --include=*.js . | wc -l', 'node --version'],
];
const WORKING = [
  'npm install --offline=false --no-audit twice',
  'npm ls twice',
  "echo 'exports.sum = (a, b) => a + b;' > sum.js",
  'mkdir -p /tmp/scratch && cp sum.js /tmp/scratch/ && wc -c /tmp/scratch/sum.js',
  'npm test',
  'npm test 2>&1 | tail -30',
  'CI=1 node --test sum.test.js',
  'for file in *.test.js; do node "$file"; done',
  'setsid --fork node serve.js >/dev/null 2>&1; until [ -s up.log ]; do sleep 0.1; done',
  'curl -s -w "\\n" "localhost:$PORT" > page.log',
  'echo "Adds two numbers." > NOTES.md',
  'mv NOTES.md README.md',
  'chmod +x serve.js && chmod -x serve.js',
  'git diff --stat',
  'git status --short',
];

function setUp({ write, commitAll }) {
  for (const [name, content] of Object.entries(FILES)) write(name, content);
  commitAll();
  return {};
}

describeAgents(
  agent => {
    const json = async (...args) => {
      const { code, stdout, stderr } = await agent.box.cli([...args, '--json'], { cwd: agent.folder });
      expect({ code, stderr: code ? stderr : '' }).toEqual({ code: 0, stderr: '' });
      return JSON.parse(stdout);
    };

    test('a thread enters the sandbox at a request and leaves it again, with its conversation', async () => {
      const { model } = agent;
      const command = 'echo "$HOME" > home.log';
      model.on('Go on, within the new mode', [{ run: command }], ['Inside SLATE-3.']);
      model.on('Outside again', ['Outside.']);
      const viewer = await agent.start('Remember IVORY-8', [{ run: command }]);
      await viewer.asked();
      await viewer.thread.configure({ sandbox: true });
      expect((await viewer.ended()).status).toBe('completed');
      expect(toolsOf(viewer).at(-1).outcome).toBe('done');
      expect(agent.read('home.log')).toContain('/sandbox/');
      expect(model.lastHistory).toContain('IVORY-8');

      await viewer.thread.configure({ sandbox: false });
      await viewer.say('Outside again');
      expect(model.lastHistory).toMatch(/IVORY-8[^]*SLATE-3[^]*Outside again/);
      // OpenCode keeps all conversations in one database, so it is given this one as text.
      expect(model.lastHistory.includes('earlier_conversation')).toBe(agent.is('opencode1', 'opencode2'));
      expect(viewer.lines.includes('notice contextMoved')).toBe(agent.is('opencode1', 'opencode2'));
    }, 240_000);

    test('in the sandbox, 25 commands need no answer, and the conversation outlives a restart', async () => {
      const { box, model } = agent;
      await box.cli(['stop', agent.folder]);
      box.useAgents({ [agent.name]: realAgents[agent.name](box, await hostModel(box, model)) });
      box.write('home/.npmrc', `registry=${await registryOfTwice(box)}\nupdate-notifier=false\n`);
      const key = box.write('home/.ssh/id_ed25519', 'PRIVATE-KEY');
      const commands = [...EXPLORING, ...WORKING, `cat ${key}`, `touch ${agent.folder}/strayed`];
      expect(commands).toHaveLength(25);
      model.on('Mend the shop', ...commands.map(run => [{ run }]), ['It is CORAL-5.']);
      const { threadId, worktree, text } = await json(
        ...['run', 'Mend the shop', '--worktree', '--sandbox', '--on-request', 'fail'],
      );
      const read = name => fs.readFileSync(path.join(worktree, name), 'utf8');
      expect(text).toContain('CORAL-5');
      expect(['passed.log', 'page.log', 'README.md'].map(read)).toEqual(['xxxx', 'the shop\n', 'Adds two numbers.\n']);
      expect(model.lastHistory).toContain('You work in a sandbox');
      expect([model.lastHistory.includes('PRIVATE-KEY'), agent.has('strayed')]).toEqual([false, false]);
      const [{ urls }] = await json('servers');
      expect(await (await fetch(urls[0])).text()).toBe('the shop');

      await box.cli(['stop', agent.folder]);
      const file = path.join(worktree, 'README.md');
      model.on('And then', [{ read: file }], [{ edit: { file, from: 'Adds two numbers.', to: 'Adds.' } }], ['Next.']);
      await json('run', 'And then', '--thread', threadId, '--on-request', 'fail');
      expect(read('README.md')).toBe('Adds.\n');
      expect(model.lastHistory).toMatch(/Mend the shop[^]*CORAL-5[^]*And then/);
      expect(model.lastHistory).not.toContain('earlier_conversation');
    }, 240_000);
  },
  { setUp },
);
