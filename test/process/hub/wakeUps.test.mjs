import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { threadsFolder } from '../../../src/runtime/history/threadStore';
import { readDueTime, writeDueTime } from '../../../src/system/fs/dueTimes';
import { Project } from '../../support/cliProject.mjs';
import { sandbox } from '../../support/fixtures.mjs';
import { signal, until } from '../../support/sandbox.mjs';

async function schedule(task, ...flags) {
  const box = sandbox();
  box.useFakeAgent();
  const project = new Project(box, { a: 'old\n', b: 'old\n' }).commitAll();
  project.write('b', 'mine\n');
  const { threadId, sendAt } = await project.json('run', task, '--at', '1h', ...flags);
  expect(readDueTime(box.home, project.root)).toBe(sendAt);
  const [{ worktree = project.root }] = await project.json('threads');
  return {
    box,
    project,
    worktree,
    read: file => fs.readFileSync(path.join(worktree, file), 'utf8'),
    kill: () => signal(box.workspaceLock(project.root).pid, 'SIGKILL'),
    /** Only what is stored learns of it. */
    mostOfAnHourPasses() {
      const soon = new Date(Date.now() + 1000).toISOString();
      const stored = `${threadsFolder(box.home, project.root)}/${threadId}`;
      for (const file of [`${stored}.json`, `${stored}.jsonl`])
        fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replaceAll(sendAt, soon));
      writeDueTime(box.home, project.root, soon);
    },
  };
}

test('a message is sent although its AppServer was killed, and its worktree starts from the base as it is then', async () => {
  const { box, project, read, kill, mostOfAnHourPasses } = await schedule('sh cat a b >s && mv s seen', '--worktree');
  project.write('a', 'new\n');
  project.git('commit', '-qm', 'Move on', 'a');
  mostOfAnHourPasses();
  kill();
  expect(await until(() => read('seen'))).toBe('new\nmine\n');
  expect(readDueTime(box.home, project.root)).toBeUndefined();
});

test('a worktree in which the user has worked meanwhile is left as it is', async () => {
  const { project, worktree, read, kill, mostOfAnHourPasses } = await schedule('sh cp a s && mv s seen', '--worktree');
  fs.writeFileSync(path.join(worktree, 'draft'), '');
  project.write('a', 'new\n');
  project.git('commit', '-qm', 'Move on', 'a');
  mostOfAnHourPasses();
  kill();
  expect(await until(() => read('seen'))).toBe('old\n');
});

test('the next Hub sends what fell due while there was none, for whichever folder it is started', async () => {
  const { box, project, read, mostOfAnHourPasses } = await schedule('fill sent 1');
  await project.cli('shutdown');
  mostOfAnHourPasses();
  await box.connect(box.workspace('other'));
  expect(await until(() => read('sent'))).toBe('b');
});

test('an AppServer that the user stops is not woken, even if it had crashed', async () => {
  const { box, project, kill } = await schedule('fill sent 1');
  kill();
  await until(async () => (await project.cli('list')).stdout.includes('exited'));
  await project.cli('stop');
  expect(readDueTime(box.home, project.root)).toBeUndefined();
});
