// What a year's threads cost the commands that are about only a few of them.
import { setTimeout as sleep } from 'node:timers/promises';
import { Project } from '../support/cliProject.mjs';
import { firstOutput, inSandbox, interleave, ratioRow, rssMb } from './measure.mjs';
import { fillWithThreads } from './repository.mjs';

const ROUNDS = 21;
const UNSEEN = 5;
const SETTLE_MS = 2000;

async function prepare(box, count) {
  box.useFakeAgent();
  const project = new Project(box, { 'a.txt': 'old\n' }).commitAll();
  await box.connect(project.root);
  await fillWithThreads(box, project.root, count);
  await box.hubCall('appservers/restart', { workspacePath: project.root });
  // As a window does when it opens.
  if ((await project.json('threads')).length !== count) throw new Error('Threads are missing.');
  let last;
  for (let index = 0; index < UNSEEN; index++) last = await project.json('run', 'say hello');
  return Object.assign(project, { threadId: last.threadId });
}

const commands = {
  '`run --continue`': () => ['run', '--continue', 'say hello'],
  '`run --thread`': ({ threadId }) => ['run', '--thread', threadId, 'say hello'],
  '`inbox --all`': () => ['inbox', '--all'],
};

async function measure(many, few) {
  const projects = [await prepare(many, 2000), await prepare(few, 200)];
  const rows = [];
  for (const [name, argsFor] of Object.entries(commands)) {
    const times = await interleave(ROUNDS, ...projects.map(project => firstOutput(project, argsFor(project))));
    rows.push(ratioRow(`First output of ${name}, 2,000 threads`, times, 'ms', '200 threads', 1.2));
  }
  await sleep(SETTLE_MS);
  const memory = projects.map(({ box, root }) => rssMb(box.workspaceLock(root).pid));
  return [...rows, ratioRow("The AppServer's memory after those, 2,000 threads", memory, 'MiB', '200 threads', 1.2)];
}

export default () => inSandbox(many => inSandbox(few => measure(many, few)));
