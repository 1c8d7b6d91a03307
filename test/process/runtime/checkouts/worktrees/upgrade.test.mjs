// The stored files are those that the release with baselines wrote for two worktrees, one of which it had merged once.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { inRoot } from '../../../../../scripts/project.mjs';
import { changesFolder } from '../../../../../src/runtime/changes/store/layout';
import { threadsFolder } from '../../../../../src/runtime/history/threadStore';
import { Project } from '../../../../support/cliProject.mjs';
import { sandbox } from '../../../../support/fixtures.mjs';
import { numbered } from '../../../../support/trees.mjs';

const { head, threads, files } = JSON.parse(fs.readFileSync(inRoot('test/stored/worktrees-v1.json'), 'utf8'));

function restore() {
  const box = sandbox();
  Object.assign(box.env, { GIT_AUTHOR_DATE: '2026-12-01T00:00:00Z', GIT_COMMITTER_DATE: '2026-12-01T00:00:00Z' });
  box.write(path.join(box.home, '.gitconfig'), '[user]\nname = User\nemail = user@example.invalid\n');
  const project = new Project(box, { 'list.txt': numbered(20), 'notes.txt': 'old\n' });
  // The stored commit has this file as it was written then.
  project.write('.craft/.gitignore', files['project/.craft/.gitignore']);
  project.commitAll();
  const { root } = project;
  for (const [, id] of Object.keys(files)
    .join()
    .matchAll(/changes\/worktrees\/(\w+)/g))
    project.git('worktree', 'add', '-q', '-b', `dotcraft/${id}`, `.craft/worktrees/${id}`, head);
  const places = { changes: changesFolder(box.home, root), threads: threadsFolder(box.home, root), project: root };
  for (const [name, content] of Object.entries(files)) {
    const [place, ...rest] = name.split('/');
    box.write(
      path.join(places[place], ...rest),
      content.base64 ? Buffer.from(content.base64, 'base64') : content.replaceAll('{root}', box.root),
    );
  }
  return project;
}

test('worktrees of version 1 stay where they are, and still merge, also after an earlier merge', async () => {
  const project = restore();
  project.write('notes.txt', 'mine, later\n');
  for (const threadId of [threads.merged, threads.fresh])
    expect((await project.cli('merge', threadId)).stdout).toBe('Merged 1 file.\n');
  expect(project.files()).toEqual({
    'list.txt': `file ${numbered(20, { 2: 'two-again', 15: 'fifteen' })}`,
    'notes.txt': 'file mine, later\n',
    'ideas.md': 'file mine\n',
  });
  expect((await project.json('threads')).map(({ worktree }) => path.dirname(worktree))).toEqual(
    Array(2).fill(path.join(project.root, '.craft/worktrees')),
  );
  // What it had merged before cannot be told from what was carried in, so Discard asks once the folder has lost it.
  project.git('checkout', 'list.txt');
  expect((await project.cli('discard', threads.merged)).stderr).toContain('list.txt');
  expect((await project.cli('merge', threads.fresh, '--commit')).stdout).toContain('Merged into main');
  expect(project.git('show', '--format=', '--name-only', 'main')).toBe('list.txt\n');
});
