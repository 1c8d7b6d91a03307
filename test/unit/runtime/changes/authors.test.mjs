import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { sandbox } from '../../../support/fixtures.mjs';
import { command } from '../../../support/inProcessServer.mjs';
import { until } from '../../../support/sandbox.mjs';
import { tick, TrackedFolder } from '../../../support/trackedFolder.mjs';
import { numbered, readTree } from '../../../support/trees.mjs';

const tracked = (files, options) => new TrackedFolder(sandbox(), files, options);
const why = ({ meanwhile }) => meanwhile.map(({ path: file, reason }) => `${file} ${reason}`).sort();
const names = folder => Object.keys(readTree(folder.root, name => name === '.git')).sort();
const COMMIT = 'git -c user.name=Test -c user.email=test@example.invalid commit -q';

async function holdOpen(folder, file) {
  folder.sh(`setsid -f sh -c 'exec 3>>${file}; echo $$ >../pid; exec sleep 60' >/dev/null 2>&1`);
  const pid = await until(() => folder.has('../pid') && Number(folder.read('../pid')));
  folder.box.defer(() => process.kill(pid));
}

describe('what the user does while a request waits', () => {
  async function afterWaiting() {
    const folder = tracked({ a: numbered(20), old: numbered(5) }).commitAll();
    const turn = await folder.begin();
    await turn.ask('sed -i 18s/.*/user/ a; echo mine >made; mv old renamed', 'sed -i 2s/.*/agent/ a');
    await turn.end();
    return { folder, turnId: turn.turnId };
  }

  test('stays through an undo, and is listed apart', async () => {
    const { folder } = await afterWaiting();
    expect(why(await folder.undo())).toEqual(['a whileWaiting', 'made whileWaiting', 'renamed whileWaiting']);
    expect(folder.read('a')).toBe(numbered(20, { 18: 'user' }));
    expect(names(folder)).toEqual(['a', 'made', 'renamed']);
  });

  test('is in no review, patch or staging', async () => {
    const { folder, turnId } = await afterWaiting();
    expect(await folder.sides('a', turnId)).toEqual([
      numbered(20, { 18: 'user' }),
      numbered(20, { 2: 'agent', 18: 'user' }),
    ]);
    expect(await folder.patch()).not.toMatch(/user|mine/);
    await folder.stage('thread_a');
    expect(folder.git('diff', '--cached', '--name-only')).toBe('a\n');
    expect(folder.git('show', ':a')).toBe(numbered(20, { 2: 'agent' }));
  });

  test("counts as the turn's once it is included, also after a restart", async () => {
    const { folder, turnId } = await afterWaiting();
    await folder.tracker.include('thread_a', turnId, ['made'], true);
    folder.restart();
    expect(await folder.patch()).toContain('+mine');
    await folder.undo();
    expect(names(folder)).toEqual(['a', 'renamed']);
  });

  test('is not blamed on a command that was announced and had not begun', async () => {
    const folder = tracked();
    const turn = await folder.begin();
    turn.monitor.tool(command('later'));
    await turn.ask('touch mine');
    turn.monitor.tool(command('later', { status: 'completed' }));
    await turn.end();
    expect(why((await folder.turns())[0])).toEqual(['mine whileWaiting']);
  });
});

describe('what git brings in', () => {
  const withUpstream = (settings = '') => {
    const folder = tracked({ README: numbered(20), 'docs/a': 'old\n', 'docs/gone': '' }).commitAll();
    folder.sh(`git switch -qc theirs; echo new >docs/a; echo b >docs/b; rm docs/gone; sed -i 18s/.*/theirs/ README`);
    folder.sh(`git add -A; ${COMMIT} -m Theirs; git switch -q -; ${settings}`);
    return folder;
  };

  test("stays, also where the agent's own command pulled and then edited the same file", async () => {
    const folder = withUpstream();
    await folder.turn('git merge -q theirs; sed -i 2s/.*/agent/ README');
    expect((await folder.undo()).written).toEqual(['README']);
    expect(folder.git('status', '--short')).toBe('');
  });

  test('stays where git converts line endings', async () => {
    const folder = withUpstream('git config core.autocrlf true; rm -r README docs; git checkout -q .');
    await folder.turn(String.raw`git merge -q theirs; sed -i '2s/.*/agent\r/' README`);
    expect((await folder.undo()).written).toEqual(['README']);
    expect(folder.read('README')).toBe(numbered(20, { 18: 'theirs' }).replaceAll('\n', '\r\n'));
  });

  test("does not hide that the agent wiped the user's uncommitted lines", async () => {
    const folder = withUpstream('sed -i 2s/.*/user/ README');
    await folder.turn('git reset -q --hard theirs');
    await folder.undo();
    expect(folder.read('README')).toBe(numbered(20, { 2: 'user', 18: 'theirs' }));
  });

  test("does not hide that the agent carried the user's lines off to a branch of its own", async () => {
    const folder = withUpstream('sed -i 2s/.*/user/ README');
    await folder.turn(`git switch -qc side; sed -i 9s/.*/agent/ README; ${COMMIT} -am Side; git switch -q -`);
    expect(await folder.undo()).toMatchObject({ written: ['README'], meanwhile: [] });
    expect(folder.read('README')).toBe(numbered(20, { 2: 'user' }));
  });
});

test('what the user writes while the agent thinks stays, although a command is announced only after it wrote', async () => {
  const folder = tracked({ a: numbered(20) }, { limits: { thinkingCheckpointMs: 20 } });
  const turn = await folder.begin('thread_a', { earlyMs: 0 });
  folder.sh('sed -i 18s/.*/user/ a');
  const id = folder.sh('git hash-object a').trim();
  const { git } = await folder.store.objects();
  await until(async () => (await git.tryRun(['cat-file', '-e', id])) !== undefined);
  await tick();
  turn.monitor.spoke();
  await tick();
  folder.sh('sed -i 2s/.*/agent/ a');
  turn.monitor.tool(command('late', { status: 'completed' }));
  await turn.end();
  await folder.undo();
  expect(folder.read('a')).toBe(numbered(20, { 18: 'user' }));
});

test('a file that an edit had only emptied so far is not taken for what the edit replaced', async () => {
  const folder = tracked({ a: 'old\n' });
  const turn = await folder.begin();
  folder.sh(': >a');
  await turn.call('echo new >a', ['a'], [{ path: 'a', oldText: '', newText: 'new\n' }]);
  await turn.end();
  await folder.undo();
  expect(folder.read('a')).toBe('old\n');
});

test('a file that another program holds open for writing is left alone, and cannot be included while it does', async () => {
  const folder = tracked({ 'dev.db': 'one\n' });
  await holdOpen(folder, 'dev.db');
  await folder.turn('echo two >>dev.db; touch made');
  expect(why(await folder.undo())).toEqual(['dev.db openElsewhere']);
  expect((await folder.undo({ all: true })).obstacles).toEqual([{ path: 'dev.db', reason: 'inTheWay' }]);
  expect(readTree(folder.root)).toEqual({ 'dev.db': 'file one\ntwo\n' });
});

describe('a save in the editor', () => {
  const save = (folder, script) => (folder.sh(script), folder.tracker.noteSaved(path.join(folder.root, 'a')));

  test('keeps its lines through Revert File', async () => {
    const folder = tracked({ a: numbered(20) });
    await folder.turn(() => (save(folder, 'sed -i 18s/.*/user/ a'), folder.sh('sed -i 2s/.*/agent/ a')));
    expect(why(await folder.revert({ path: 'a' }))).toEqual(['a savedInEditor']);
    expect(folder.read('a')).toBe(numbered(20, { 18: 'user' }));
  });

  test('counts although word of it comes after the turn', async () => {
    const folder = tracked({ a: 'old\n' });
    await folder.turn(() => tick().then(() => folder.sh('echo user >a; touch b')));
    save(folder, 'true');
    await folder.undo();
    expect(readTree(folder.root)).toEqual({ a: 'file user\n' });
  });

  test("keeps the unsaved text that an agent's edit saved along", async () => {
    const folder = tracked({ a: numbered(20) });
    const turn = await folder.begin();
    await turn.monitor.write('a', async () => {
      folder.tracker.noteSaved(path.join(folder.root, 'a'), numbered(20, { 18: 'user' }));
      fs.writeFileSync(path.join(folder.root, 'a'), numbered(20, { 2: 'agent', 18: 'user' }));
    });
    await turn.end();
    await folder.undo();
    expect(folder.read('a')).toBe(numbered(20, { 18: 'user' }));
  });
});

describe('of two threads that overlap', () => {
  test('each undoes the file that it reported, with no question', async () => {
    const folder = tracked();
    const [first, second] = [await folder.begin(), await folder.begin('thread_b')];
    await first.call(() => second.call('touch a b', ['b']), ['a']);
    await Promise.all([first.end(), second.end()]);
    expect(await folder.undo()).toMatchObject({ obstacles: [], written: ['a'] });
  });

  test('neither is blamed for what changed while both ran a command', async () => {
    const folder = tracked();
    await folder.turn(async () => {
      await folder.turn('touch both', 'thread_b');
    });
    expect(why(await folder.undo())).toEqual(['both otherThread']);
    expect(names(folder)).toEqual(['both']);
  });
});

test("a turn that the agent begins lists what it wrote at once, and nothing of the user's from before", async () => {
  const folder = tracked({ a: numbered(20) });
  await folder.turn('true');
  folder.sh('sed -i 18s/.*/user/ a');
  const edit = { path: 'a', oldText: folder.read('a'), newText: numbered(20, { 2: 'agent', 18: 'user' }) };
  fs.writeFileSync(path.join(folder.root, 'a'), edit.newText);
  const turn = await folder.begin('thread_a', { isUnprompted: true });
  await turn.call(() => {}, ['a'], [edit]);
  await turn.end();
  expect(await folder.sides('a', turn.turnId)).toEqual([edit.oldText, edit.newText]);
});

describe('ignored files', () => {
  const secrets = { '.gitignore': '.env\n*.secret\n*.log\nbuild/\n', '.env': 'KEY=old\n', 'token.secret': 'token\n' };

  test('come back when the turn deleted, moved or edited them with a tool, and others are offered', async () => {
    const folder = tracked({ ...secrets, 'gone.secret': 'gone\n' });
    const before = readTree(folder.root);
    const turn = await folder.begin();
    await turn.call('echo KEY=new >.env', ['.env']);
    await turn.call('mv token.secret token.txt; rm gone.secret; echo ran >test.log');
    await turn.end();
    expect(why(await folder.undo())).toEqual(['test.log ignoredFile']);
    await folder.undo({ all: true });
    expect(readTree(folder.root)).toEqual(before);
  });

  test('reach no patch and no index, by whichever rule and whenever they came to be ignored', async () => {
    const folder = tracked(secrets).commitAll();
    folder.box.write('home/.config/git/ignore', '\uFEFF.idea/\r\n*.local\r\n');
    const turn = await folder.begin();
    await turn.call('echo KEY=new | tee .env a.local later; echo code >code', ['.env', 'a.local', 'later', 'code']);
    await turn.end();
    folder.sh('echo later >.git/info/exclude');
    expect(await folder.patch()).not.toContain('KEY');
    await folder.stage('thread_a');
    expect(folder.git('diff', '--cached', '--name-only')).toBe('code\n');
  });

  test('go back with a folder that the turn renamed, which leaves nothing behind', async () => {
    const folder = tracked({ ...secrets, 'src/deep/code': 'code\n', 'src/.env': 'INNER=1\n' });
    const before = readTree(folder.root);
    await tick();
    await folder.turn('mv src lib');
    await folder.undo();
    expect([readTree(folder.root), folder.has('lib')]).toEqual([before, false]);
  });

  test.each(['*', '.gitignore'])('may hold a rule that ignores its own file: %s', async rule => {
    const folder = tracked({ a: 'old\n', 'cache/.gitignore': `${rule}\n` }).commitAll();
    await folder.turn(`mkdir more; echo '${rule}' >more/.gitignore`);
    await folder.turn('echo new >a');
    expect(await folder.undo()).toMatchObject({ written: ['a'] });
  });

  test('are kept up to a limit, hidden ones first', async () => {
    const folder = tracked({ ...secrets, 'a.log': '' }, { limits: { ignoredFiles: 1 } });
    await folder.turn('rm .env a.log token.secret');
    expect(await folder.undo()).toMatchObject({ written: ['.env'], left: ['a.log', 'token.secret'] });
  });

  test('that were never recorded are not deleted under their new name', async () => {
    const folder = tracked({ ...secrets, 'build/only': 'the only copy' });
    await tick();
    await folder.turn('mv build/only here');
    expect(why(await folder.undo())).toEqual(['here movedIn']);
    expect(folder.read('here')).toBe('the only copy');
  });
});

describe('with no turn named', () => {
  test.each([
    ['only an ignored file', 'echo new >.env', {}],
    ['what could not be recorded', 'touch b c d', { newFiles: 3 }],
  ])('a turn that changed %s is not passed over for an earlier one', async (_, script, limits) => {
    const folder = tracked({ '.gitignore': '.env', '.env': 'old', a: 'old' }, { limits });
    await folder.turn('echo new >a');
    await folder.turn(`${script}; ${limits.newFiles ? 'touch e' : 'true'}`);
    expect(await folder.undo().catch(() => ({ written: [] }))).toMatchObject({ written: [] });
    expect(await folder.patch().catch(() => '')).toBe('');
  });

  test('a turn that changed only a file that is held open is not passed over', async () => {
    const folder = tracked({ 'dev.db': 'one\n' });
    await holdOpen(folder, 'dev.db');
    await folder.turn('touch a');
    await folder.turn('echo two >>dev.db');
    expect(await folder.undo()).toMatchObject({ written: [] });
  });

  test('a turn whose record is damaged is refused, and the others can still be named', async () => {
    const folder = tracked();
    const first = await folder.turn('touch a');
    await folder.turn('touch b');
    const timelines = path.join(folder.store.options.folder, 'timelines');
    const file = path.join(timelines, fs.readdirSync(timelines)[0]);
    fs.truncateSync(file, fs.statSync(file).size - 40);
    folder.restart();
    await expect(folder.undo()).rejects.toThrow('damaged');
    expect(await folder.undo({ turnIds: [first] })).toMatchObject({ written: ['a'] });
    await folder.turn('touch c');
    expect(await folder.undo()).toMatchObject({ written: ['c'] });
  });

  test('a turn in which only the user wrote is passed over', async () => {
    const folder = tracked();
    await folder.turn('touch a');
    const turn = await folder.begin();
    await turn.ask('touch mine');
    await turn.end();
    expect(await folder.undo()).toMatchObject({ written: ['a'] });
  });
});
