// Automations and sub-agents, each at a usual size and at ten times that.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { automationsFile, changesFolder } from '../../src/runtime/changes/store/layout';
import { Project } from '../support/cliProject.mjs';
import { firstOutput, inSandbox, interleave, ratioRow, timed } from './measure.mjs';
import { repositoryOf, threadIn } from './repository.mjs';

const KEPT_RUNS = 50;
const schedule = { kind: 'daily', hour: 2, minute: 0, timeZone: 'UTC' };

const create = async (client, name, prompt) =>
  (await client.request('automation/create', { automation: { name, prompt, schedule } })).automation.id;

function runOnce(client, automationId) {
  const ended = new Promise(resolve => {
    const listen = ({ method, params }) => {
      if (method !== 'automation/run/updated' || !params.run.completedAt) return;
      client.off('notification', listen);
      resolve(params.run);
    };
    client.on('notification', listen);
  });
  return client.request('automation/run', { automationId }).then(() => ended);
}

async function emptyRun(box) {
  const project = repositoryOf(box, 10_000);
  const { client } = await threadIn(project);
  const id = await create(client, 'chore', 'say Nothing to do.');
  const place = path.join(box.root, 'by-hand');
  const ours = () => timed(async () => assert.equal((await runOnce(client, id)).status, 'succeeded'));
  const git = () =>
    timed(() => {
      project.git('worktree', 'add', '-q', '--detach', place);
      project.git('worktree', 'remove', place);
    });
  const times = await interleave(3, ours, git);
  return ratioRow(
    "An automation's run that changes nothing, 10,000 files",
    times,
    'ms',
    'git, making and removing a worktree',
    3,
  );
}

/** Copies of one run stand for the others, because so many would take minutes. */
async function withAutomations(box, count) {
  const project = new Project(box, { 'a.txt': 'a\n' }, `with-${count}`).commitAll();
  const { client } = await threadIn(project);
  for (let index = 0; index < count; index++) await create(client, `chore ${index}`, `say ${'word '.repeat(300)}`);
  const { automations } = await client.request('automation/list', {});
  await runOnce(client, automations[0].id);
  await project.cli('stop');
  const file = automationsFile(changesFolder(box.home, project.root));
  const stored = JSON.parse(fs.readFileSync(file, 'utf8'));
  const runs = automations.flatMap(({ id }) =>
    Array.from({ length: KEPT_RUNS }, (_, index) => ({ ...stored.runs[0], id: `${id}-${index}`, automationId: id })),
  );
  fs.writeFileSync(file, JSON.stringify({ ...stored, runs }));
  return project;
}

async function listing(box) {
  const projects = [await withAutomations(box, 50), await withAutomations(box, 5)];
  const times = await interleave(7, ...projects.map(project => firstOutput(project, ['automations'])));
  return ratioRow('First output of `automations`, 50 with 50 runs each', times, 'ms', '5 of them', 2);
}

async function subAgents(box) {
  const project = new Project(box, { 'a.txt': 'a\n' }).commitAll();
  await threadIn(project);
  const child = index => `delegate Helper${index} ${Array(10).fill('say Looking. , output 100').join(' , ')}`;
  const turn = count => () => {
    const prompt = Array.from({ length: count }, (_, index) => child(index)).join(' ; ');
    return timed(async () => assert.equal((await project.cli('run', prompt, '--stream-json')).code, 0));
  };
  const times = await interleave(5, turn(100), turn(10));
  return ratioRow('`run` with 100 sub-agents of 20 steps', times, 'ms', '10 of them', 12);
}

export default async () => [await inSandbox(emptyRun), await inSandbox(listing), await inSandbox(subAgents)];
