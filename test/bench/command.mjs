// From the command's start to its first byte of output, with the runtime and the agent up.
import { once } from 'node:events';
import { Project } from '../support/cliProject.mjs';
import { emptyNode, inSandbox, interleave, ratioRow, timed } from './measure.mjs';

const ROUNDS = 21;

async function measure(box) {
  box.useFakeAgent();
  const project = new Project(box, { 'a.txt': 'old\n' }).commitAll();
  const { threadId } = await project.json('run', 'fill a.txt 3');
  await project.json('run', 'run deploy', '--detach');
  await project.waiting();
  const firstOutput = args => async () => {
    let exited;
    const ms = await timed(() => {
      const child = box.spawn(args, { cwd: project.root, stdio: ['ignore', 'pipe', 'inherit'] });
      exited = once(child, 'exit');
      return once(child.stdout, 'data');
    });
    if ((await exited)[0] !== 0) throw new Error(`${args[0]} failed.`);
    return ms;
  };
  const commands = [['threads'], ['inbox'], ['diff', threadId], ['run', 'say hello', '--thread', threadId]];
  const [node, ...times] = await interleave(ROUNDS, emptyNode(box), ...commands.map(firstOutput));
  return commands.map(([name], index) =>
    ratioRow(`First output of \`${name}\``, [times[index], node], 'ms', '`node -e 0`', 3),
  );
}

export default () => inSandbox(measure);
