// Runs one command while others interfere, and holds it to the promises that no command may break.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { isRunning, signal, until } from '../support/sandbox.mjs';
import { somebodyActs } from './people.mjs';
import { marksIn, minus } from './world.mjs';

const REFS = "for-each-ref --format='%(refname:short) %(objectname)' refs/heads";
const MARKED = ['HEAD', '--cached', '--untracked'].map(where => `grep -h -E -e '[TUC][0-9]' ${where} -- || [ $? = 1 ]`);
/** One script, because starting a process from the test's own costs more than git does. */
const LOOK = [REFS, `-C ../remote.git ${REFS}`, 'branch --show-current', ...MARKED]
  .map(args => `git ${args}`)
  .join('; echo =; ');

function look({ box, folder }) {
  const parts = execFileSync('sh', ['-ec', LOOK], { cwd: folder.root, env: box.env, encoding: 'utf8' }).split(/^=$/m);
  const [refs, remote] = parts.slice(0, 2).map(text =>
    Object.fromEntries(
      text
        .trim()
        .split('\n')
        .map(line => line.split(' ')),
    ),
  );
  const [head, index, disk] = parts.slice(3).map(marksIn);
  return { refs, remote, branch: parts[2].trim(), head, index, disk };
}

/**
 * `moves` names the branch that the command may move, `writes` has the marks that it may put into the folder's files, and
 * `removes` those that it may take out. Gives the marks that the branch has gained.
 */
function compare(world, before, after, { moves, writes = [], removes = [], checked }) {
  const { folder } = world;
  let gained = [];
  expect(after.branch, "the folder's branch").toBe(before.branch);
  for (const name of ['main', 'side']) {
    expect(after.remote[name], `the remote's ${name}`).toBe(before.remote[name]);
    if (before.refs[name] === after.refs[name]) continue;
    expect(name, 'a branch that moved').toBe(moves === 'HEAD' ? before.branch : moves);
    folder.git('merge-base', '--is-ancestor', before.refs[name], after.refs[name]);
    const [had, has] = [before, after].map(({ refs }) => world.marks(folder, refs[name]));
    expect(minus(had, has), `content that left ${name}`).toEqual([]);
    expect(folder.git('log', '--format=%h', '-S', 'SECRET', name), 'commits with the secret').toBe('');
    if (checked) expect(world.passes(name), `${name} passes the check`).toBe(true);
    gained = minus(has, had);
  }
  expect(minus(before.disk, after.disk, removes), "lost from the folder's files").toEqual([]);
  expect(minus(after.disk, before.disk, writes, after.head), "new in the folder's files").toEqual([]);
  expect(minus(after.index, after.head), 'what is staged').toEqual(minus(before.index, before.head, after.head));
  expect(minus(after.head, after.index), 'a reversal that is staged').toEqual(minus(before.head, before.index));
  // The user may have stashed a thread's lines while they were being committed.
  const stashed = moves === 'HEAD' ? minus(writes, before.disk) : [];
  expect(
    minus(after.index, after.disk, minus(before.index, before.disk), removes, stashed),
    'files behind the index',
  ).toEqual([]);
  return gained;
}

async function kill(world) {
  const { pid } = world.box.workspaceLock(world.folder.root);
  signal(pid, 'SIGKILL');
  await until(() => !isRunning(pid));
  world.note('the runtime is killed');
}

/** Resolves with false if the command ends without coming to the gate. */
async function reaches(file, running) {
  let hasEnded = false;
  void running.then(() => (hasEnded = true));
  await until(() => hasEnded || fs.existsSync(file), 60_000, 5);
  return !hasEnded;
}

/** `gates` are the slow places at which somebody may interfere. */
export async function watched(world, args, allowed = {}, gates = []) {
  const { box, folder, random } = world;
  const gate = random.chance(0.45) ? random.pick(gates) : undefined;
  const [armed, reached] = [`armed-${gate}`, 'reached'].map(name => path.join(box.root, name));
  const kills = gate === 'anyTime' || random.chance(0.3);
  const delayMs = 150 + random.below(500);
  let before = look(world);
  let [gained, isDisturbed] = [[], false];
  if (gate) fs.writeFileSync(armed, '');
  const running = world.cli(...args);
  if (gate === 'anyTime') isDisturbed = await Promise.race([sleep(delayMs, true), running.then(() => false)]);
  else if (gate) isDisturbed = await reaches(reached, running);
  if (isDisturbed && kills) await kill(world);
  else if (isDisturbed) {
    gained = compare(world, before, look(world), allowed);
    world.note(`somebody acts during a slow ${gate}`);
    somebodyActs(world);
    before = look(world);
  }
  for (const file of [armed, reached]) fs.rmSync(file, { force: true });
  const result = await running;
  // The next runtime finishes what was cut off, and is busy until it has.
  if (isDisturbed && kills) await until(async () => (await world.cli('threads')).code === 0 && !hasUnfinishedWork(box));
  gained = [...gained, ...compare(world, before, look(world), allowed)];
  const litter = folder.git('status', '--short', '--untracked-files=all').match(/.*\.dotcraft-hub.*/g);
  expect([litter, fs.existsSync(path.join(folder.root, '.git/index.lock'))], 'litter').toEqual([null, false]);
  return { ...result, gained: gained.sort(), isDisturbed };
}

function hasUnfinishedWork(box) {
  const stores = path.join(box.home, '.craft/dotcraft-hub/changes');
  const folders = fs
    .readdirSync(stores)
    .flatMap(key => ['unfinished', 'journals'].map(name => path.join(stores, key, name)));
  return folders.some(folder => fs.existsSync(folder) && fs.readdirSync(folder).some(name => name.endsWith('.json')));
}
