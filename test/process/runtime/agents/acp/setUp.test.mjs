import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { identity, sandbox, view } from '../../../../support/fixtures.mjs';
import { fake } from '../../../../support/sandbox.mjs';
import { scriptedAgent } from '../../../../support/scriptedAgent.mjs';

const filesUnder = folder =>
  fs
    .readdirSync(folder, { recursive: true })
    .map(name => path.join(folder, name))
    .filter(file => fs.statSync(file).isFile());

test('a default that names no agent is reported, with the agents that there are', async () => {
  const { request, viewer } = await scriptedAgent({ file: { default: 'frist' } });
  expect((await request('provider/list')).settingsError).toMatch(/"default" names "frist".*first, second/);
  expect((await viewer.say('go')).error).toContain('"frist"');
});

test('an agent is found on the PATH of a profile that would otherwise start tmux', async () => {
  const box = sandbox();
  box.folder('tools');
  fs.renameSync(box.program('qwen', fake('agent.mjs')), path.join(box.root, 'tools/qwen'));
  box.write(
    'home/.profile',
    `[ -n "$VSCODE_RESOLVING_ENVIRONMENT" ] || exec true\nexport PATH=${box.root}/tools:$PATH`,
  );
  const viewer = await view(box, box.workspace());
  expect((await viewer.say('say hi')).status).toBe('completed');
});

describe('installing', () => {
  async function install(programs) {
    const { box, request } = await scriptedAgent();
    box.env.PATH = box.bin;
    for (const [name, says] of Object.entries(programs))
      box.write(`bin/${name}`, `#!/bin/sh\necho ${says}`, { mode: 0o755 });
    return request('provider/installCommand', { providerId: 'claude' });
  }

  test('puts the tested version into our private folder', async () => {
    expect((await install({ npm: '', node: 'v22.1.0' })).args.join(' ')).toMatch(
      /^install --prefix \S+\/\.craft\/dotcraft-hub\/agents\/claude .*claude-agent-acp@\d[\d.]+$/,
    );
  });

  test('allows the one install script that is needed, and takes away a package that was never built', async () => {
    const { box, request } = await scriptedAgent();
    box.env.PATH = box.bin;
    for (const name of ['npm', 'node']) box.write(`bin/${name}`, '#!/bin/sh\necho v22.1.0', { mode: 0o755 });
    const prefix = path.join(box.home, '.craft/dotcraft-hub/agents/opencode');
    const install = text => {
      for (const file of ['@opencode/cli/bin/opencode.exe', '.bin/opencode'])
        box.write(path.join(prefix, 'node_modules', file), text, { mode: 0o755 });
    };
    const listed = async () => (await request('provider/list')).wellKnown.find(({ id }) => id === 'opencode');
    install('built');
    expect(await listed()).toMatchObject({ installed: true, canReinstall: true });
    install('echo "Error: its postinstall script was not run."');
    expect(await listed()).toMatchObject({ installed: false });
    await request('provider/installCommand', { providerId: 'opencode' });
    expect(filesUnder(prefix).map(file => fs.readFileSync(file, 'utf8'))).toEqual([
      '{"allowScripts":{"@opencode/cli":true}}',
    ]);
  });

  test('names a missing npm', () => expect(install({ node: 'v22.1.0' })).rejects.toThrow('npm is not on your PATH'));

  test('names a Node that is too old', () =>
    expect(install({ npm: '', node: 'v20.3.0' })).rejects.toThrow(/needs Node\.js 22.*v20\.3\.0/));
});

describe('signing in', () => {
  const key = 'typed-key-123456';

  test('a key for an agent that keeps none is in one private file, and reaches its next process', async () => {
    const { box, request, exchange, server } = await scriptedAgent({ name: 'claude-agent-acp' });
    const { methods } = await request('provider/signIn/list');
    await request('provider/signIn', { methodId: methods.find(({ kind }) => kind === 'key').id, key });
    expect((await exchange('go', `It is ${key}`)).link.env.ANTHROPIC_API_KEY).toBe(key);
    const holders = filesUnder(box.home).filter(file => fs.readFileSync(file, 'utf8').includes(key));
    expect(holders.map(file => [path.basename(file), fs.statSync(file).mode & 0o777])).toEqual([['keys.json', 0o600]]);
    expect([...server.log, ...server.agent.log].join()).not.toContain(key);
  });

  test('the newer of a typed key and one in the agents file is used', async () => {
    const { box, request, exchange } = await scriptedAgent({ name: 'claude-agent-acp' });
    const { first } = JSON.parse(fs.readFileSync(path.join(box.home, '.craft/acp-agents.json'), 'utf8')).agents;
    const putInFile = ANTHROPIC_API_KEY =>
      box.useAgents({ first: { ...first, env: { ...first.env, ANTHROPIC_API_KEY } } });
    const used = async () => (await exchange('go', 'done')).link.env.ANTHROPIC_API_KEY;
    putInFile('first-in-the-file');
    await request('provider/signIn', { methodId: 'dotcraft-key', key });
    expect(await used()).toBe(key);
    putInFile('second-in-the-file');
    expect(await used()).toBe('second-in-the-file');
  });

  test("a terminal method is the agent's command with that method's arguments, and carries no key", async () => {
    const authMethods = [{ id: 'login', name: 'Log in', type: 'terminal', args: ['--login'] }];
    const { request } = await scriptedAgent({ hello: { authMethods } });
    const { methods } = await request('provider/signIn/list');
    expect(methods).toMatchObject([{ kind: 'terminal', args: [fake('relayAgent.mjs'), '--login'] }]);
    expect(JSON.stringify(methods)).not.toContain('sk-the-users');
  });
});

test('MCP servers come from the agents file, and one that the agent cannot take is named', async () => {
  const mcpServers = { local: { command: 'sh', env: { A: 'b' } }, far: { url: 'http://127.0.0.1:9/mcp' } };
  const { exchange, heard, request } = await scriptedAgent({ file: { mcpServers } });
  await exchange('go', 'done');
  expect(heard('session/new')[0].mcpServers).toEqual([
    { name: 'local', command: expect.stringMatching(/^\/.*sh$/), args: [], env: [{ name: 'A', value: 'b' }] },
  ]);
  expect(JSON.stringify(await request('thread/read', { includeTurns: true }))).toMatch(/far\W+ is left out/);
});

test("an MCP server's fields are honoured, or named as unknown", async () => {
  const mcpServers = {
    off: { command: 'sh', disabled: true },
    odd: { command: 'sh', cwd: '/srv' },
    wiki: { url: 'http://127.0.0.1:9/${PART:-mcp}', headers: { Authorization: 'Bearer ${MY_API_KEY}' } },
    lacking: { command: 'sh', env: { A: '${NOT_THERE}' } },
  };
  const hello = { agentCapabilities: { mcpCapabilities: { http: true } } };
  const { exchange, heard, viewer } = await scriptedAgent({ hello, file: { mcpServers } });
  await exchange('go', 'done');
  expect(heard('session/new')[0].mcpServers).toMatchObject([
    { name: 'odd' },
    { url: 'http://127.0.0.1:9/mcp', headers: [{ value: 'Bearer sk-the-users-own-key' }] },
  ]);
  expect(JSON.stringify(viewer.transcript.chunks)).toMatch(
    /odd.* do nothing: cwd.*lacking.* NOT_THERE, which is not set/,
  );
});

test("a thread's option is kept, and applied again in a new process", async () => {
  const options = ['low', 'high'].map(value => ({ value, name: value }));
  const offers = { configOptions: [{ id: 'effort', name: 'Effort', type: 'select', currentValue: 'low', options }] };
  const { exchange, request, endProcess, heard } = await scriptedAgent({ offers });
  await request('thread/config/update', { config: { options: { effort: 'high' } } });
  await exchange('one', 'done');
  await endProcess();
  await exchange('two', 'done');
  expect(heard('session/set_config_option')).toMatchObject(Array(2).fill({ configId: 'effort', value: 'high' }));
});

describe("a folder's agent and mode", () => {
  const configOfNext = async server => (await (await server.viewer()).open()).transcript.thread.configuration;

  test('follow what the user has picked, and a mode of the former agent goes', async () => {
    const { request, server } = await scriptedAgent();
    await request('workspace/defaults/update', { mode: 'native:careful' });
    await request('workspace/agent/set', { providerId: 'second', model: 'large' });
    const config = await configOfNext(server);
    expect(config).toMatchObject({ providerId: 'second', model: 'large' });
    expect(config.mode ?? 'agent').toBe('agent');
  });

  test('stay when one thread starts with another agent, or changes to one', async () => {
    const { exchange, request, server } = await scriptedAgent();
    await request('workspace/agent/set', { providerId: 'first' });
    await request('workspace/defaults/update', { mode: 'native:careful' });
    const { thread } = await request('thread/start', { identity, config: { providerId: 'second' } });
    expect(thread.configuration.mode ?? 'agent').toBe('agent');
    await exchange('go', 'done', { providerId: 'second' });
    expect(await configOfNext(server)).toMatchObject({ providerId: 'first', mode: 'native:careful' });
  });
});
