// From the command's start to its first byte of output, with the runtime and the agent up.
import { Project } from '../support/cliProject.mjs';
import { firstOutput, interleave } from './measure.mjs';
import { besideRelease, guardRow } from './release.mjs';

const ROUNDS = 21;

/** Gives a contender for each command, by its name. */
async function prepare({ box, server }) {
  box.useFakeAgent();
  const project = new Project(box, { 'a.txt': 'old\n' }).commitAll();
  project.cli = (...args) => box.cli(args, { cwd: project.root, server });
  const { threadId } = await project.json('run', 'fill a.txt 3');
  await project.json('run', 'run deploy', '--detach');
  await project.waiting();
  const other = await project.json('run', 'say hello');
  const commands = [['threads'], ['inbox'], ['diff', threadId], ['run', 'say hello', '--thread', other.threadId]];
  return new Map(commands.map(args => [args[0], firstOutput(project, args, server)]));
}

async function measure(builds) {
  const [ours, released] = await Promise.all(builds.map(prepare));
  const rows = [];
  for (const [name, command] of ours)
    rows.push(guardRow(`First output of \`${name}\``, await interleave(ROUNDS, command, released.get(name)), 'ms'));
  return rows;
}

export default () => besideRelease(measure);
