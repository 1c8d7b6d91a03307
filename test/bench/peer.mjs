// From `run` to the agent's first word, beside acpx with the same agent. acpx needs Node 22, so all of it runs on that.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { cached } from '../../scripts/cache.mjs';
import { run, serverPath } from '../../scripts/project.mjs';
import { Project } from '../support/cliProject.mjs';
import { fake, until } from '../support/sandbox.mjs';
import { codeServer } from '../tools/programs.mjs';
import { inSandbox, interleave, ratioRow } from './measure.mjs';

const ROUNDS = 15;
const WORD = 'Greetings';

const acpxCli = () =>
  cached('acpx-0.19.1', 'node_modules/acpx/dist/cli.js', folder =>
    run('npm', ['install', '--prefix', folder, '--ignore-scripts', '--no-audit', '--no-fund', 'acpx@0.19.1']),
  );

async function measure(box) {
  const [node] = codeServer();
  const agent = fake('agent.mjs');
  box.useAgents({ fake: { command: node, args: [agent] } });
  box.env.PATH += path.delimiter + path.dirname(node);
  const { root } = new Project(box, { 'a.txt': 'old\n' }).commitAll();

  /** Runs it to its end, and gives the time until it printed the word. */
  async function firstWord(args) {
    const start = performance.now();
    const child = spawn(node, args, { cwd: root, env: box.env, stdio: ['ignore', 'pipe', 'ignore'] });
    let ms;
    child.stdout.on('data', chunk => chunk.includes(WORD) && (ms ??= performance.now() - start));
    const [code] = await once(child, 'close');
    if (code !== 0 || (!ms && args.includes(prompt))) throw new Error(`${args.join(' ')} failed.`);
    return ms;
  }
  const prompt = `say ${WORD}`;
  const ours = (...args) => firstWord([serverPath, ...args]);
  const acpx = (...args) => firstWord([acpxCli(), '--agent', `${node} ${agent}`, ...args]);

  const fromNothing = start => async () => {
    const ms = await start();
    await ours('shutdown');
    await until(() => box.pids().length === 0);
    return ms;
  };
  const cold = await interleave(
    ROUNDS,
    fromNothing(() => ours('run', prompt)),
    fromNothing(() => acpx('exec', prompt)),
  );
  await ours('run', prompt);
  await acpx('sessions', 'new');
  const warm = await interleave(
    ROUNDS,
    () => ours('run', '--continue', prompt),
    () => acpx(prompt),
  );
  return [
    ratioRow('`run` to the first word, runtime up', warm, 'ms', '`acpx`', 0.5),
    ratioRow('The same from nothing running', cold, 'ms', '`acpx exec`', 0.7),
  ];
}

export default () => inSandbox(measure);
