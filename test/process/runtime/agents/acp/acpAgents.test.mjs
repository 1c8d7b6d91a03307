import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { threadsFolder } from '../../../../../src/runtime/history/threadStore';
import { dial, openWindow, sandbox, text, view } from '../../../../support/fixtures.mjs';
import { acpAgents, startServer } from '../../../../support/inProcessServer.mjs';
import { environmentOf, fake, isRunning, signal, until } from '../../../../support/sandbox.mjs';

async function setUp(env) {
  const box = sandbox();
  const folder = box.workspace();
  box.useFakeAgent(env);
  return { box, folder, viewer: await view(box, folder), agents: () => box.pids(/agent\.mjs/) };
}

const report = async (viewer, more) => (
  await viewer.say('report', more),
  JSON.parse(viewer.lines.at(-1).slice('agent: '.length))
);

describe('starting', () => {
  test('an agent starts with the first thread, in the workspace, with the login environment and none of our tokens', async () => {
    const box = sandbox();
    const folder = box.workspace();
    box.useFakeAgent({ CONFIGURED: 'yes' });
    box.write('home/.profile', 'export FROM_PROFILE=yes');
    await box.connect(folder, { env: { HTTPS_PROXY: 'http://127.0.0.1:9', VSCODE_PID: '1', PROJECT_KEY: 'k' } });
    const client = await dial(box, box.workspaceLock(folder).endpoints.appServerWebSocket);
    await client.request('provider/list', {});
    expect(box.pids(/agent\.mjs/)).toEqual([]);
    const [first, second] = [await view(box, folder), await view(box, folder)];
    await until(() => box.pids(/agent\.mjs/).length > 0);
    const { pid, cwd, env } = await report(first);
    expect(cwd).toBe(folder);
    expect((await report(second)).pid).toBe(pid);
    expect(env).toMatchObject({
      CONFIGURED: 'yes',
      FROM_PROFILE: 'yes',
      HTTPS_PROXY: 'http://127.0.0.1:9',
      OPENCODE_SERVER_PASSWORD: '***',
    });
    expect(environmentOf(pid).OPENCODE_SERVER_PASSWORD).toMatch(/^\w{64}$/);
    expect(Object.keys(env).filter(name => /^(ELECTRON|VSCODE|PROJECT|DOTCRAFT_(?!TREE|CHECKOUT))/.test(name))).toEqual(
      [],
    );
  });

  test('a well-known agent on PATH is found and put in its asking mode; models and modes can be chosen', async () => {
    const box = sandbox();
    box.program('qwen', fake('agent.mjs'));
    const viewer = await view(box, box.workspace());
    expect((await viewer.client.request('provider/list', {})).providers).toMatchObject([
      { id: 'qwen', isDefault: true },
    ]);
    const { models, modes } = await viewer.client.request('model/list', {});
    expect(models.map(({ id }) => id)).toEqual(['small', 'large']);
    expect(modes.map(({ id }) => id)).toEqual(['agent', 'plan', 'native:reckless']);
    expect(await report(viewer)).toMatchObject({ mode: 'default', model: 'small' });
    expect(await report(viewer, { mode: 'native:reckless', model: 'large' })).toMatchObject({
      mode: 'reckless',
      model: 'large',
    });
    expect((await viewer.say('report', { mode: 'native:absent' })).error).toContain('no mode "absent"');
  });

  test('edits to the agents file apply at once, and a broken one names its line and keeps the last good', async () => {
    const { box, viewer } = await setUp({ ROUND: '1' });
    const first = await report(viewer);
    const file = box.useFakeAgent({ ROUND: '2' });
    expect((await report(viewer)).env.ROUND).toBe('2');
    await until(() => !isRunning(first.pid));
    fs.writeFileSync(file, '{\n\n  "agents": oops }');
    await until(() => viewer.notifications.some(({ method }) => method === 'config/changed'));
    expect((await viewer.client.request('provider/list', {})).settingsError).toContain('line 3');
    expect((await report(viewer)).env.ROUND).toBe('2');
  });

  test('text, files and images reach the agent', async () => {
    const { box, folder, viewer } = await setUp();
    const input = [
      ...text('report'),
      { type: 'fileRef', path: 'a b.txt' },
      { type: 'image', url: 'data:image/gif;base64,AAAA' },
      { type: 'localImage', path: box.write('shot.jpg', 'jpg') },
    ];
    expect((await report(viewer, { input })).prompt.slice(1)).toEqual([
      { type: 'resource_link', uri: `file://${folder}/a%20b.txt`, name: 'a b.txt' },
      { type: 'image', mimeType: 'image/gif', data: 'AAAA' },
      { type: 'image', mimeType: 'image/jpeg', data: btoa('jpg') },
    ]);
  });
});

describe('failing', () => {
  test('no agent, no login, a crash and a model error each say what to do, and the thread stays usable', async () => {
    const box = sandbox();
    const viewer = await view(box, box.workspace());
    const failure = async words => [(await viewer.say(words)).error, viewer.lines.at(-1)];
    expect(await failure('say hi')).toEqual([expect.stringContaining('acp-agents.json'), 'error noAgent']);
    box.useFakeAgent({ FAKE_LOGGED_OUT: '1' });
    expect(await failure('say hi')).toEqual([expect.stringContaining('Log in'), 'error notLoggedIn']);
    expect(await viewer.client.request('model/list', {})).toMatchObject({ success: false, errorCode: 'notLoggedIn' });
    box.useFakeAgent();
    expect(await failure('say partial ; crash')).toEqual([
      expect.stringMatching(/exit code 7.*\n.*fell over/),
      'error agentCrashed',
    ]);
    expect(await failure('fail')).toEqual([expect.stringContaining('Quota used up'), 'error modelError']);
    await viewer.say('think hm ; plan ; privateMethods');
    expect(viewer.lines.slice(-2)).toEqual(['reasoning: hm', 'agent: answered -32601']);
    expect(viewer.lines).toContain('agent: partial');
    expect(viewer.transcript.thread.plan.todos).toHaveLength(2);
  });

  test('a disk that is really full refuses the message', async () => {
    const { box, folder, viewer } = await setUp();
    const file = path.join(threadsFolder(box.home, folder), `${viewer.threadId}.jsonl`);
    fs.rmSync(file);
    fs.symlinkSync('/dev/full', file);
    await expect(viewer.start('say hi')).rejects.toThrow('the disk is full');
  });

  test('a withdrawn approval closes, and a huge output keeps its two ends', async () => {
    const { box, viewer } = await setUp();
    await viewer.start('withdraw go ; output 5000000');
    await viewer.asked();
    box.write('project/go', '');
    await viewer.ended();
    const { result } = viewer.transcript.chunks.flat().at(-1).items.toolResult.payload;
    expect(viewer.prompts).toEqual([]);
    expect(viewer.lines[1]).toBe('command never mind: cancelled');
    expect(result.length).toBeLessThan(300_000);
    expect(result).toMatch(/^first.*omitted.*last$/s);
  });

  test('a Gemini version that may not read errors is told that a missing file is empty', async () => {
    const { viewer } = await setUp({ FAKE_NAME: 'gemini-cli' });
    await viewer.say('read absent.txt');
    expect(viewer.lines.at(-1)).toBe('agent: read ""');
  });
});

describe('ending', () => {
  test.each(['leaveRunning ; wait', 'descend ; say on ; ignoreCancel'])(
    'Stop ends the work of an agent that does not: %s',
    async words => {
      const { box, viewer } = await setUp();
      await viewer.start(words);
      await until(() => box.pids(/^sleep 600/).length === 2);
      await viewer.interrupt();
      expect((await viewer.ended()).status).toBe('cancelled');
      await until(() => box.pids(/sleep 600|agent\.mjs/).length === 0);
      expect((await viewer.say('say again')).status).toBe('completed');
    },
  );

  test.each(['SIGTERM', 'SIGKILL'])("an agent's whole tree ends when an AppServer with no Hub gets %s", async name => {
    const box = sandbox();
    const folder = box.workspace();
    box.useFakeAgent({ FAKE_STUBBORN: '1' });
    const { pid } = box.spawn(['app-server', '--listen', 'ws://127.0.0.1:0'], { cwd: folder });
    await until(() => box.workspaceLock(folder));
    await (await view(box, folder)).say('descend');
    await box.cli(['shutdown']);
    await until(() => box.pids(/^sleep 600/).length === 2);
    signal(pid, name);
    await expect.poll(() => box.pids()).toEqual([]);
  });

  test('an idle agent ends with its tree, and the next turn restores its session', async () => {
    const box = sandbox();
    box.useFakeAgent();
    const agent = acpAgents(box, 100);
    const viewer = await (await startServer(box, { agent }).viewer()).open();
    await viewer.say('descend ; say left');
    await until(() => box.pids().length === 0);
    await viewer.say('say back');
    expect(viewer.lines).toEqual(['user: descend ; say left', 'agent: left', 'user: say back', 'agent: back']);
  });

  test.each([
    ['load', []],
    ['none', ['notice contextLost']],
    ['emptyLoad', ['notice contextLost']],
  ])(
    'after SIGKILL all that was acknowledged is there, with an agent that restores by: %s',
    async (FAKE_RESTORE, notice) => {
      const { box, folder, viewer } = await setUp({ FAKE_RESTORE });
      await viewer.start('say done ; think so ; wait');
      await viewer.shows('reasoning: so');
      await viewer.client.request('turn/enqueue', { threadId: viewer.threadId, input: text('say queued') });
      const { pid } = box.workspaceLock(folder);
      signal(pid, 'SIGKILL');
      await until(async () => (await box.hubCall('appservers'))[0].state === 'exited');
      const after = await view(box, folder, viewer.threadId);
      expect((await after.ended()).status).toBe('cancelled');
      expect(after.transcript.thread.runtime.queuePaused).toBe(true);
      await after.ended((await after.client.request('turn/queue/start', { threadId: viewer.threadId })).turnId);
      expect(after.lines.slice(1)).toEqual(['agent: done', 'user: say queued', ...notice, 'agent: queued']);
    },
  );
});

test('the Hub is asked for a notification about an approval, a finished turn and a failed one', async () => {
  const { box, folder, viewer } = await setUp();
  const window = openWindow(box, folder);
  const notifications = [];
  window.session.on('event', ({ kind, data }) => kind === 'notification.requested' && notifications.push(data));
  await window.reaches('connected');
  await viewer.start('run make');
  await until(() => notifications.length === 1);
  await viewer.decide('accept');
  await until(() => notifications.length === 2);
  await viewer.say('fail');
  const common = {
    workspacePath: folder,
    threadId: viewer.threadId,
    body: 'run make',
    openDesktopOnClick: false,
    source: 'appserver',
  };
  await expect
    .poll(() => notifications)
    .toMatchObject(['approvalRequested', 'turnCompleted', 'turnFailed'].map(kind => ({ kind, ...common })));
});
