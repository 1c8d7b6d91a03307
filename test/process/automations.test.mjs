import fs from 'node:fs';
import { expect, test } from 'vitest';
import { ConfinedProject } from '../support/confinedProject.mjs';
import { sandbox } from '../support/fixtures.mjs';
import { signal, until } from '../support/sandbox.mjs';
import { serverPath } from '../../scripts/project.mjs';

const json = async (project, ...args) => JSON.parse((await project.cli(...args, '--json')).stdout);
const listed = async project => (await json(project, 'automations'))[0];

test('with five runs unlanded it pauses and says so, and each starts from its base as it is then', async () => {
  const project = new ConfinedProject(sandbox());
  const alerts = project.box.write('alerts.log', '');
  await project.cli('alerts', '--command', `echo "$DOTCRAFT_ALERT_TITLE" >>${alerts}`);
  await project.cli('automations', 'add', 'chore', 'try cp a.txt seen.txt', '--every', '1s');
  await until(async () => (await listed(project)).status === 'paused', 100_000, 500);
  expect((await project.cli('automations')).stdout).toContain(
    'chore  every 1s  paused itself when 5 runs were waiting',
  );
  await expect.poll(() => fs.readFileSync(alerts, 'utf8')).toContain('Automation paused');
  const threads = await json(project, 'threads');
  expect(threads).toHaveLength(5);
  await project.cli('stop');
  const paused = (await json(project, 'inbox', '--all')).filter(({ summary }) => summary.includes('has paused'));
  expect(paused).toMatchObject([{ threadId: threads[0].id }]);
  expect(project.git('log', '--format=%s')).toBe('Start\n');
  expect((await project.cli('automations', 'resume', 'chore')).stderr).toContain('Too many of its runs wait.');

  await project.cli('discard', '--force', ...threads.map(({ id }) => id));
  project.box.write(project.at('a.txt'), 'later\n');
  project.git('commit', '-qam', 'Later');
  project.git('switch', '-qc', 'aside', 'HEAD^');
  project.box.write(project.at('a.txt'), 'mine\n');
  await project.cli('automations', 'run', 'chore');
  const { threadId } = await until(async () => {
    const { lastRun } = await listed(project);
    return !lastRun.scheduledAt && lastRun.completedAt && lastRun;
  });
  expect((await project.cli('diff', threadId, '--all')).stdout).toContain('+later\n');
});

test('a run follows a renamed base, and at its time limit ends its set-up and fails in the inbox', async () => {
  const project = new ConfinedProject(sandbox());
  await project.cli('setup', 'sleep 100');
  await project.cli('automations', 'add', 'chore', 'say Hi', '--daily', '02:00', '--timeout', '8');
  project.git('branch', '-m', 'renamed');
  await project.cli('automations', 'run', 'chore');
  const { lastRun } = await until(async () => {
    const automation = await listed(project);
    return automation.lastRun.completedAt && automation;
  });
  expect(lastRun).toMatchObject({ status: 'failed', error: expect.stringContaining('time limit of 8 s') });
  expect((await project.cli('threads')).stdout).not.toContain('setting up');
  expect(await json(project, 'inbox', '--all')).toMatchObject([{ threadId: lastRun.threadId, attention: 'failed' }]);
});

async function runOnce(project, name, prompt) {
  if (prompt) await project.cli('automations', 'add', name, prompt, '--daily', '02:00');
  const { id } = await json(project, 'automations', 'run', name);
  return until(async () => {
    const { lastRun } = (await json(project, 'automations')).find(one => one.name === name);
    return lastRun.id === id && lastRun.completedAt && lastRun;
  });
}

test('a run keeps the results that git ignores, and one that only installs and builds leaves nothing', async () => {
  const ignored = { '.gitignore': 'reports/\n*.csv\ndist/\nnode_modules/\n', 'reports/old.md': 'Old' };
  const project = new ConfinedProject(sandbox(), ignored);
  const report = await runOnce(project, 'report', 'try mkdir reports; echo New >reports/new.md; echo 1 >data.csv');
  const { stderr } = await project.cli('attach', report.threadId);
  const [, place, names] = /It is kept in (.*): (.*)/.exec(stderr);
  expect([names, fs.readFileSync(`${place}/reports/new.md`, 'utf8')]).toEqual(['data.csv, reports/', 'New\n']);

  const build = await runOnce(project, 'build', 'try mkdir dist node_modules; touch dist/a.js node_modules/b.js');
  expect((await project.cli('attach', build.threadId)).stderr).toContain('installed or built: dist/, node_modules/');
  expect(await json(project, 'threads')).toMatchObject([
    { stage: 'discarded' },
    { id: report.threadId, stage: 'empty' },
  ]);

  const audit = await runOnce(project, 'audit', 'try mkdir dist ; propose dist/audit.md Clean');
  expect((await project.cli('attach', audit.threadId)).stderr).toMatch(/It is kept in .*: dist\/audit\.md\n/);
});

test('a run that cannot begin, or whose set-up fails, is in the inbox with the cause', async () => {
  const project = new ConfinedProject(sandbox());
  await project.cli('setup', 'echo No registry; exit 3');
  const unprepared = await runOnce(project, 'chore', 'say Hi');
  expect((await project.cli('attach', unprepared.threadId)).stderr).toContain('No registry');

  fs.renameSync(project.at('.git'), project.at('away'));
  const { threadId, error } = await runOnce(project, 'chore');
  expect(error).toMatch(/repository/);
  expect((await json(project, 'inbox', '--all'))[0]).toMatchObject({ threadId, attention: 'failed' });
  expect((await project.cli('attach', threadId)).stderr).toContain(error);
});

test('the Hub wakes a runtime that has ended for being idle', async () => {
  const box = sandbox();
  const project = new ConfinedProject(box);
  box.spawn(['hub', '--idle-seconds', '3']);
  await until(() => box.hubLock());
  await project.cli('automations', 'add', 'chore', 'say Nothing to do.', '--every', '12s');
  const { pid } = box.workspaceLock(project.root);
  await until(() => !box.appServers().includes(pid));
  await until(() => box.appServers().length > 0);
  await expect.poll(async () => (await listed(project)).lastRun?.summary).toBe('Nothing to do.');
});

test('it goes on when its Hub is killed, and a run that a crash cuts off is called that', async () => {
  const box = sandbox();
  const project = new ConfinedProject(box);
  await project.cli('automations', 'add', 'chore', 'wait', '--every', '5s');
  const { pid } = box.workspaceLock(project.root);
  signal(box.hubLock().pid, 'SIGKILL');
  await until(async () => (await listed(project)).lastRun?.status === 'running');
  await project.cli('automations', 'pause', 'chore');
  expect(box.workspaceLock(project.root).pid).toBe(pid);
  signal(pid, 'SIGKILL');
  await expect.poll(async () => (await listed(project)).lastRun.status).toBe('interrupted');
});

test('an agent cannot make one, and mistakes are named', async () => {
  const project = new ConfinedProject(sandbox());
  await project.cli('run', `sh ${process.execPath} ${serverPath} automations add mine Hello --every 1h 2>said || true`);
  expect(fs.readFileSync(project.at('said'), 'utf8')).toContain("does not run within an agent's processes");
  for (const [args, code, said] of [
    [['add', 'a', 'Hello'], 2, 'add takes one of --every'],
    [['add', 'a', 'Hello', '--daily', '25:00'], 2, '--daily takes a time from 00:00 to 23:59, not "25:00"'],
    [['add', 'a', 'Hello', '--weekly', 'moonday'], 2, '--weekly takes days and a time'],
    [['add', 'a', 'Hello', 'there', '--every', '2h'], 2, 'Put the whole prompt in quotes'],
    [['add', 'a', 'Hello', '--daily', '02:00', '--model', 'absent'], 1, 'There is no model "absent"'],
    [['add', 'a', 'Hello', '--daily', '02:00', '--agent', 'absent'], 1, 'There is no agent "absent"'],
    [['add', 'a', 'Hello', '--daily', '02:00', '--timeout', 'soon'], 1, 'time limit'],
    [['run', 'a'], 1, 'There is no automation "a"'],
  ])
    expect(await project.cli('automations', ...args)).toMatchObject({ code, stderr: expect.stringContaining(said) });
  expect(await json(project, 'automations', 'add', 'a', 'Hello', '--weekly', 'mon,thu', '09:00')).toMatchObject({
    schedule: { kind: 'weekly', days: [1, 4], hour: 9, minute: 0 },
  });
});
