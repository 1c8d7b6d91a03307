import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { sandbox } from '../../../../support/fixtures.mjs';
import { TrackedFolder } from '../../../../support/trackedFolder.mjs';
import { readTree } from '../../../../support/trees.mjs';

/** Git trusts its index only for files that are older than it. */
const AGED = 'touch -d 2020-01-01 *; git update-index -q --refresh || true';

test("a first snapshot shares the user's packs, and outlives their repository", async () => {
  const folder = new TrackedFolder(sandbox(), { a: 'one\n', b: 'two\n' }).commitAll();
  folder.sh(`git gc -q; ${AGED}`);
  await folder.turn('true');
  await folder.store.tidy();
  const packs = path.join(folder.store.options.folder, 'objects/pack');
  expect(fs.readdirSync(packs).some(name => fs.statSync(path.join(packs, name)).nlink === 2)).toBe(true);
  await folder.turn('rm -rf .git a');
  await folder.undo();
  expect(folder.read('a')).toBe('one\n');
});

test.each([
  ['line endings were converted', 'git config core.autocrlf true; rm a; git checkout -q a'],
  [
    'a filter keeps the size',
    'git config filter.up.smudge "tr a-z A-Z"; git config filter.up.clean "tr A-Z a-z"; echo "a filter=up" >.git/info/attributes; rm a; git checkout -q a',
  ],
  ['a change is hidden from git', 'git update-index --assume-unchanged a; echo two >a'],
  ['a file is only announced', 'echo two >b; git add -N b'],
  [
    'the objects lie elsewhere',
    'mv .git/objects ../objects; mkdir -p .git/objects/info .git/objects/pack; echo $PWD/../objects >.git/objects/info/alternates',
  ],
  ['the index is split', 'git update-index --split-index'],
])('it holds the exact bytes where %s', async (_, script) => {
  const folder = new TrackedFolder(sandbox(), { a: 'one\n' }).commitAll();
  folder.sh(`${script}; ${AGED}; git config core.autocrlf false`);
  const before = readTree(folder.root, name => name === '.git');
  await folder.turn('rm -f a b');
  await folder.undo();
  expect(readTree(folder.root, name => name === '.git')).toEqual(before);
});

test.each([
  ['in a pack of its maintenance', 'git maintenance run --quiet --task=loose-objects; git prune-packed'],
  [
    'in another folder',
    'mkdir -p ../other/pack; mv .git/objects/?? ../other; echo $PWD/../other >.git/objects/info/alternates',
  ],
])("a first turn is undone where one of the repository's trees lies %s", async (_, script) => {
  const folder = new TrackedFolder(sandbox(), { a: 'one\n', 'deep/b': 'two\n', 'deep/c': 'three\n' }).commitAll();
  // Only the tree of `deep` is neither in the usual pack nor loose.
  folder.sh('git gc -q; rm deep/c');
  folder.git('commit', '-qam', 'Without c');
  folder.sh(`${script}; echo more >a`);
  folder.git('commit', '-qam', 'Later');
  folder.sh(`touch -d 2020-01-01 deep/b; ${AGED}`);
  await folder.turn('rm -r a deep');
  await folder.undo();
  expect(readTree(folder.root, name => name === '.git')).toEqual({ a: 'file more\n', 'deep/b': 'file two\n' });
});
