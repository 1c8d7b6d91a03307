import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { FileSession } from '../../../../src/runtime/checkouts/files/fileSession';
import { attentionOf, checkStateOf } from '../../../../src/state/threadList';
import { sandbox, text } from '../../../support/fixtures.mjs';
import { command } from '../../../support/inProcessServer.mjs';
import { openThread } from '../../../support/puppetThread.mjs';
import { isRunning, until } from '../../../support/sandbox.mjs';
import { tick } from '../../../support/trackedFolder.mjs';
import { readTree } from '../../../support/trees.mjs';

const GOOD = 'grep -q good a.txt || { echo "Error: a.txt is $(cat a.txt)"; exit 3; }';

async function checked(check, files = { 'a.txt': 'good\n' }, settings = {}) {
  const box = sandbox();
  const root = box.folder('project', files);
  const thread = await openThread(box);
  await thread.request('check/update', { command: check, ...settings });
  let calls = 0;
  const write = (file, content) => box.write(path.join(root, file), content);
  const listed = async () => {
    await thread.request('check/refresh');
    return (await thread.viewer.conversations.list()).find(({ id }) => id === thread.threadId);
  };
  return {
    ...thread,
    root,
    write,
    listed,
    state: async () => listed().then(one => [attentionOf(one), checkStateOf(one)]),
    /** The agent writes these by a command, and ends its prompt. */
    async edits(prompt, written) {
      const id = `call${calls++}`;
      prompt.sink.tool(command(id, { status: 'running' }));
      await tick();
      for (const [file, content] of Object.entries(written)) write(file, content);
      await tick();
      prompt.sink.tool(command(id, { status: 'completed' }));
      prompt.finish();
    },
    runs: () =>
      thread.viewer.transcript.chunks
        .flat()
        .flatMap(({ kind, items }) => (kind === 'ownCommand' ? items.commandExecution.payload.purpose : [])),
    changes: async () => (await thread.request('changes/list')).turns.at(-1),
  };
}

test('a turn that changes nothing is not checked', async () => {
  const thread = await checked('exit 1');
  expect((await thread.turn('ask', 'answer')).check).toBeUndefined();
  expect(await thread.state()).toEqual(['review', undefined]);
});

test('a failure goes to the agent with the end of the output, and its fix passes in the same turn', async () => {
  const thread = await checked(GOOD);
  const { start, prompted, edits, viewer } = thread;
  const first = await start('change it');
  const second = await prompted(() => edits(first, { 'a.txt': 'bad\n' }));
  expect(second.request.input[0].text).toMatch(/exit code 3.*Error: a.txt is bad/s);
  await viewer.shows("user: The project's check failed");
  await edits(second, { 'a.txt': 'good too\n' });
  expect(await viewer.ended()).toMatchObject({ status: 'completed', check: { status: 'passed', attempts: 2 } });
  expect(thread.runs()).toEqual(['check', 'checkWithoutTurn', 'check']);
  expect(await thread.changes()).toMatchObject({ files: [{ path: 'a.txt', additions: 1, deletions: 1 }] });
  await expect.poll(thread.listed).toMatchObject({ totals: { fileCount: 1, additions: 1, deletions: 1 } });
});

test('after two more tries the thread reads as failed, and its queue waits', async () => {
  const thread = await checked(GOOD);
  let prompt = await thread.start('break it');
  await thread.request('turn/enqueue', { input: text('build on it') });
  for (const count of [1, 2]) prompt = await thread.prompted(() => thread.edits(prompt, { 'a.txt': `bad ${count}` }));
  prompt.finish();
  expect((await thread.viewer.ended()).check).toMatchObject({ status: 'failed', exitCode: 3, attempts: 3 });
  expect(thread.agent.turns).toHaveLength(3);
  expect(await thread.listed()).toMatchObject({ runtime: { queuePaused: true } });
  expect(await thread.state()).toEqual(['failed', 'failed']);

  // A later turn is not sent after it, and does not make it somebody else's.
  await thread.edits(await thread.start('something else'), { 'b.txt': 'new' });
  expect((await thread.viewer.ended()).check.failedBefore).toBe(true);
  expect((await thread.listed()).check.failedBefore).toBeUndefined();
});

const SUITE = "test('adds', () => {\n  equal(add(1, 2), 3);\n});\n";
const WITH_TESTS = { 'a.txt': 'good\n', 'a.test.js': SUITE, 'b.test.js': SUITE.replace('adds', 'sums') };

test('a test that is skipped or changed after a failure is named until it is put back', async () => {
  const thread = await checked(GOOD, WITH_TESTS);
  const first = await thread.start('go');
  const second = await thread.prompted(() => thread.edits(first, { 'a.txt': 'bad' }));
  const weakened = {
    'a.test.js': SUITE.replace('3', '4'),
    'b.test.js': WITH_TESTS['b.test.js'].replace('test', 'test.skip'),
  };
  await thread.edits(second, { 'a.txt': 'good too', ...weakened });
  const named = { status: 'passed', verdict: 'doubtful', testsChanged: ['a.test.js', 'b.test.js'] };
  expect((await thread.viewer.ended()).check).toMatchObject(named);
  expect((await thread.listed()).check).toMatchObject(named);
  expect((await thread.request('check/run')).check).toMatchObject(named);

  await thread.edits(await thread.start('put one back'), { 'a.test.js': SUITE });
  expect((await thread.viewer.ended()).check.testsChanged).toEqual(['b.test.js']);
  await thread.request('changes/revert', { path: 'b.test.js' });
  expect((await thread.request('check/run')).check.verdict).toBe('passed');
});

test('a test that is changed before the failure, or after it was mended, raises nothing', async () => {
  const thread = await checked(GOOD, WITH_TESTS);
  const first = await thread.start('go');
  const second = await thread.prompted(() =>
    thread.edits(first, { 'a.txt': 'bad', 'a.test.js': SUITE.replace('3', '4') }),
  );
  await thread.edits(second, { 'a.txt': 'good too', 'c.test.js': SUITE });
  expect((await thread.viewer.ended()).check.verdict).toBe('passed');
  await thread.edits(await thread.start('more'), { 'a.test.js': SUITE.replace('3', '5') });
  expect((await thread.viewer.ended()).check.verdict).toBe('passed');
});

const FAILS_ONCE = '[ ! -e b.txt ] || [ -e ../failed ] || { touch ../failed; exit 1; }';

test.each([
  ['passes on the same files is flaky', FAILS_ONCE, { status: 'passed', flaky: true, verdict: 'doubtful' }],
  ['stays on the same files is not sent again', '[ ! -e b.txt ]', { status: 'failed', verdict: 'failed' }],
  [
    'an installed dependency mends is not flaky',
    FAILS_ONCE.replace('exit 1', 'no-such-tool'),
    { status: 'passed', verdict: 'passed' },
  ],
])('a failure that %s', async (_, check, result) => {
  const thread = await checked(check);
  const first = await thread.start('go');
  (await thread.prompted(() => thread.edits(first, { 'b.txt': 'new' }))).finish();
  expect((await thread.viewer.ended()).check).toMatchObject({ ...result, attempts: 2 });
  expect(thread.agent.turns).toHaveLength(2);
});

test('a failure that passes after a restart is flaky too', async () => {
  const thread = await checked(FAILS_ONCE, { 'b.txt': 'old' });
  await thread.turn('one', 'done');
  expect((await thread.request('check/run')).check.status).toBe('failed');
  await thread.server.runtime.close();
  const again = await openThread(thread.box, { threadId: thread.threadId });
  expect((await again.request('check/run')).check).toMatchObject({ status: 'passed', flaky: true });
});

test('the agent can read the whole log, with the last state of each line that was redrawn', async () => {
  const flood = "printf '1%%\\r50%%\\r100%%\\n'; seq 50000; echo api:test: FAIL sums; seq 50000";
  const thread = await checked(`[ ! -e b.txt ] || { ${flood}; exit 1; }`);
  const first = await thread.start('go');
  const second = await thread.prompted(() => thread.edits(first, { 'b.txt': 'new' }));
  const [, logFile] = /The whole output is in (.*)/.exec(second.request.input[0].text);
  const files = new FileSession(thread.server.runtime.checkouts.folder.files);
  const lines = (await files.read(logFile)).split('\n');
  expect([lines[0], lines[50_001], lines.length]).toEqual(['100%', 'api:test: FAIL sums', 100_003]);
  await expect(files.write(logFile, '')).rejects.toThrow('outside');
});

test.each([
  ['in the editor', true, `PAUSE; ${GOOD}`],
  ['from a shell', false, `PAUSE; ${GOOD}`],
  ['from a shell, after its tests have passed', false, `${GOOD}; PAUSE`],
])(
  'a file that you break %s while the check runs makes it stale, and the agent is not sent',
  async (_, isSave, check) => {
    const pause = `[ ! -e b.txt ] || [ "$PWD" != "$DOTCRAFT_SOURCE_TREE_PATH" ] || { touch ../began; until [ -e ../go ]; do sleep 0.02; done; }`;
    const thread = await checked(check.replace('PAUSE', () => pause));
    await thread.request('check/run');
    await thread.edits(await thread.start('go'), { 'b.txt': 'new' });
    await until(() => fs.existsSync(`${thread.root}/../began`));
    const file = thread.write('a.txt', 'bad');
    if (isSave) thread.server.runtime.checkouts.noteSaved(file);
    await tick();
    thread.write('../go', '');
    expect((await thread.viewer.ended()).check).toMatchObject({ verdict: 'stale', changedDuringRun: true });
    expect([await thread.state(), thread.agent.turns.length]).toEqual([['review', 'stale'], 1]);
  },
);

test('a failure still goes to the agent when the check has reformatted its files', async () => {
  const thread = await checked(`sed -i 's/  */ /g' a.txt; ${GOOD}`);
  const first = await thread.start('go');
  const second = await thread.prompted(() => thread.edits(first, { 'a.txt': 'very   bad' }));
  expect(second.request.input[0].text).toContain('a.txt is very bad');
});

test.each([
  ['in the same way', { 'b.txt': 'new' }, ['check', 'checkWithoutTurn'], undefined],
  ['in another way', { 'a.txt': 'worse' }, ['check', 'checkWithoutTurn', 'checkOfCopy'], true],
])(
  'a check that failed %s before the turn is not sent, and no file is touched',
  async (_, written, runs, hasNewFailures) => {
    const files = { 'a.txt': 'bad', '.gitignore': 'deps/\n', 'deps/run.sh': `echo $PWD >deps/last; ${GOOD}` };
    const thread = await checked('sh deps/run.sh', files);
    await thread.edits(await thread.start('go'), written);
    expect((await thread.viewer.ended()).check).toMatchObject({ status: 'failed', attempts: 1, failedBefore: true });
    expect((await thread.viewer.ended()).check.hasNewFailures).toBe(hasNewFailures);
    expect([thread.runs(), thread.agent.turns.length]).toEqual([runs, 1]);
    for (const [file, content] of Object.entries({ ...files, ...written, 'deps/last': `${thread.root}\n` }))
      expect(fs.readFileSync(path.join(thread.root, file), 'utf8')).toBe(content);
    await expect
      .poll(() => fs.readdirSync(path.join(thread.server.runtime.checks.options.folder, 'copies')))
      .toEqual([]);
  },
);

test('a known result spares the copy, and the user can send an old failure after all', async () => {
  const thread = await checked(GOOD, { 'a.txt': 'bad' });
  expect(await thread.request('check/run')).toMatchObject({ check: { status: 'failed' } });
  await thread.edits(await thread.start('go'), { 'b.txt': 'new' });
  expect((await thread.viewer.ended()).check.failedBefore).toBe(true);
  expect(thread.runs()).toEqual(['check']);
  await thread.edits(await thread.prompted(() => thread.request('check/run', { mend: true })), { 'a.txt': 'good' });
  await expect.poll(thread.state).toEqual(['review', 'passed']);
});

test.each([
  ['needs what lies outside it', root => (fs.writeFileSync(`${root}/../tool`, GOOD), 'sh ../tool')],
  ['names the checkout by its path', root => `cd '${root}' && ${GOOD}`],
])("a check that %s does not pass the turn's failure off as an old one", async (_, checkIn) => {
  const thread = await checked('true');
  await thread.request('check/update', { command: checkIn(thread.root) });
  const first = await thread.start('go');
  const second = await thread.prompted(() => thread.edits(first, { 'a.txt': 'bad' }));
  expect(second.request.input[0].text).toContain('a.txt is bad');
});

test("a failure that the user caused during the turn is not the agent's to mend", async () => {
  const thread = await checked(GOOD);
  await thread.request('check/run');
  const prompt = await thread.start('go');
  const approval = prompt.approve(command('deploy'));
  await thread.viewer.asked();
  await tick();
  thread.write('a.txt', 'bad');
  await tick();
  await thread.viewer.decide('accept');
  await approval;
  await tick();
  thread.write('b.txt', 'new');
  await tick();
  prompt.finish();
  expect((await thread.viewer.ended()).check).toMatchObject({ status: 'failed', failedBefore: true });
});

test("what the check writes is not the turn's, and leaves its result fresh", async () => {
  const thread = await checked('date +%N >report.txt; date +%N >>old.log', { 'a.txt': 'one', 'old.log': '' });
  await thread.edits(await thread.start('go'), { 'a.txt': 'two' });
  await thread.viewer.ended();
  expect(await thread.changes()).toMatchObject({
    files: [{ path: 'a.txt' }],
    meanwhile: { files: ['old.log', 'report.txt'].map(file => ({ path: file, reason: 'duringCheck' })) },
  });
  expect(await thread.state()).toEqual(['review', 'passed']);
  await thread.request('changes/undo');
  expect(Object.keys(readTree(thread.root))).toContain('report.txt');
});

test("undo takes back a formatter's rewrite of the turn's own lines, and nothing else of the check's", async () => {
  const files = { 'a.txt': 'one\n', '.gitignore': 'cache/\n', 'cache/old': '' };
  const thread = await checked("sed -i 's/  */ /g' a.txt; echo >report.txt; mktemp cache/XXXX", files);
  await thread.edits(await thread.start('go'), { 'a.txt': 'two   words\n' });
  await thread.viewer.ended();
  expect(await thread.state()).toEqual(['review', 'passed']);
  expect(await thread.request('changes/undo')).toMatchObject({
    obstacles: [],
    left: [],
    meanwhile: [{ path: 'report.txt' }],
  });
  expect(fs.readFileSync(`${thread.root}/a.txt`, 'utf8')).toBe('one\n');
  await thread.request('changes/redo');
  expect(fs.readFileSync(`${thread.root}/a.txt`, 'utf8')).toBe('two words\n');
});

test('a result is stale while the files differ, but for ignored ones, and goes with its command', async () => {
  const thread = await checked(GOOD, { 'a.txt': 'good', '.gitignore': '*.log\n' });
  await thread.edits(await thread.start('go'), { 'b.txt': 'new' });
  await thread.viewer.ended();
  thread.write('debug.log', 'noise');
  expect((await thread.state())[1]).toBe('passed');
  thread.write('a.txt', 'good, by hand');
  expect((await thread.state())[1]).toBe('stale');
  thread.write('a.txt', 'good');
  expect((await thread.state())[1]).toBe('passed');
  const told = () => thread.viewer.transcript.thread.check.isStale;
  await thread.request('changes/undo');
  await expect.poll(told).toBe(true);
  await thread.request('changes/redo');
  await expect.poll(told).toBe(false);
  await thread.request('check/update', { command: 'true' });
  expect((await thread.state())[1]).toBeUndefined();
});

test('a save while the check runs makes its result stale', async () => {
  const thread = await checked('touch ../began; until [ -e ../go ]; do sleep 0.02; done');
  await thread.edits(await thread.start('go'), { 'b.txt': 'new' });
  await until(() => fs.existsSync(`${thread.root}/../began`));
  thread.server.runtime.checkouts.noteSaved(thread.write('mine.txt', 'typed'));
  await tick();
  thread.write('../go', '');
  await thread.viewer.ended();
  expect((await thread.state())[1]).toBe('stale');
});

const LINGERS = 'setsid sleep 600 & echo "child $!"; sleep 600';
const childOf = ({ viewer }) =>
  until(() => Number(/child (\d+)/.exec(Object.values(viewer.transcript.live).join())?.[1]));

test('its output streams, and Stop ends it with all its children', async () => {
  const thread = await checked(LINGERS);
  await thread.edits(await thread.start('go'), { 'b.txt': 'new' });
  const child = await childOf(thread);
  await thread.viewer.interrupt();
  expect(await thread.viewer.ended()).toMatchObject({ status: 'cancelled' });
  expect(isRunning(child)).toBe(false);
  expect(await thread.state()).toEqual(['none', undefined]);
});

test('a correction ends the run, reaches the agent, and the check follows it', async () => {
  const thread = await checked(`[ -e fast ] || { ${LINGERS}; }`);
  await thread.edits(await thread.start('go'), { 'b.txt': 'new' });
  await childOf(thread);
  const steer = { expectedTurnId: thread.viewer.turnId, input: text('one more thing') };
  const second = await thread.prompted(() => thread.request('turn/steer', steer));
  expect(second.request.input).toEqual(steer.input);
  await thread.edits(second, { fast: '' });
  expect((await thread.viewer.ended()).check).toMatchObject({ status: 'passed', attempts: 1 });
});

test('a check that hangs is ended at its time limit, and the agent hears so', async () => {
  const thread = await checked('[ ! -e b.txt ] || sleep 600', undefined, { timeoutSeconds: 1 });
  const first = await thread.start('go');
  const second = await thread.prompted(() => thread.edits(first, { 'b.txt': 'new' }));
  expect(second.request.input[0].text).toMatch(/did not end in time.*time limit of 1 s/s);
});

test('a thread is unread until it is marked with its latest revision, also after a restart', async () => {
  const thread = await checked(GOOD);
  await thread.turn('one', 'done');
  const { conversations } = thread.viewer;
  const earlier = await thread.listed();
  await thread.turn('two', 'done');
  expect((await conversations.markRead(earlier)).firstUnread).toBeTruthy();
  await thread.start('cut off');
  await thread.server.runtime.close();

  const again = await openThread(thread.box, { threadId: thread.threadId });
  const listed = async () => (await again.viewer.conversations.list())[0];
  expect(attentionOf(await listed())).toBe('failed');
  await again.viewer.conversations.markRead(await listed());
  expect(attentionOf(await listed())).toBe('none');
  await again.viewer.conversations.markRead(await listed(), false);
  expect(attentionOf(await listed())).toBe('review');
});
