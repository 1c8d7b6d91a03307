import fs from 'node:fs';
import { expect, test } from 'vitest';
import { changesFolder } from '../../src/runtime/changes/store/layout';
import { ConfinedProject } from '../support/confinedProject.mjs';
import { sandbox } from '../support/fixtures.mjs';
import { signal, until } from '../support/sandbox.mjs';
import { gate, startModel, useGemini } from '../support/scriptedModel.mjs';

test('with no editor, a chore runs three times across a killed runtime and a stopped Hub', async () => {
  const box = sandbox();
  const project = new ConfinedProject(box);
  const model = await startModel(box);
  useGemini(box, model);
  const json = async (...args) => JSON.parse((await project.cli(...args, '--json')).stdout);
  // It is read from the disk, since a command would start the runtime itself.
  const stored = () => JSON.parse(fs.readFileSync(`${changesFolder(box.home, project.root)}/automations.json`, 'utf8'));
  let held;
  const ended = async count => {
    await until(() => stored().runs.at(-count));
    // A pause leaves that run alone, and keeps another from following it.
    await json('automations', 'pause', 'chore');
    held.open();
    return until(() => stored().runs.at(-count).completedAt && stored().runs.at(-count), 100_000);
  };
  await json('check', '! grep broken a.txt');
  model.on("The project's check failed", ['I cannot mend it.']);

  const nights = [[], [{ run: 'echo broken > a.txt' }], [{ run: 'echo tidy > a.txt' }]];
  const next = async (night, ...args) => {
    model.on('Do the chore', ...nights[night].map(step => [step]), [(held = gate()), `Night ${night}.`]);
    const { nextRunAt } = await json('automations', ...args);
    return nextRunAt;
  };
  await next(0, 'add', 'chore', 'Do the chore', '--every', '8s');
  signal(box.workspaceLock(project.root).pid, 'SIGKILL');
  expect(await ended(1)).toMatchObject({ status: 'succeeded', summary: 'Night 0.' });
  expect([project.git('worktree', 'list').trim().split('\n').length, project.git('branch')]).toEqual([1, '* main\n']);

  const due = await next(1, 'resume', 'chore');
  await project.cli('shutdown');
  await until(() => Date.now() > Date.parse(due));
  box.spawn(['hub']);
  expect(await ended(2)).toMatchObject({
    status: 'failed',
    scheduledAt: due,
    error: expect.stringContaining('The check failed'),
  });

  await next(2, 'resume', 'chore');
  const { threadId } = await ended(3);
  expect(await project.cli('merge', threadId, '--commit')).toMatchObject({ code: 0 });
  expect(fs.readFileSync(project.at('a.txt'), 'utf8')).toBe('tidy\n');
}, 300_000);
