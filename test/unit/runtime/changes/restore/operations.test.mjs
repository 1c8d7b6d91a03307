import fs from 'node:fs';
import path from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { sandbox } from '../../../../support/fixtures.mjs';
import { until } from '../../../../support/sandbox.mjs';
import { tick, TrackedFolder } from '../../../../support/trackedFolder.mjs';
import { numbered, readTree } from '../../../../support/trees.mjs';

const tracked = (files, options) => new TrackedFolder(sandbox(), files, options);
const filesOf = folder => readTree(folder.root, name => name === '.git');
const listed = async folder =>
  (await folder.turns()).map(({ state, changes }) => `${state}: ${changes.map(one => one.path)}`);
const many = count => Object.fromEntries(Array.from({ length: count }, (_, index) => [`f${index}`, numbered(20)]));
const AS = '-c user.name=Test -c user.email=test@example.invalid';

afterEach(() => vi.restoreAllMocks());

describe('undo brings back', () => {
  test('a file whose name is not UTF-8', async () => {
    const folder = tracked();
    const name = String.raw`"$(printf 'd\351j\340/caf\351')"`;
    folder.sh(`mkdir "$(dirname ${name})"; echo text >${name}`);
    await folder.turn(`mv ${name} plain`);
    await folder.undo();
    expect(folder.sh(`cat ${name}; ls | wc -l`)).toBe('text\n1\n');
  });

  test('permissions and owners, also those that were set after the first snapshot', async () => {
    const folder = tracked({ 'private/a': '', group: '', readOnly: '', key: '', opened: '', plain: '' });
    folder.sh('chmod 700 private; chmod 640 group; chmod 444 readOnly; chmod 600 opened');
    if (process.getuid() === 0) folder.sh('chown 1234:5678 group private');
    await folder.turn('true');
    folder.sh('chmod 600 key');
    const modes = () => folder.sh("stat -c '%n %a %u %g' * private/a");
    const before = modes();
    await folder.turn('rm -rf private group readOnly key; chmod 644 opened');
    await folder.undo();
    expect(modes()).toBe(before);
  });

  test('the permissions of a file that has long been at rest', async () => {
    const folder = tracked({ key: '', a: '', b: '' });
    const madeAt = Date.now();
    await until(() => Date.now() > madeAt + 1200);
    await folder.turn('true');
    await folder.turn('chmod 600 key');
    expect(await listed(folder)).toEqual(['applied: key']);
  });

  test('the old name of a file that was edited since, in a later turn or by the user', async () => {
    const folder = tracked({ a: numbered(20) });
    const first = await folder.turn('mv a b; sed -i 2s/.*/agent/ b');
    await folder.turn('sed -i 10s/.*/later/ b');
    folder.sh('sed -i 18s/.*/user/ b');
    await folder.undo({ turnIds: [first] });
    expect(filesOf(folder)).toEqual({ a: `file ${numbered(20, { 10: 'later', 18: 'user' })}` });
  });

  test('a hard link, which stays one', async () => {
    const folder = tracked({ a: 'old\n' });
    folder.sh('ln a b; ln a ../outside');
    await folder.turn('echo more >>a');
    await folder.undo();
    expect(folder.sh('cat ../outside; stat -c %h a')).toBe('old\n3\n');
  });

  test('the case of a name, whatever core.ignoreCase says', async () => {
    const folder = tracked({ readme: 'text' }).commitAll();
    folder.git('config', 'core.ignoreCase', 'true');
    await folder.turn('mv readme README');
    await folder.undo();
    expect(filesOf(folder)).toEqual({ readme: 'file text' });
  });

  test.each(['.hg', '.jj', '.svn'])('working files, and nothing in %s', async name => {
    const folder = tracked({ a: 'old', [`${name}/log`]: 'one\n' });
    await folder.turn(`echo new >a; echo two >>${name}/log; touch ${name}/commit`);
    expect(await folder.undo({ all: true })).toMatchObject({ written: ['a'], left: [] });
    expect(folder.read(`${name}/log`)).toBe('one\ntwo\n');
  });

  test('a tracked file in .craft, and never records the lock', async () => {
    const folder = tracked({ '.craft/skills/style.md': 'old' });
    await folder.turn('echo new >.craft/skills/style.md; echo token >.craft/appserver.lock');
    expect(await folder.undo({ all: true })).toMatchObject({ written: ['.craft/skills/style.md'], left: [] });
  });

  test('the lines of a large file that the user has edited too', async () => {
    const folder = tracked({ a: numbered(40_000) });
    await folder.turn('sed -i 2s/.*/agent/ a');
    folder.sh('sed -i 3s/.*/user/ a');
    expect((await folder.undo()).obstacles).toEqual([{ path: 'a', reason: 'clash' }]);
    folder.sh('sed -i "3s/.*/3/; 30000s/.*/user/" a');
    await folder.undo();
    expect(folder.read('a') === numbered(40_000, { 30_000: 'user' })).toBe(true);
  });
});

describe("a line of the user's that a forced undo replaced", () => {
  async function forced() {
    const folder = tracked({ a: numbered(9), b: 'old\n' });
    await folder.turn('sed -i 5s/.*/agent/ a; echo new >b');
    folder.sh('sed -i 5s/.*/user/ a');
    await folder.undo({ force: true });
    folder.sh('sed -i 6s/.*/nearby/ a');
    return folder;
  }

  test('can still be redone after it was skipped', async () => {
    const folder = await forced();
    expect(await folder.redo({ keep: ['a'] })).toMatchObject({ written: ['b'] });
    expect(await listed(folder)).toEqual(['applied: b']);
    folder.sh('sed -i 6s/.*/6/ a');
    await folder.redo();
    expect(folder.read('a')).toBe(numbered(9, { 5: 'user' }));
  });

  test('comes back with a forced redo, which keeps a copy of what it replaces', async () => {
    const folder = await forced();
    const { copiesIn } = await folder.redo({ force: true });
    expect(folder.read('a')).toBe(numbered(9, { 5: 'user' }));
    expect(readTree(copiesIn)).toEqual({ a: `file ${numbered(9, { 6: 'nearby' })}` });
  });
});

describe('what was not undone stays listed', () => {
  test('after a skip', async () => {
    const folder = tracked();
    await folder.turn('echo a >a; echo b >b');
    await folder.undo({ keep: ['b'] });
    expect(await listed(folder)).toEqual(['applied: b']);
    expect(await folder.undo()).toMatchObject({ written: ['b'] });
  });

  test('once it is back from a stash', async () => {
    const folder = tracked({ a: numbered(20) }).commitAll();
    await folder.turn('sed -i 2s/.*/agent/ a');
    folder.git('stash', '-q');
    expect(await folder.undo()).toMatchObject({ written: [], unchanged: ['a'] });
    expect(await listed(folder)).toEqual(['undone: a']);
    folder.sh('git stash pop -q; sed -i 18s/.*/user/ a');
    expect(await listed(folder)).toEqual(['applied: a']);
    await folder.undo();
    expect(folder.read('a')).toBe(numbered(20, { 18: 'user' }));
  });
});

describe('undo tells what git still holds', () => {
  const takeBack = folder => folder.tracker.undoInGit('thread_a', { isUnsaved: async () => false });

  test("and takes back the staging, but not the user's own", async () => {
    const folder = tracked({ a: numbered(20) }).commitAll();
    folder.sh('sed -i 18s/.*/user/ a; git add a');
    await folder.turn('sed -i 2s/.*/agent/ a; touch b; git add -A');
    expect((await folder.undo()).git).toEqual({ stagedFiles: 2, commits: 0, fixedCommits: 0 });
    await takeBack(folder);
    expect(folder.git('status', '--short')).toBe('M  a\n');
    expect(folder.git('show', ':a')).toBe(numbered(20, { 18: 'user' }));
  });

  test("and takes back the agent's commits, leaving the user's work that they had swept up", async () => {
    const folder = tracked({ a: 'old\n', mine: 'old\n' }).commitAll();
    const head = folder.git('rev-parse', 'HEAD');
    folder.sh('echo user >mine');
    await folder.turn(`echo one >a; git ${AS} commit -qam One; echo two >a; git ${AS} commit -qam Two`);
    expect((await folder.undo()).git).toEqual({ stagedFiles: 0, commits: 2, fixedCommits: 0 });
    await takeBack(folder);
    expect([folder.git('rev-parse', 'HEAD'), folder.git('status', '--short')]).toEqual([head, ' M mine\n']);
  });

  test.each([
    ['is pushed', 'git update-ref refs/remotes/origin/main HEAD'],
    ["has one of the user's on top", `git ${AS} commit -q --allow-empty -m Mine`],
  ])('and leaves a commit that %s', async (_, script) => {
    const folder = tracked({ a: 'old\n' }).commitAll();
    await folder.turn(`echo new >a; git ${AS} commit -qam One`);
    folder.sh(script);
    const head = folder.git('rev-parse', 'HEAD');
    expect((await folder.undo()).git).toEqual({ stagedFiles: 0, commits: 0, fixedCommits: 1 });
    await takeBack(folder);
    expect(folder.git('rev-parse', 'HEAD')).toBe(head);
  });

  test("and takes back the agent's commit after it was rebased", async () => {
    const folder = tracked({ a: 'old\n' }).commitAll();
    folder.sh(`git switch -qc theirs; touch b; git add b; git ${AS} commit -qm Theirs; git switch -q -`);
    await folder.turn(`echo new >a; git ${AS} commit -qam One; git ${AS} rebase -q theirs`);
    expect((await folder.undo()).git).toEqual({ stagedFiles: 0, commits: 1, fixedCommits: 0 });
    await takeBack(folder);
    expect([folder.git('rev-parse', 'HEAD'), folder.git('status', '--short')]).toEqual([
      folder.git('rev-parse', 'theirs'),
      '',
    ]);
  });

  test("and never takes for the turn's a commit that the user made in the second of a command", async () => {
    const folder = tracked({ a: 'old\n' }).commitAll();
    const turn = await folder.begin();
    await turn.call('echo new >a');
    await tick();
    folder.sh(`git ${AS} commit -q --allow-empty -m Mine`);
    await turn.end();
    expect((await folder.undo()).git).toBeUndefined();
  });

  test("and never takes for the turn's a commit that the user made while it waited", async () => {
    const folder = tracked({ a: 'old\n' }).commitAll();
    const turn = await folder.begin();
    await turn.ask(`git ${AS} commit -q --allow-empty -m Mine`, 'echo new >a');
    await turn.end();
    expect((await folder.undo()).git).toBeUndefined();
  });
});

describe('a long undo', () => {
  test('reports progress, and a cancel changes nothing', async () => {
    const folder = tracked(many(600));
    await folder.turn('sed -i 2s/.*/agent/ f*');
    const before = filesOf(folder);
    const stop = new AbortController();
    const undoing = folder.undo({ signal: stop.signal, onProgress: () => stop.abort() });
    await expect(undoing).rejects.toMatchObject({ kind: 'cancelled' });
    expect(filesOf(folder)).toEqual(before);
    expect((await folder.turns())[0].state).toBe('applied');
  });

  test.each([
    ['the disk fills up', 'writeFileSync'],
    ['a file cannot be replaced', 'renameSync'],
  ])('in which %s changes nothing, then or later', async (_, operation) => {
    const folder = tracked(many(6));
    await folder.turn('sed -i 2s/.*/agent/ f*');
    const before = filesOf(folder);
    const real = fs[operation];
    let count = 0;
    vi.spyOn(fs, operation).mockImplementation((file, ...rest) => {
      const isInFolder = String(file).startsWith(folder.root);
      if (isInFolder && (operation === 'renameSync' ? ++count === 4 : ++count >= 4))
        throw Object.assign(new Error('ENOSPC'), { code: 'ENOSPC' });
      return real(file, ...rest);
    });
    await expect(folder.undo()).rejects.toThrow('No file was changed');
    vi.restoreAllMocks();
    folder.restart();
    await folder.turn('true');
    expect(filesOf(folder)).toEqual(before);
    expect((await folder.undo()).written).toHaveLength(6);
  });
});

test('damaged content fails only the file that needs it, and is recorded afresh', async () => {
  const folder = tracked({ a: 'first\n', b: 'other\n', twin: 'first\n' });
  await folder.turn('echo second >a; echo more >b');
  const [{ before }] = await folder.tracker.read('thread_a');
  const object = path.join(folder.store.options.folder, 'objects', before.slice(7, 9), before.slice(9));
  fs.chmodSync(object, 0o600);
  fs.truncateSync(object, 8);
  expect((await folder.undo()).obstacles).toEqual([{ path: 'a', reason: 'lost' }]);
  expect(await folder.undo({ keep: ['a'] })).toMatchObject({ written: ['b'] });
  await tick();
  await folder.turn('rm twin');
  await folder.undo();
  expect(folder.read('twin')).toBe('first\n');
});

test("a thread's total leaves out the user's lines between its turns, also after tidying", async () => {
  const folder = tracked({ a: numbered(20) });
  await folder.turn('sed -i 2s/.*/one/ a');
  folder.sh('sed -i 10s/.*/user/ a');
  await folder.turn('sed -i 18s/.*/two/ a');
  const sides = [numbered(20, { 10: 'user' }), numbered(20, { 2: 'one', 10: 'user', 18: 'two' })];
  expect(await folder.sides('a')).toEqual(sides);
  await folder.store.tidy();
  const [{ before }] = await folder.tracker.read('thread_a');
  expect(String(await folder.store.content(before.slice(7)))).toBe(sides[0]);
});

test("a patch from a repository's subfolder applies there", async () => {
  const folder = tracked({ a: 'old\n' }, { name: 'repository/app' });
  folder.sh(`git init -q ..; git add -A; git ${AS} commit -qm Start`);
  await folder.turn('echo new >a');
  const patch = folder.box.write('turn.patch', await folder.patch());
  await folder.undo();
  folder.git('apply', patch);
  expect(folder.read('a')).toBe('new\n');
});
