// Random work on both sides, against git's own merge of the same two states. WORKTREE_RUNS sets the number of runs.
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { dial, identity } from '../../../../support/fixtures.mjs';
import { Sandbox, signal, until } from '../../../../support/sandbox.mjs';
import { numbered } from '../../../../support/trees.mjs';
import { makeRepository, startThread, workingTree } from '../../../../support/worktreeProject.mjs';

const NAMES = ['app/a', 'app/b', 'app/sub/c', 'app/new'];
const side = fc.constantFrom('folder', 'thread');
const file = fc.constantFrom(...NAMES);
const step = fc.oneof(
  { weight: 6, arbitrary: fc.record({ kind: fc.constant('edit'), side, file, line: fc.constantFrom(0, 1, 8, 16) }) },
  { weight: 4, arbitrary: fc.record({ kind: fc.constantFrom('commit', 'commit', 'revert'), side }) },
  { weight: 1, arbitrary: fc.record({ kind: fc.constantFrom('delete', 'rename'), side, file }) },
  { weight: 2, arbitrary: fc.record({ kind: fc.constantFrom('rebase', 'merge'), side: fc.constant('thread') }) },
);
const scenario = fc.record({
  steps: fc.array(step, { minLength: 5, maxLength: 12 }),
  autocrlf: fc.boolean(),
  subfolder: fc.boolean(),
  carries: fc.boolean(),
  way: fc.constantFrom('worktree/merge', 'worktree/land'),
  /** The AppServer is killed this long after it was asked to make the worktree, and then to bring the work. */
  killAfterMs: fc.option(fc.integer({ min: 0, max: 150 }), { freq: 2, nil: undefined }),
});

function succeeds(action) {
  try {
    action();
    return true;
  } catch {
    return false;
  }
}

function commitWork(tree) {
  tree.git('add', '-A', '--', ':!app/ideas');
  tree.git('commit', '-q', '--allow-empty', '-m', 'Step');
}

function take(tree, { kind, side, file, line }, index) {
  const exists = file && fs.existsSync(path.join(tree.root, file));
  if (kind === 'edit') {
    const lines = (exists ? tree.read(file) : numbered(20)).split('\n');
    tree.write({ [file]: lines.with(line, lines[line].replace(/[^\r]*/, `${side} ${index}`)).join('\n') });
  } else if (kind === 'delete' && exists) tree.remove(file);
  else if (kind === 'rename' && exists)
    fs.renameSync(path.join(tree.root, file), path.join(tree.root, `app/moved${index}`));
  else if (!file) commitWork(tree);
  const verb = {
    revert: ['revert', '--no-edit', 'HEAD'],
    rebase: ['rebase', 'main'],
    merge: ['merge', '--no-edit', 'main'],
  }[kind];
  if (verb && !succeeds(() => tree.git(...verb))) succeeds(() => tree.git(kind, '--abort'));
}

const textOf = tree =>
  Object.fromEntries(Object.entries(tree.files()).map(([name, text]) => [name, text.replaceAll('\r', '')]));

/** Both sides as commits in a clone, and git's merge of them. Undefined when they conflict. */
function gitsMerge(box, folder, thread) {
  folder.git('clone', '-q', '.', '../oracle');
  const oracle = workingTree(box, path.join(box.root, 'oracle'));
  for (const [name, tree] of Object.entries({ theirs: thread, ours: folder })) {
    oracle.git('switch', '-qc', name, tree.git('rev-parse', 'HEAD').trim());
    fs.rmSync(path.join(oracle.root, 'app'), { recursive: true, force: true });
    const files = Object.entries(textOf(tree)).filter(([file]) => tree === folder || file !== 'app/ideas');
    oracle.commit(Object.fromEntries(files.map(([file, text]) => [file, text.slice('file '.length)])));
  }
  return succeeds(() => oracle.git('merge', '--no-edit', 'theirs')) ? textOf(oracle) : undefined;
}

async function run(box, { steps, autocrlf, subfolder, carries, way, killAfterMs }, seen) {
  const start = Object.fromEntries(NAMES.slice(0, 3).map(name => [name, numbered(20).replace(/\d+/g, `${name} $&`)]));
  const folder = makeRepository(
    box,
    { ...start, 'app/kept': '', '.gitignore': '.craft\n' },
    { 'core.autocrlf': `${autocrlf}` },
  );
  const workspace = box.workspace(subfolder ? 'project/app' : 'project');
  let client;
  const connect = async () => {
    box.spawn(['app-server', '--listen', 'ws://127.0.0.1:0'], { cwd: workspace });
    client = await until(() => dial(box, box.workspaceLock(workspace).endpoints.appServerWebSocket));
  };
  const killDuring = async request => {
    request.catch(() => {});
    await sleep(killAfterMs);
    signal(box.workspaceLock(workspace).pid, 'SIGKILL');
    await until(() => box.pids().length === 0);
    await connect();
  };
  await connect();
  if (carries) folder.write({ 'app/ideas': 'mine\n' });
  if (killAfterMs !== undefined) await killDuring(client.request('worktree/createAndStart', { identity }));
  const thread = await startThread(box, () => client);
  steps.forEach((one, index) => take(one.side === 'folder' ? folder : thread, one, index));
  if (way === 'worktree/land') commitWork(folder);
  const [expected, before, work] = [gitsMerge(box, folder, thread), textOf(folder), textOf(thread)];

  const { unmergedFiles } = await thread.status();
  if (JSON.stringify(expected) !== JSON.stringify(before))
    expect(unmergedFiles, 'Discard would not ask').not.toEqual([]);
  if (killAfterMs !== undefined) await killDuring(thread.call(way));
  const { obstacles, conflicts = obstacles } = await thread.call(way);
  expect(conflicts.length > 0, 'a conflict').toBe(!expected);
  expect(textOf(folder)).toEqual(expected ?? before);
  expect(textOf(thread)).toEqual(work);
  expect((await thread.status()).unmergedFiles.length > 0, 'Discard asks').toBe(!expected);

  for (const { path } of (await client.request('worktree/list', {})).data)
    await client.request('worktree/discard', { path, discardChanges: true });
  expect(folder.git('branch')).toBe('* main\n');
  expect(fs.readdirSync(path.dirname(thread.root))).toEqual([]);
  for (const [name, holds] of Object.entries({
    conflict: !expected,
    clean: expected,
    autocrlf,
    subfolder,
    carries,
    killed: killAfterMs !== undefined,
    [way]: true,
  }))
    if (holds) seen.add(name);
}

test("what lands equals git's own merge, and nothing that is unmerged or uncommitted is lost", async () => {
  const seen = new Set();
  await fc.assert(
    fc.asyncProperty(scenario, async choices => {
      const box = new Sandbox();
      await run(box, choices, seen).finally(() => box.dispose());
    }),
    { seed: 21, numRuns: Number(process.env.WORKTREE_RUNS ?? 8), endOnFailure: true },
  );
  expect(seen.size, [...seen].join()).toBe(8);
}, 1_800_000);
