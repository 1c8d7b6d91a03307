import { expect, test } from 'vitest';
import { sandbox } from '../../../../support/fixtures.mjs';
import { TrackedFolder } from '../../../../support/trackedFolder.mjs';
import { numbered } from '../../../../support/trees.mjs';

const crlf = text => text.replaceAll('\n', '\r\n');

test.each([
  ['autocrlf and a committed CRLF file', '', 'git config core.autocrlf true', crlf],
  ['autocrlf', 'git config core.autocrlf true', '', crlf],
  ['autocrlf=input', 'git config core.autocrlf input', '', crlf],
  ['text=auto and a committed CRLF file', '', 'echo "* text=auto" >.git/info/attributes', crlf],
  ['-text beside autocrlf', 'git config core.autocrlf true; echo "* -text" >.git/info/attributes', '', crlf],
  ['eol=crlf', 'echo "* eol=crlf" >.git/info/attributes', '', crlf],
  ['a filter', 'git config filter.up.clean "tr a-z A-Z"; echo "* filter=up" >.git/info/attributes', '', String],
  ['fileMode off', '', 'git config core.fileMode false; chmod +x a', String],
  ['SHA-256', 'rm -rf .git; git init -q --object-format=sha256', '', String],
])('with %s, staging gives what git add gives', async (_, beforeCommit, afterCommit, endings) => {
  const folder = new TrackedFolder(sandbox(), { a: endings(numbered(20)) });
  folder.sh(`git init -q; ${beforeCommit}`);
  folder.commitAll().sh(afterCommit);
  await folder.turn('sed -i s/^2/agent/ a; cp a b');
  expect(await folder.stage('thread_a')).toMatchObject({ obstacles: [] });
  const staged = folder.git('ls-files', '--stage');
  folder.sh('git reset -q; git add -A 2>&1');
  expect(staged).toBe(folder.git('ls-files', '--stage'));
});

test('a turn that was committed already is passed over', async () => {
  const folder = new TrackedFolder(sandbox(), { a: numbered(20) }).commitAll();
  await folder.turn('sed -i 2s/.*/one/ a');
  folder.sh('sed -i 18s/.*/user/ a');
  folder.git('commit', '-qam', 'One');
  await folder.turn('sed -i 2s/.*/two/ a');
  await folder.stage('thread_a');
  expect(folder.git('status', '--short')).toBe('M  a\n');
});

test('where git refuses the repository, its own reason is given', async () => {
  const folder = new TrackedFolder(sandbox(), { a: 'old' }).commitAll();
  await folder.turn('echo new >a');
  folder.git('config', 'core.repositoryFormatVersion', '99');
  await expect(folder.stage('thread_a')).rejects.toThrow(/Git refuses this folder: .*99/);
});
