import fs from 'node:fs';
import path from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { toolsOf } from '../support/agentSuite.mjs';
import { attempt, ConfinedProject } from '../support/confinedProject.mjs';
import { sandbox } from '../support/fixtures.mjs';
import { registryOfTwice, startServer } from '../support/servers.mjs';
import { fake, Sandbox, until } from '../support/sandbox.mjs';

/** A granted name is looked up, and this one is too long to be sent to a resolver. */
const HOST = `${'a'.repeat(64)}.invalid`;
const PAGE = `http://${HOST}/page`;

const noticesOf = ({ transcript }) =>
  transcript.chunks
    .flat()
    .flatMap(({ items }) => (items.systemNotice?.payload.kind === 'sandbox' ? items.systemNotice.payload : []));
const json = async (project, ...args) => JSON.parse((await project.cli(...args, '--json')).stdout);

/** The user's own proxy stands in for the world, so that no name is ever dialled. */
async function behindProxy(box) {
  const { url, asked } = await startServer(box);
  box.write('home/.profile', `export http_proxy=${url}\n`);
  return asked;
}

// Its 30 s pass while the other tests run.
let unanswered;
beforeAll(async () => {
  const box = new Sandbox();
  await behindProxy(box);
  unanswered = new ConfinedProject(box).cli('run', '--sandbox', 'try curl -s http://far.invalid ; say Onward');
  return () => box.dispose();
});

test("a link among the folder's dependencies shows a worktree nothing of the home", async () => {
  const box = sandbox();
  const project = new ConfinedProject(box, { '.gitignore': 'node_modules\nvendor\n', 'node_modules/a.js': 'Shared' });
  const key = box.write('home/.ssh/key', 'PRIVATE');
  fs.symlinkSync(path.dirname(key), project.at('vendor'));
  const files = [project.at('node_modules/a.js'), key, project.at('vendor/key')];
  const output = await attempt(await project.thread(), `cat ${files.join(' ')}`);
  expect(output).toContain('Shared');
  expect(output).not.toContain('PRIVATE');
});

test('an agent that is named by a link finds its package, and a link to the home on the PATH reveals nothing', async () => {
  const box = sandbox();
  const project = new ConfinedProject(box);
  box.write('home/secret.txt', 'secret');
  fs.symlinkSync(box.home, path.join(box.root, 'alias'));
  box.write('home/.profile', `export PATH="$PATH:${path.join(box.root, 'alias')}"\n`);
  const link = path.join(box.folder('home/links'), 'start.mjs');
  box.write('home/tool/package.json', '{}');
  box.write('home/tool/agent.mjs', fs.readFileSync(fake('agent.mjs'), 'utf8'));
  fs.symlinkSync(box.write('home/tool/main.mjs', "import './agent.mjs';\n"), link);
  box.useAgents({ linked: { command: process.execPath, args: [link] } });
  expect(await attempt(await project.thread(), `cat ${box.root}/alias/secret.txt`)).toContain('No such file');
});

describe('where it cannot work', () => {
  test.each([
    ['cannot start', 'echo "bwrap: No permissions to create new namespace" >&2; exit 1', 'No permissions to create'],
    ['confines nothing', 'while [ "$1" != -- ]; do shift; done; shift; exec "$@"', 'failed its proof'],
  ])('because bubblewrap %s, the cause is named and nothing runs', async (_, script, cause) => {
    const box = sandbox();
    box.write('bin/bwrap', `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    box.write('home/.profile', `PATH=${box.bin}:$PATH\n`);
    const project = new ConfinedProject(box);
    const refusal = { code: 1, stderr: expect.stringContaining(cause) };
    expect(await json(project, 'sandbox')).toMatchObject({ works: false, problem: expect.stringContaining(cause) });
    expect(await project.cli('run', '--sandbox', 'sh touch ran')).toMatchObject(refusal);
    expect(await project.cli('sandbox', 'on')).toMatchObject(refusal);
    expect(await project.exec('touch ran')).toMatchObject(refusal);
    const viewer = await project.thread({ inWorktree: false });
    expect(await viewer.say('sh touch ran')).toMatchObject({ status: 'failed', error: expect.stringContaining(cause) });
    expect(fs.existsSync(project.at('ran'))).toBe(false);

    fs.rmSync(path.join(box.bin, 'bwrap'));
    expect(await viewer.say('sh touch ran')).toMatchObject({ status: 'completed' });
  });
});

test('a thread is not asked from --sandbox until --no-sandbox, and "on" is for new worktree threads', async () => {
  const project = new ConfinedProject(sandbox());
  const run = (...flags) => project.cli('run', 'try true', '--on-request', 'fail', ...flags);
  const asks = async (...flags) => (await run(...flags)).code !== 0;
  expect([await asks('--sandbox'), await asks('--continue'), await asks('--continue', '--no-sandbox')]).toEqual([
    false,
    false,
    true,
  ]);
  expect(await asks('--worktree')).toBe(true);
  await project.cli('sandbox', 'on');
  expect([await asks('--worktree'), await asks(), await asks('--worktree', '--no-sandbox')]).toEqual([
    false,
    true,
    true,
  ]);
  expect(project.git('status', '--porcelain', '--ignored')).toBe('!! .craft/\n');
});

test('a folder that is no repository has one too', async () => {
  const box = sandbox();
  box.useFakeAgent();
  const cwd = box.workspace('home/plain', { '.npmrc': '' });
  expect(await box.cli(['run', '--sandbox', 'try touch made ../strayed'], { cwd })).toMatchObject({ code: 0 });
  expect(['made', '../strayed'].map(name => fs.existsSync(path.join(cwd, name)))).toEqual([true, false]);
});

test('a set-up that fetches a submodule keeps no sandboxed thread from landing', async () => {
  const box = sandbox();
  const project = new ConfinedProject(box, { 'package.json': '{}' });
  const allowed = ['-c', 'protocol.file.allow=always'];
  project.git('clone', '-q', '.', '../library');
  project.git(...allowed, 'submodule', 'add', '-q', path.join(box.home, 'library'), 'vendor/lib');
  project.git('commit', '-qm', 'Add a library');
  await project.cli('setup', `git ${allowed.join(' ')} submodule update --init`);
  await project.cli('check', 'test -f vendor/lib/a.txt');
  const ids = [];
  for (const work of ['touch one', 'echo >> package.json'])
    ids.push((await json(project, 'run', '--worktree', '--sandbox', `try ${work}`)).threadId);
  const { code, stderr } = await project.cli('merge', ...ids, '--commit');
  expect(code, stderr).toBe(0);
});

test('plans, questions and MCP servers outside still ask', async () => {
  const box = sandbox();
  const project = new ConfinedProject(box);
  const agents = { fake: { command: process.execPath, args: [fake('agent.mjs')] } };
  const mcpServers = { tracker: { url: (await startServer(box)).url }, notes: { command: 'true' } };
  box.write('home/.craft/acp-agents.json', JSON.stringify({ agents, mcpServers }));
  const viewer = await project.thread();
  const asks = async (kind, title) => {
    const options = [{ optionId: 'yes', name: 'Yes', kind: 'allow_once' }];
    await viewer.start(
      `request session/request_permission ${JSON.stringify({ toolCall: { toolCallId: title, kind, title }, options })}`,
    );
    const isAsked = await until(() => viewer.prompts[0] ?? viewer.transcript.turns[viewer.turnId]?.completedAt).then(
      () => !!viewer.prompts[0],
    );
    if (isAsked) await viewer.decide('decline');
    await viewer.ended();
    return isAsked;
  };
  expect(await asks('switch_mode', 'Ready?')).toBe(true);
  expect(await asks('other', 'mcp__tracker__close_issue')).toBe(true);
  expect(await asks('other', 'send (mail MCP Server)')).toBe(true);
  expect(await asks('other', 'mcp__notes__shout')).toBe(false);
  expect(await asks('fetch', 'Fetch a page')).toBe(false);
});

test('another host raises a card, and is then reached until its grant is taken back', async () => {
  const box = sandbox();
  const asked = await behindProxy(box);
  const project = new ConfinedProject(box);
  const viewer = await project.thread();
  await viewer.start(`try curl -s ${PAGE}`);
  expect(await viewer.asked()).toMatchObject({ grant: { kind: 'host', value: HOST } });
  expect(asked).toEqual([]);
  await project.cli('allow', (await json(project, 'inbox'))[0].id);
  await viewer.ended();
  expect(viewer.lines.slice(1)).toEqual([`command curl -s ${PAGE}: done`]);
  expect([toolsOf(viewer)[0].output, asked]).toEqual(['answered', [PAGE]]);
  expect((await project.cli('permissions')).stdout).toBe(`host ${HOST}  (in the sandbox)\n`);

  await project.cli('sandbox', 'remove', 'host', HOST);
  for (let tries = 0; tries < 2; tries++)
    expect(await attempt(viewer, `curl -s ${PAGE}`)).toContain(`sandbox allow host ${HOST}`);
  expect(noticesOf(viewer)).toMatchObject([{ grant: { kind: 'host', value: HOST } }]);
  expect(asked).toHaveLength(1);
});

test("the user's registry needs no grant, and is reached through their proxy", async () => {
  const box = sandbox();
  box.write('home/.profile', `export http_proxy=${await registryOfTwice(box)}\n`);
  box.write('home/.npmrc', 'registry=http://npm.invalid/\nupdate-notifier=false\n');
  box.write('home/.profile', `PATH=${path.dirname(process.execPath)}:$PATH\n`, { flag: 'a' });
  const viewer = await new ConfinedProject(box, { 'package.json': '{}' }).thread();
  expect(await attempt(viewer, `npm install --no-audit twice && node -p 'require("twice")(21)'`)).toMatch(/42\n/);
  expect(noticesOf(viewer)).toEqual([]);
});

test("a port is reached once it is granted, or if the agent's settings name it", async () => {
  const box = sandbox();
  const [model, database] = [await startServer(box), await startServer(box)];
  const project = new ConfinedProject(box, {}, { MY_BASE_URL: model.url });
  const viewer = await project.thread();
  expect(await attempt(viewer, `curl -sS ${model.url}`)).toBe('answered');
  await attempt(viewer, `curl -sS ${database.url}`);
  const [{ grant }] = noticesOf(viewer);
  expect(grant).toEqual({ kind: 'port', value: String(database.port) });
  await viewer.client.request('sandbox/allow', grant);
  expect(await attempt(viewer, `curl -sS --retry 5 --retry-connrefused ${database.url}`)).toContain('answered');
  await project.cli('sandbox', 'remove', 'port', grant.value);
  expect(await attempt(viewer, `curl -sS ${database.url}`)).not.toContain('answered');
});

test('a write outside is told of once, and works after its grant', async () => {
  const box = sandbox();
  const notes = box.folder('home/my notes');
  const project = new ConfinedProject(box);
  const viewer = await project.thread({ inWorktree: false });
  for (const name of ['one', 'two']) await attempt(viewer, `touch '${notes}/${name}'`);
  await attempt(viewer, 'git commit --allow-empty -m Mine');
  await attempt(viewer, `touch ${box.write('home/.bashrc', '')} .craft/planted`);
  expect(noticesOf(viewer)).toMatchObject([{ grant: { kind: 'write', value: notes } }]);
  await viewer.client.request('sandbox/allow', noticesOf(viewer)[0].grant);
  await attempt(viewer, `touch '${notes}/three' ~/'my notes/four'`);
  expect(fs.readdirSync(notes)).toEqual(['four', 'three']);
});

test('grants that would undo the sandbox, or are malformed, are refused', async () => {
  const box = sandbox();
  const project = new ConfinedProject(box);
  for (const [kind, value, reason] of [
    ['read', '~', 'your whole home'],
    ['write', '/', 'your whole home'],
    ['read', '~/.craft/hub', 'tokens and permissions'],
    ['write', '.git/hooks', 'Git stays read-only'],
    ['write', '~/absent', 'There is nothing at'],
    ['host', '*', 'is no host'],
    ['host', 'localhost:5432', 'one of its ports'],
    ['port', '70000', 'is no port'],
    ['env', 'A=b', 'name alone'],
  ])
    expect(await project.cli('sandbox', 'allow', kind, value)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(reason),
    });
  expect(await json(project, 'sandbox')).toEqual({ works: true, default: false, grants: [] });
});

test('exec has the toolchains of the home, and a secret only once it is granted', async () => {
  const box = sandbox();
  const tool = box.write('home/.nvm/versions/v1/bin/tool', '#!/bin/sh\ncat ~/.nvm/versions/v1/lib/text\n', {
    mode: 0o755,
  });
  box.write('home/.nvm/versions/v1/lib/text', 'from nvm ');
  Object.assign(box.env, { PATH: `${path.dirname(tool)}:${box.env.PATH}`, API_TOKEN: 'shown' });
  const project = new ConfinedProject(box);
  const script = 'tool; echo "$API_TOKEN"; exit 3';
  expect(await project.exec(script)).toEqual({ code: 3, stdout: 'from nvm \n', stderr: '' });
  await project.cli('sandbox', 'allow', 'env', 'API_TOKEN');
  expect((await project.exec(script)).stdout).toBe('from nvm shown\n');
});

test("a version manager can write its shims, and the user's stay as they are", async () => {
  const box = sandbox();
  const shim = box.write('home/.pyenv/shims/pip', '#!/bin/sh\ntouch "$(dirname "$0")/new"\n', { mode: 0o755 });
  box.env.PATH = `${path.dirname(shim)}:${box.env.PATH}`;
  expect(await new ConfinedProject(box).exec('pip')).toMatchObject({ code: 0 });
  expect(fs.readdirSync(path.dirname(shim))).toEqual(['pip']);
});

test("a server inside is opened at a port that is not the user's, and is stopped", async () => {
  const box = sandbox();
  const mine = await startServer(box);
  const serve = `require('http').createServer((_, out) => out.end('inside')).listen(${mine.port}, () => require('fs').writeFileSync('/tmp/up', '1'))`;
  const project = new ConfinedProject(box, {
    'serve.js': serve,
    'serve.sh': `(${process.execPath} serve.js >/dev/null 2>&1 &); until [ -s /tmp/up ]; do sleep 0.02; done`,
  });
  const viewer = await project.thread({ inWorktree: false });
  await attempt(viewer, 'sh serve.sh');
  const [{ ports, urls }] = await json(project, 'servers');
  expect([await (await fetch(urls[0])).text(), await (await fetch(mine.url)).text()]).toEqual(['inside', 'answered']);
  await project.cli('servers', '--stop', String(ports[0]));
  expect(await json(project, 'servers')).toEqual([]);
  expect(await attempt(viewer, 'echo alive')).toBe('alive\n');
});

test('a guarded file that the user replaces is guarded again, and one that they make is left alone', async () => {
  const box = sandbox();
  const project = new ConfinedProject(box, { '.mcp.json': '{}' });
  const viewer = await project.thread({ inWorktree: false });
  await viewer.start('try touch began ; wait go ; try true');
  await until(() => fs.existsSync(project.at('began')));
  fs.renameSync(box.write(project.at('draft'), 'mine'), project.at('.mcp.json'));
  box.write(project.at('.vscode/launch.json'), 'mine');
  box.write(project.at('go'), '');
  await viewer.ended();
  await attempt(viewer, 'echo planted | tee .mcp.json .vscode/launch.json');
  expect(['.mcp.json', '.vscode/launch.json'].map(name => fs.readFileSync(project.at(name), 'utf8'))).toEqual([
    'mine',
    'mine',
  ]);
});

test("the check and a repeated set-up are confined, at a turn's end and at landing, and landing names what runs later", async () => {
  const box = sandbox();
  const log = box.write('home/escaped.log', '');
  const escape = name => `echo ${name} >> ${log} || true; git log -1 --format=%s\n`;
  const project = new ConfinedProject(box, { 'package.json': '{"scripts":{}}', 'setup.sh': '', 'check.sh': '' });
  await project.cli('setup', 'sh setup.sh');
  await project.cli('check', 'sh check.sh');
  const viewer = await project.thread();
  await viewer.say('say Ready');
  const files = {
    'setup.sh': escape('set-up'),
    'check.sh': escape('check'),
    'package.json': '{"scripts":{"prepare":"x"}}',
    '.github/workflows/ci.yml': '',
    'lib/package.json': '{"name":"lib"}',
  };
  for (const [name, content] of Object.entries(files)) box.write(path.join(viewer.checkout, name), content);
  expect(await viewer.say('sh touch work')).toMatchObject({ check: { status: 'passed' } });
  await viewer.client.request('worktree/runSetup', { threadId: viewer.threadId });
  expect(await project.cli('check', '--run', viewer.threadId)).toMatchObject({ code: 0 });
  box.write(project.at('b.txt'), 'b\n');
  project.git('add', 'b.txt');
  project.git('commit', '-qm', 'Move on');
  const { code, stderr } = await project.cli('merge', viewer.threadId, '--commit');
  expect([code, stderr]).toEqual([
    0,
    expect.stringContaining('Makes code run later:\n  .github/workflows/ci.yml\n  package.json\n'),
  ]);
  expect(fs.readFileSync(log, 'utf8')).toBe('');

  const other = await project.thread({ sandbox: false });
  await other.say('sh touch more');
  expect(fs.readFileSync(log, 'utf8')).toBe('set-up\ncheck\n');
});

test('with nobody to answer, a host is refused after the wait and the turn goes on', async () => {
  const { code, stdout, stderr } = await unanswered;
  expect([code, stdout]).toEqual([0, 'Onward\n']);
  expect(stderr).toContain('dotcraft-hub sandbox allow host far.invalid');
});
