// The next runtime finishes, or takes back, what a kill has cut off.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { Project } from '../../../support/cliProject.mjs';
import { sandbox } from '../../../support/fixtures.mjs';
import { hookGate } from '../../../support/hooks.mjs';
import { isRunning, signal, until } from '../../../support/sandbox.mjs';
import { workingTree } from '../../../support/worktreeProject.mjs';

async function setUp(...runFlags) {
  const box = sandbox();
  box.useFakeAgent();
  box.write('home/.gitconfig', '[user]\nname = User\nemail = user@example.invalid\n');
  const project = new Project(box, { a: 'old\n', z: 'old\n', '.gitattributes': 'z filter=slow\n' }).commitAll();
  const { threadId, worktree } = await project.json('run', ...runFlags, 'sh echo new > a; echo new > added');
  const slow = hookGate(box);
  return {
    project,
    threadId,
    slow,
    folder: workingTree(box, project.root),
    own: workingTree(box, worktree ?? project.root),
    hook: (name, script) => box.write(`project/.git/hooks/${name}`, `#!/bin/sh\n${script}\n`, { mode: 0o755 }),
    async killDuring(args, afterKill = () => {}) {
      const running = project.cli(...args);
      await slow.reached();
      const { pid } = box.workspaceLock(project.root);
      signal(pid, 'SIGKILL');
      await until(() => !isRunning(pid));
      await running;
      afterKill();
      await project.cli('threads');
      await until(() => !slow.isWaiting());
      slow.open();
    },
  };
}

test.each([[[]], [['--worktree']]])(
  'the index catches up with a commit that was made just before (%j)',
  async flags => {
    const { project, threadId, slow, own, hook, killDuring } = await setUp(...flags);
    // The lock keeps the runtime from getting there before the kill.
    const lock = `${own.git('rev-parse', '--path-format=absolute', '--git-path', 'index').trim()}.lock`;
    hook('commit-msg', `touch '${lock}'`);
    hook('post-commit', slow.script);
    await killDuring(['commit', threadId], () => fs.rmSync(lock));
    await expect.poll(own.changes).toBe('');
    expect(project.git('log', '--all', '--format=%s').trim().split('\n')).toHaveLength(2);
  },
);

test('files and index follow a base that had just moved', async () => {
  const { threadId, slow, folder, hook, killDuring } = await setUp('--worktree');
  hook('reference-transaction', `if [ $1 = committed ] && grep -q refs/heads/main; then ${slow.script}; fi`);
  await killDuring(['merge', threadId, '--commit']);
  await expect.poll(() => [folder.read('a'), folder.changes()]).toEqual(['new\n', '']);
  await expect.poll(() => fs.existsSync(path.join(folder.root, '.git/index.lock'))).toBe(false);
});

test('an update that was cut off between two files is taken back, and the next commits none of it', async () => {
  const { project, threadId, slow, folder, own, killDuring } = await setUp('--worktree');
  folder.commit({ b: 'base\n', z: 'base\n' });
  folder.git('config', 'filter.slow.smudge', `${slow.script}; cat`);
  await killDuring(['update', threadId]);
  await expect
    .poll(() => [own.changes(), Object.keys(own.files()).sort()])
    .toEqual(['', ['.gitattributes', 'a', 'added', 'z']]);
  expect(await project.cli('update', threadId)).toMatchObject({ code: 0 });
  expect(own.git('diff', '--name-only', 'main')).toBe('a\nadded\n');
});
