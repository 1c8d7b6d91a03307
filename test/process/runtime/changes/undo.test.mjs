import { once } from 'node:events';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Project } from '../../../support/cliProject.mjs';
import { dial, sandbox, Viewer } from '../../../support/fixtures.mjs';
import { until } from '../../../support/sandbox.mjs';
import { numbered } from '../../../support/trees.mjs';

const { KILLS = 12, SEED = 12 } = process.env;

function setUp(files) {
  const box = sandbox();
  box.useFakeAgent();
  return new Project(box, files);
}

test('diff gives a patch that git applies, and undo and redo go back and forth', async () => {
  const project = setUp({ text: 'old\r\n', gone: 'x', moved: numbered(30), binary: Buffer.from([0, 255]) }).commitAll();
  const before = project.files();
  const { threadId } = await project.json(
    'run',
    String.raw`sh echo new >text && rm gone && mv moved there && printf '\0\376' >binary`,
  );
  const after = project.files();
  const patch = project.box.write('turn.patch', (await project.cli('diff', threadId)).stdout);
  expect((await project.cli('undo', threadId)).code).toBe(0);
  expect(project.files()).toEqual(before);
  await project.cli('redo', threadId);
  expect(project.files()).toEqual(after);
  project.git('apply', '--reverse', patch);
  expect(project.files()).toEqual(before);
});

test('a dry run lists what undo then restores and deletes, and changes nothing', async () => {
  const project = setUp({ text: 'old\n', gone: 'x' });
  const { threadId } = await project.json('run', 'sh echo new >text && rm gone && touch made');
  const after = project.files();
  expect(await project.cli('undo', threadId, '--dry-run')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(
      /^Would undo the changes to 3 files.\nWould restore:\n( {2}(gone|text)\n){2}Would delete:\n {2}made\n$/,
    ),
  });
  expect(project.files()).toEqual(after);
  expect((await project.cli('redo', threadId)).stderr).toContain('nothing to redo');
  expect((await project.cli('undo', threadId)).stderr).toMatch(
    /Restored:\n( {2}(gone|text)\n){2}Deleted.*\n {2}made\n/,
  );
});

test('the ignored content of a deleted folder is said not to be restored, and nothing is called left alone', async () => {
  const files = { '.gitignore': 'node_modules/\n', 'app/main.js': 'x', 'app/node_modules/x.js': '' };
  const project = setUp(files).commitAll();
  const { threadId } = await project.json('run', 'sh rm -rf app');
  expect((await project.cli('undo', threadId)).stderr).toMatch(
    /Restored:\n {2}app\/main\.js\nNot recorded, and so not restored:\n {2}app\/node_modules\/\n$/,
  );
});

test("what a worktree's agent edits in the main folder is named, also in a pipe", async () => {
  const project = setUp({ a: 'old\n' }).commitAll();
  const path = `${project.root}/a`;
  const edit = { sessionUpdate: 'tool_call', toolCallId: 'edit', title: 'Edit', kind: 'edit', status: 'completed' };
  const task = `emit ${JSON.stringify({ ...edit, locations: [{ path }] })}`;
  const { stdout, stderr } = await project.cli('run', '--worktree', '--json', task);
  expect(stderr).toContain(`outside its checkout, where undo does not reach:\n  ${path}\n`);
  for (const flags of [[], ['--all']])
    expect((await project.cli('diff', JSON.parse(stdout).threadId, ...flags)).stderr).toContain(`  ${path}\n`);
});

test('a clash is refused and named, and redo takes a forced undo back', async () => {
  const project = setUp({ a: 'old\n', b: 'old\n' });
  const { threadId } = await project.json('run', 'sh echo new | tee a b');
  project.write('a', 'mine\n');
  const edited = project.files();
  expect(await project.cli('undo', threadId)).toMatchObject({ code: 1, stderr: expect.stringContaining('  a: ') });
  expect(project.files()).toEqual(edited);
  await project.cli('undo', threadId, '--force');
  expect(project.read('a')).toBe('old\n');
  await project.cli('redo', threadId);
  expect(project.files()).toEqual(edited);
});

test('the agent is told of an undo once, with the next message', async () => {
  const project = setUp();
  const { threadId, turnId } = await project.json('run', 'sh touch made');
  await project.cli('undo', threadId, '--turn', turnId.slice(5, 11));
  const heard = async () =>
    JSON.stringify(JSON.parse((await project.json('run', '--thread', threadId, 'report')).text).prompt);
  expect(await heard()).toMatch(/undid.*made/);
  expect(await heard()).not.toContain('undid');
});

test.each(['fail', 'crash', 'wait'])('a turn that does not complete (%s) can be undone', async ending => {
  const project = setUp();
  const { threadId } = await project.json('run', `sh touch made ; ${ending}`, '--detach');
  await until(() => project.files().made);
  if (ending === 'wait') await project.cli('interrupt', threadId);
  await project.cli('attach', threadId);
  await project.cli('undo', threadId);
  expect(project.files()).toEqual({});
});

test(
  'a kill at any point of a snapshot, an undo or a redo leaves it whole or not begun',
  { timeout: 60_000 + KILLS * 15_000 },
  async () => {
    let seed = Number(SEED);
    const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
    const project = setUp(Object.fromEntries(Array.from({ length: 120 }, (_, n) => [`f${n}`, numbered(n + 1)])));
    const { box, root } = project;
    const change = 'sh sed -i 1s/1/one/ f* && rm f1? && mkdir -p new/deep && mv f2? new/deep';
    let server, viewer;
    const start = async () => {
      server = box.spawn(['app-server', '--listen', 'ws://127.0.0.1:0'], { cwd: root });
      const lock = await until(() => box.workspaceLock(root).pid === server.pid && box.workspaceLock(root));
      viewer = await new Viewer(await until(() => dial(box, lock.endpoints.appServerWebSocket))).open(viewer?.threadId);
    };
    // A server that dies before it has read of the command cannot know whose the writes were, and lists them apart.
    const ask = method => viewer.client.request(`changes/${method}`, { threadId: viewer.threadId, all: true });
    const steps = { turn: () => viewer.say(change), undo: () => ask('undo'), redo: () => ask('redo') };

    await start();
    const before = project.files();
    // The span of each step, over which its kills are spread.
    const spans = {};
    for (const [name, step] of Object.entries(steps)) {
      const startedAt = performance.now();
      await step();
      spans[name] = performance.now() - startedAt;
    }
    const after = project.files();
    await steps.undo();

    for (let kill = 0; kill < KILLS; kill++) {
      const name = Object.keys(steps)[kill % 3];
      if (name === 'undo') await steps.redo();
      const watcher = fs.watch(root);
      (name === 'turn' ? viewer.start(change) : steps[name]()).catch(() => {});
      // Every other kill waits for the first write, so that it falls among the writes or the last snapshot.
      if (kill % 2) await once(watcher, 'change');
      await sleep((random() * spans[name]) / (kill % 2 ? 3 : 1));
      watcher.close();
      await Promise.all([once(server, 'exit'), server.kill('SIGKILL')]);
      await until(() => box.pids(/agent\.mjs|sed -i/).length === 0);
      await start();
      const isApplied = (await ask('list')).turns.some(
        turn => (turn.state === 'applied' && turn.fileCount > 0) || turn.meanwhile,
      );
      expect(project.files(), `kill ${kill}, during ${name}`).toEqual(isApplied ? after : before);
      if (isApplied) expect(await steps.undo()).toMatchObject({ obstacles: [] });
      expect(project.files(), `the undo after kill ${kill}`).toEqual(before);
    }
  },
);

test('undo and diff never act on an earlier turn in place of the latest', async () => {
  const project = setUp({ '.gitignore': 'build/', 'build/old': '', a: 'old\n' });
  const { threadId } = await project.json('run', 'sh echo new >a');
  await project.json('run', '--thread', threadId, 'sh touch build/out');
  expect(await project.cli('diff', threadId)).toMatchObject({ stdout: '', stderr: expect.stringContaining('build/') });
  expect(await project.cli('undo', threadId)).toMatchObject({ code: 1, stderr: expect.stringContaining('build/') });
  expect(project.read('a')).toBe('new\n');
});

test('undo names what it left alone and why, and --all takes that back too', async () => {
  const project = setUp({ a: 'old\n' });
  const { threadId } = await project.json('run', '--detach', 'propose a new');
  const { id } = await project.waiting();
  project.write('mine', 'mine\n');
  await project.cli('allow', id);
  await project.reaches(threadId, 'idle');
  const said = expect.stringContaining('mine: changed while the turn waited for you');
  expect(await project.cli('diff', threadId, '--all')).toMatchObject({
    stdout: expect.not.stringContaining('mine'),
    stderr: said,
  });
  expect(await project.cli('undo', threadId)).toMatchObject({ code: 0, stderr: said });
  expect(project.files()).toEqual({ a: 'file old\n', mine: 'file mine\n' });
  await project.cli('undo', threadId, '--all');
  expect(project.files()).toEqual({ a: 'file old\n' });
});

test("undo says that the turn's commit is still there, and --git takes it back", async () => {
  const project = setUp({ a: 'old\n' }).commitAll();
  const { threadId } = await project.json(
    'run',
    'sh echo new >a && git -c user.name=A -c user.email=a@example.invalid commit -qam Work',
  );
  expect((await project.cli('undo', threadId)).stderr).toMatch(/not pushed: 1\.\n.*--git/);
  expect((await project.cli('undo', threadId, '--git')).code).toBe(0);
  expect(project.git('log', '--format=%s') + project.git('status', '--short')).toBe('Start\n');
});
