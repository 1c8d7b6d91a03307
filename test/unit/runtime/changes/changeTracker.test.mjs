import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { WorkTree } from '../../../../src/runtime/changes/restore/workTree';
import { sandbox } from '../../../support/fixtures.mjs';
import { until } from '../../../support/sandbox.mjs';
import { TrackedFolder } from '../../../support/trackedFolder.mjs';
import { numbered } from '../../../support/trees.mjs';

const tracked = (files, options) => new TrackedFolder(sandbox(), files, options);
const write = (folder, file, content) => folder.box.write(path.join(folder.root, file), content);
const reasons = ({ obstacles }) => obstacles.map(({ path: file, reason }) => `${file} ${reason}`);

describe("a turn's changes", () => {
  test('stay true after the user edits one of two like passages', async () => {
    const source = (first, second) => `one() {\n  retries = ${first}\n}\ntwo() {\n  retries = ${second}\n}\n`;
    const folder = tracked({ a: source(1, 5) });
    const turnId = await folder.turn(() => write(folder, 'a', source(5, 5)));
    write(folder, 'a', source(9, 5));
    expect(await folder.sides('a', turnId)).toEqual([source(1, 5), source(5, 5)]);
  });

  test('hold nothing of a later turn, and a line edited twice once', async () => {
    const folder = tracked();
    const first = await folder.turn('echo draft >a; echo one >a');
    await folder.turn('echo two >>a');
    expect(await folder.sides('a', first)).toEqual([null, 'one\n']);
    expect(await folder.sides('a')).toEqual([null, 'one\ntwo\n']);
  });

  test('are seen when they keep the size and come within the same second', async () => {
    const names = Array.from({ length: 60 }, (_, index) => `f${index}`);
    const folder = tracked(Object.fromEntries(names.map(name => [name, '0\n'])));
    for (const [index, file] of ['f1', 'f2', 'f1', 'f3', 'f1', 'f2'].entries()) {
      const before = folder.read(file);
      expect(await folder.sides(file, await folder.turn(`echo ${index + 1} >${file}`))).toEqual([
        before,
        `${index + 1}\n`,
      ]);
    }
  });

  test('name what was touched but not recorded, which undo leaves alone', async () => {
    const folder = tracked(
      { '.gitignore': '.env', '.env': 'old', a: 'old' },
      { limits: { fileBytes: 100, ignoredFileBytes: 2 } },
    );
    await folder.turn('echo newer >.env; seq 100 >large; echo new >a');
    expect(await folder.undo()).toMatchObject({ written: ['a'], left: ['.env', 'large'] });
    expect(folder.read('.env')).toBe('newer\n');
  });

  test('mark a file that another thread changed too', async () => {
    const folder = tracked({ a: numbered(20) });
    await folder.turn('sed -i 1d a', 'thread_b');
    await folder.turn('sed -i 15d a; touch b');
    expect((await folder.turns())[0].changes).toMatchObject([{ shared: true }, { shared: false }]);
  });

  test.each([
    ['noGit', { env: { PATH: '' } }],
    ['tooLarge', { limits: { newFiles: 1 } }],
  ])('that cannot be recorded (%s) say so, and the turn runs', async (kind, options) => {
    const folder = tracked({ a: '', b: '' }, options);
    await folder.turn('touch c');
    expect(await folder.turns()).toMatchObject([{ state: 'unrecorded', failure: { kind } }]);
  });
});

describe('undo', () => {
  test('keeps later edits to other lines', async () => {
    const folder = tracked({ a: numbered(20) });
    const first = await folder.turn('sed -i 2s/.*/agent/ a');
    folder.sh('sed -i 18s/.*/user/ a');
    await folder.undo({ turnIds: [first] });
    expect(folder.read('a')).toBe(numbered(20, { 18: 'user' }));
  });

  test('never replaces unsaved text, even when forced', async () => {
    const folder = tracked({ a: 'old' });
    await folder.turn('echo new >a');
    expect(reasons(await folder.undo({ force: true, isUnsaved: async () => true }))).toEqual(['a unsaved']);
  });

  test('of one hunk leaves the rest listed, and redo goes back step by step', async () => {
    const changed = numbered(20, { 2: 'two', 18: 'eighteen' });
    const folder = tracked({ a: numbered(20) });
    await folder.turn(() => write(folder, 'a', changed));
    const [{ after }] = await folder.tracker.read('thread_a');
    await folder.revert({ path: 'a', hunk: { contentId: after.slice(7), line: 2 } });
    expect(await folder.sides('a')).toEqual([numbered(20), numbered(20, { 18: 'eighteen' })]);
    await folder.undo();
    expect(folder.read('a')).toBe(numbered(20));
    await folder.redo();
    await folder.redo();
    expect(folder.read('a')).toBe(changed);
  });

  test('removes the folders that the turn made, and no empty one of the user', async () => {
    const folder = tracked();
    fs.mkdirSync(path.join(folder.root, 'mine'));
    const madeAt = Date.now();
    // A file system cannot tell closer moments apart.
    await until(() => Date.now() > madeAt + 20);
    await folder.turn('mkdir -p made/deep; touch made/deep/a mine/b');
    await folder.undo();
    expect(fs.readdirSync(folder.root)).toEqual(['mine']);
  });

  test("takes a folder for the turn's although the file system's clock lags", () => {
    const root = sandbox().folder('project', { 'made/a': '' });
    const { birthtimeMs } = fs.statSync(path.join(root, 'made'));
    expect(new WorkTree(root, Infinity).foldersMadeSince(['made/a'], birthtimeMs + 10)).toEqual(['made']);
  });
});

describe('staging', () => {
  test("takes one thread's lines, and leaves the other's and the user's", async () => {
    const folder = tracked({ a: numbered(30) }).commitAll();
    await folder.turn('sed -i 2s/.*/first/ a; echo new >b');
    await folder.turn('sed -i 15s/.*/second/ a', 'thread_b');
    folder.sh('sed -i 28s/.*/user/ a');
    await folder.stage('thread_a');
    expect(folder.git('show', ':a')).toBe(numbered(30, { 2: 'first' }));
    expect(folder.git('status', '--short')).toBe('MM a\nA  b\n');
  });

  test('passes over what git ignores by now, and files marked skip-worktree', async () => {
    const folder = tracked({ local: 'old\n' }).commitAll();
    folder.box.write('home/.config/git/ignore', '.idea/\n');
    folder.git('update-index', '--skip-worktree', 'local');
    await folder.turn('echo key >.env; mkdir .idea; touch .idea/a; echo new >local');
    await folder.turn('echo .env >.gitignore');
    await folder.stage('thread_a');
    expect(folder.git('ls-files', '-v')).toBe('H .gitignore\nS local\n');
    expect(folder.git('show', ':local')).toBe('old\n');
  });

  test("stages nothing where its lines build on another's", async () => {
    const folder = tracked({ a: 'old\n' }).commitAll();
    await folder.turn('echo first >a', 'thread_b');
    await folder.turn('echo second >a; touch b');
    expect(reasons(await folder.stage('thread_a'))).toEqual(['a clash']);
    expect(folder.git('diff', '--cached')).toBe('');
  });
});

describe('retention', () => {
  test('lets the oldest content go at the size cap, and keeps its list of files', async () => {
    const folder = tracked({}, { limits: { keptBytes: 5000 } });
    const first = await folder.turn('seq 1000 >a');
    await folder.turn('seq 1001 >b');
    await folder.store.tidy();
    expect(await folder.turns()).toMatchObject([{ state: 'expired', changes: [{ path: 'a' }] }, { state: 'applied' }]);
    await expect(folder.undo({ turnIds: [first] })).rejects.toThrow('no longer kept');
    expect(await folder.undo()).toMatchObject({ written: ['b'] });
  });

  test('lets content go after its time', async () => {
    const folder = tracked({}, { limits: { keepMs: -1 } });
    await folder.turn('touch a');
    await folder.store.tidy();
    expect(await folder.turns()).toMatchObject([{ state: 'expired' }]);
  });

  test('drops content with its thread', async () => {
    const folder = tracked({ a: 'a secret' });
    await folder.turn('rm a');
    const [{ before }] = await folder.tracker.read('thread_a');
    await folder.store.forget('thread_a');
    await folder.store.tidy();
    await expect(folder.store.content(before.slice(7))).rejects.toThrow('no longer stored');
  });
});

test('tidying gives way to a turn, which loses nothing to it', async () => {
  const folder = tracked({ a: 'first\n' });
  await folder.turn('echo second >a', 'thread_b');
  folder.store.forget('thread_b');
  // The store already has this content, which nothing needs as the tidying begins.
  await Promise.all([folder.store.tidy(), folder.turn('echo first >a')]);
  expect(await folder.sides('a')).toEqual(['second\n', 'first\n']);
  expect(folder.log).toEqual([]);
});
