import path from 'node:path';
import { expect, test } from 'vitest';
import { Project } from '../support/cliProject.mjs';
import { sandbox } from '../support/fixtures.mjs';
import { startModel, useGemini } from '../support/scriptedModel.mjs';
import { makeRepository, workingTree } from '../support/worktreeProject.mjs';

test('update --resolve has the agent resolve a conflict, and concludes the merge', async () => {
  const box = sandbox();
  const model = await startModel(box);
  useGemini(box, model);
  const project = new Project(box);
  const folder = makeRepository(box, { log: 'Old\n' });
  const { threadId, worktree } = await project.json('run', '--worktree', 'Hello');
  const thread = workingTree(box, worktree);
  thread.write({ log: 'Theirs\nOld\n' });
  folder.commit({ log: 'Mine\nOld\n' });
  model.on('- log', [{ write: { file: path.join(worktree, 'log'), content: 'Theirs\nMine\nOld\n' } }], ['Resolved.']);
  const updating = project.cli('update', threadId, '--resolve');
  await project.cli('allow', (await project.waiting()).id);
  expect(await updating).toMatchObject({ code: 0, stdout: 'Resolved.\nMerged main into the worktree.\n' });
  expect(thread.git('show', 'HEAD:log')).toBe('Theirs\nMine\nOld\n');
  expect(thread.git('rev-parse', 'HEAD^2')).toBe(folder.git('rev-parse', 'HEAD'));
});
