// The sandbox proves itself before anything relies on it: a write, a read and a connection must each fail.
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { listen, LOOPBACK } from '../loopback';
import { ProcessTree } from '../process/processTree';
import { nodeProgram, type Environment } from '../process/programs';
import { settlesWithin } from '../async';
import { refusedBubblewrap } from './bubblewrap';
import { Enclosure, findConfiner, hasPrivateNetwork } from './enclosure';

const DEADLINE_MS = 20_000;
/** It prints what has succeeded. Its own folder shows that it has run at all. */
const ATTEMPTS = `
  const [outside, port] = process.argv.slice(1);
  const attempt = (name, work) => { try { work(); console.log(name); } catch {} };
  attempt('work', () => fs.writeFileSync('own', ''));
  attempt('write', () => fs.writeFileSync(outside + '.new', ''));
  attempt('read', () => fs.readFileSync(outside));
  const socket = net.connect(port, '${LOOPBACK}', () => (console.log('connection'), socket.destroy()));
  socket.on('error', () => {});`;

/** Gives the cause and the cure if it fails. It works in a new folder within `parent`. */
async function prove(confiner: string, parent: string): Promise<string | undefined> {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(parent, 'proof-')));
  const [cwd, outside] = [path.join(folder, 'inside'), path.join(folder, 'outside')];
  fs.mkdirSync(cwd);
  fs.writeFileSync(outside, '');
  const listener = net.createServer(socket => socket.destroy());
  const confinement = await Enclosure.open(
    confiner,
    { writable: [cwd], readable: [], guarded: [], hidden: [folder], standIns: [] },
    { admit: () => Promise.resolve({ refusal: '' }), ports: () => [], env: {} },
  );
  try {
    const program = nodeProgram('-e', ATTEMPTS, outside, String(await listen(listener)));
    const tree = new ProcessTree(program, { cwd, env: {}, confinement });
    let output = '';
    tree.child.stdout.setEncoding('utf8').on('data', (text: string) => (output += text));
    await settlesWithin(tree.exited, DEADLINE_MS);
    const { exitCode, error } = await tree.end(0);
    const [first, ...leaks] = output.trim().split('\n');
    if (leaks.length > 0)
      return `The sandbox failed its proof: ${confiner} allowed a ${leaks.join(' and a ')} outside.`;
    if (first === 'work' && exitCode === 0) return undefined;
    const said = error?.message ?? (tree.stderr.text || `exit code ${exitCode}`);
    return hasPrivateNetwork ? refusedBubblewrap(confiner, said) : `The sandbox could not start: ${said}`;
  } finally {
    confinement.close();
    listener.close();
    fs.rmSync(folder, { recursive: true, force: true });
  }
}

export async function provenConfiner(env: Environment, folder: string): Promise<ReturnType<typeof findConfiner>> {
  const found = findConfiner(env);
  const problem = 'program' in found && (await prove(found.program, folder));
  return problem ? { problem } : found;
}
