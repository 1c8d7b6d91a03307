// What the user asks of the command, and what must then be true.
import { expect } from 'vitest';
import { workingTree } from '../support/worktreeProject.mjs';
import { commitAll, goToMain, mendMain, pull, somebodyActs } from './people.mjs';
import { watched } from './watch.mjs';
import { attempt, marksIn, MEND, minus } from './world.mjs';

const MAX_WAYS_ON = 9;

const inWorktrees = world => world.threads.filter(thread => thread.tree);
const inFolder = world => world.threads.filter(thread => !thread.tree);

async function turn(world, where, script, writes = []) {
  const file = world.box.write(`turn-${world.story.length}.sh`, script);
  world.story.push(`# the agent runs: ${script}`);
  const { stdout } = await watched(world, ['run', ...where, '--json', `sh sh ${file}`], { writes });
  return JSON.parse(stdout);
}

async function work(world, thread, where = ['--thread', thread.id]) {
  const mark = world.mark('T');
  const special = {
    edit: '',
    call: `echo "$(cat api) ${mark}" > calls/${mark.toLowerCase()}`,
    rename: `echo name${mark.slice(1)} > api; ${MEND}`,
    fail: 'touch broken',
  }[thread.isInFolder ? 'edit' : world.random.weighted({ edit: 8, call: 4, rename: 3, fail: 1 })];
  const script = special.includes(mark) ? special : `${world.editScript(mark)}; ${special}`;
  const result = await turn(world, where, script, thread.isInFolder ? [mark] : []);
  thread.own.add(mark);
  thread.last = mark;
  return result;
}

/** A thread's `others` are the marks that it may hold beside its own: a reviewer's, and the user's once included. */
async function start(world, flags) {
  const thread = { own: new Set(), others: new Set(), isInFolder: flags.length === 0 };
  const { threadId, worktree } = await work(world, thread, flags);
  world.threads.push(Object.assign(thread, { id: threadId, tree: worktree && workingTree(world.box, worktree) }));
}

/** The marks that Review shows as added. It must have all of the thread's that are on no base yet, and nobody else's. */
async function review(world, thread) {
  const { stdout: patch, code } = await world.cli('diff', thread.id, '--all');
  const [added, removed] = [/^\+(?!\+\+).*/gm, /^-(?!--).*/gm].map(lines => marksIn(patch.match(lines)?.join() ?? ''));
  const onBase = ['main', 'origin/main'].map(base => world.marks(world.folder, base));
  const shown = minus(added, removed);
  expect([code, patch]).toEqual([0, expect.not.stringContaining('SECRET')]);
  expect(minus(thread.own, shown, ...onBase), 'work that Review does not show').toEqual([]);
  expect(minus(shown, thread.own, thread.others, ...onBase), "others' lines in Review").toEqual([]);
  // Lines of the user's that the work stands on are on both sides.
  return { shown, context: [...removed] };
}

/** After an update, a publish or a rebase has stopped. */
function resolveConflicts(world, { tree }) {
  world.resolve(tree);
  for (let count = 0; world.isRebasing(tree) && count < 20; count++) {
    attempt(() => tree.git('-c', 'core.editor=true', 'rebase', '--continue'));
    world.resolve(tree);
  }
  world.note('a conflict is resolved');
}

/** The user follows what a refusal says. `tried` has the ways that were taken for this thread before. */
async function followAdvice(world, thread, said, tried) {
  const [, file] = /--include ([\w/]+)/.exec(said) ?? [];
  if (/build on uncommitted/.test(said) && tried.has('commit')) {
    world.note("the user's lines are included");
    for (const mark of marksIn(thread.tree.read(file))) thread.others.add(mark);
    return ['--include', file];
  }
  if (/uncommitted (ones|or)/.test(said)) {
    world.note('the user commits first');
    tried.add('commit');
    commitAll(world);
  } else if (/fails the check by itself/.test(said)) {
    world.note('the base fails by itself');
    mendMain(world);
  } else if (/fails the check/.test(said)) {
    world.note('work is kept out by the check');
    const { attention } = JSON.parse((await world.cli('threads', '--json')).stdout).find(({ id }) => id === thread.id);
    expect(attention).toBe('failed');
    await update(world, thread, []);
    await turn(world, ['--thread', thread.id], MEND);
  } else if (/git pull/.test(said)) pull(world);
  else if (/--with-base/.test(said)) {
    pull(world);
    world.folder.git('push', '-q', 'origin', 'main');
  } else if (/git add/.test(said)) resolveConflicts(world, thread);
  else if (/dotcraft-hub update/.test(said)) await update(world, thread, []);
  else throw new Error(`A refusal has no way on: ${said}`);
  return [];
}

/** Runs `step` until it succeeds. */
async function insist(world, thread, step) {
  const tried = new Set();
  let flags = [];
  for (let count = 0; count < MAX_WAYS_ON; count++) {
    const { code, stderr, isDisturbed } = await step(flags, count === 0);
    if (code === 0) return;
    flags = isDisturbed ? [] : await followAdvice(world, thread, stderr, tried);
  }
  throw new Error('The ways on lead nowhere.');
}

async function update(world, thread, gates = ['hook', 'filter', 'anyTime']) {
  await insist(world, thread, (flags, isFirst) =>
    watched(world, ['update', thread.id, ...flags], {}, isFirst ? gates : []),
  );
  const has = world.marks(thread.tree);
  expect(minus(thread.own, has), 'work that an update has lost').toEqual([]);
  expect(thread.tree.git('status', '--short', 'src')).not.toMatch(/^.D|^D/m);
}

async function merge(world, threads, flags, gates) {
  const reviews = [];
  for (const thread of threads) reviews.push(await review(world, thread));
  const args = ['merge', ...threads.map(({ id }) => id), '--commit', ...flags];
  const result = await watched(world, args, { moves: 'main', checked: true }, gates);
  const onMain = world.marks(world.folder, 'main');
  const isWhole = threads.map((_, index) => minus(reviews[index].shown, onMain).length === 0);
  const landed = threads.flatMap((thread, index) => (isWhole[index] ? [...reviews[index].shown] : []));
  const included = flags.includes('--include') ? threads[0].others : [];
  expect(minus(result.gained, landed, included), 'landed, and not reviewed or not whole').toEqual([]);
  if (result.code === 0) expect(isWhole, 'said to be merged').not.toContain(false);
  if (result.code === 0 && threads.length > 1) world.note('several threads land');
  return result;
}

const land = (world, thread, gates = []) =>
  insist(world, thread, (flags, isFirst) => merge(world, [thread], flags, isFirst ? gates : []));

async function publish(world, thread) {
  await insist(world, thread, async (flags, isFirst) => {
    const { shown } = await review(world, thread);
    const result = await watched(world, ['publish', thread.id, ...flags], {}, isFirst ? ['hook', 'anyTime'] : []);
    if (/no work to publish/.test(result.stderr)) return { code: 0 };
    if (result.code !== 0) return result;
    thread.pullRequest = /Pushed (\S+)/.exec(result.stdout)[1];
    const [pushed, onRemote] = [thread.pullRequest, 'main'].map(name => world.marks(world.remote, name));
    expect(minus(shown, pushed), 'reviewed, and not pushed').toEqual([]);
    expect(minus(pushed, onRemote, thread.own, thread.others), 'pushed, and not reviewed').toEqual([]);
    expect(world.remote.git('log', '--all', '--format=%h', '-S', 'SECRET')).toBe('');
    world.note('work is published');
    return result;
  });
}

/** Whatever Discard removes without a question must be somewhere else. */
async function discard(world, thread) {
  const { folder } = world;
  const { code, stderr } = await watched(world, ['discard', thread.id]);
  if (code !== 0) return stderr;
  const refs = folder.git('for-each-ref', '--format=%(refname)', 'refs/heads', 'refs/remotes').trim().split('\n');
  expect(minus(thread.own, world.marks(folder, ...refs), world.marks(folder)), 'work that Discard has lost').toEqual(
    [],
  );
  world.threads.splice(world.threads.indexOf(thread), 1);
  return undefined;
}

const squashFlag = ({ random }) => random.pick([[], [], ['--squash'], ['--no-squash']]);
const LANDING_GATES = ['hook', 'check', 'check', 'filter', 'anyTime'];

const onWorktree = {
  work,
  update,
  publish,
  discard,
  land: (world, thread) => land(world, thread, LANDING_GATES),
  mergeSeveral: world => merge(world, inWorktrees(world), squashFlag(world), LANDING_GATES),
  commitThere: (world, thread) => watched(world, ['commit', thread.id], {}, ['hook', 'anyTime']),
  apply: (world, thread) => watched(world, ['merge', thread.id], { writes: [...thread.own, ...thread.others] }),
  async roundTrip(world, thread) {
    await publish(world, thread);
    if (world.random.chance(0.6)) somebodyActs(world, 'reviewerPushes');
    if (world.random.chance(0.5)) await update(world, thread);
    if (world.random.chance(0.7)) somebodyActs(world, 'colleagueSquashes');
    await work(world, thread);
    await publish(world, thread);
  },
};

const onFolderThread = {
  async commitHere(world, thread) {
    const { gained } = await watched(world, ['commit', thread.id], { moves: 'HEAD', writes: thread.own }, [
      'hook',
      'anyTime',
    ]);
    expect(minus(gained, thread.own), "others' lines in a thread's commit").toEqual([]);
    if (gained.length > 0) world.note('a thread of the folder is committed');
  },
  undo: (world, thread) => watched(world, ['undo', thread.id], { removes: thread.own }),
};

export async function takeStep(world) {
  const { random } = world;
  const [worktree, folderThread] = [inWorktrees(world), inFolder(world)].map(random.pick);
  const name = random.weighted({
    somebody: 10,
    startHere: 2,
    start: inWorktrees(world).length < 3 ? 12 : 0,
    ...(worktree && { work: 3, update: 2, publish: 1, roundTrip: 2, discard: 1, land: 3, commitThere: 1, apply: 1 }),
    ...(inWorktrees(world).length > 1 && { mergeSeveral: 4 }),
    ...(folderThread && { commitHere: 4, undo: 1 }),
  });
  if (name === 'somebody') somebodyActs(world);
  else if (name === 'startHere') await start(world, []);
  else if (name === 'start')
    await start(world, ['--worktree', '--base', 'main', ...(random.chance(0.4) ? ['--clean'] : [])]);
  else await (onWorktree[name] ?? onFolderThread[name])(world, name in onWorktree ? worktree : folderThread);
}

/** Its marked lines that the folder neither has nor has committed. One that the user has since extended counts too. */
function onlyInWorktree({ folder }, { tree }) {
  const linesOn = ({ git }) => attempt(() => git('grep', '-h', '--untracked', '-E', '[TUC][0-9]'))?.split('\n') ?? [];
  const committed = folder
    .git('log', '-p', '-m', '--format=', 'main')
    .split('\n')
    .map(line => line.slice(1));
  return minus(linesOn(tree), linesOn(folder), committed);
}

/** All that is left lands, and can then be discarded. Only the user's own carried lines may stand in the way of that. */
export async function endDay(world) {
  goToMain(world);
  for (const thread of inWorktrees(world)) {
    await land(world, thread);
    const { stage } = JSON.parse((await world.cli('threads', '--json')).stdout).find(({ id }) => id === thread.id);
    expect(stage, 'the stage of work that has landed').toMatch(/^(merged|empty)$/);
    const carried = onlyInWorktree(world, thread);
    const refusal = await discard(world, thread);
    if (carried.length === 0) expect(refusal, 'a question about work that has landed').toBeUndefined();
  }
  const listed = JSON.parse((await world.cli('threads', '--json')).stdout);
  expect(listed.filter(({ attention }) => attention === 'working')).toEqual([]);
  world.folder.git('fsck', '--connectivity-only');
}
