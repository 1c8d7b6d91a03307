// Repositories that need another program, or a recent git.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { Project } from '../../../support/cliProject.mjs';
import { sandbox } from '../../../support/fixtures.mjs';
import { worktreeProject } from '../../../support/worktreeProject.mjs';
import { recentGit } from '../../../tools/programs.mjs';

test('a repository with git-crypt gets a worktree, and its secrets land encrypted', async () => {
  const { box, folder, start } = await worktreeProject({ a: '' });
  execFileSync('git-crypt', ['init'], { cwd: folder.root, env: box.env });
  folder.commit({ '.gitattributes': 'secret filter=git-crypt diff=git-crypt\n', secret: 'old\n' });
  const thread = await start();
  expect(thread.read('secret')).toBe('old\n');
  thread.write({ secret: 'new\n' });
  await thread.land();
  expect([folder.read('secret'), folder.changes()]).toEqual(['new\n', '']);
  expect(folder.git('cat-file', 'blob', 'main:secret')).toContain('GITCRYPT');
  await thread.call('worktree/discard');
  expect(fs.existsSync(path.join(folder.root, '.git/git-crypt/keys/default'))).toBe(true);
});

test('with reftable, work lands, and nothing is committed during a cherry-pick that has stopped', async () => {
  const box = sandbox();
  box.useFakeAgent();
  box.env.PATH = `${path.dirname(recentGit())}${path.delimiter}${box.env.PATH}`;
  box.write(
    'home/.gitconfig',
    '[user]\nname = User\nemail = user@example.invalid\n[init]\ndefaultRefFormat = reftable\n',
  );
  const project = new Project(box, { a: 'old\n' }).commitAll();
  const { git } = project;
  expect(git('rev-parse', '--show-ref-format')).toBe('reftable\n');
  const inWorktree = await project.json('run', '--worktree', 'sh echo new > added');
  await project.cli('check', 'test -e later');
  git('switch', '-qc', 'theirs');
  project.write('a', 'theirs\n');
  git('commit', '-qam', 'Theirs', '--author', 'Colleague <colleague@example.invalid>');
  git('switch', '-q', 'main');
  for (const file of ['a', 'later']) project.write(file, 'mine\n');
  git('add', '-A');
  git('commit', '-qm', 'Mine');
  expect(await project.cli('merge', inWorktree.threadId, '--commit')).toMatchObject({ code: 0 });

  const { threadId } = await project.json('run', 'sh echo new > other');
  expect(() => git('cherry-pick', 'theirs')).toThrow();
  git('add', 'a');
  expect(await project.cli('commit', threadId)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('cherry-pick'),
  });
  expect(git('log', '--format=%an')).not.toContain('Colleague');
});
