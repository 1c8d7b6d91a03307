// Landing and updating through the command, against what a user would do with git alone.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { gitIn } from '../support/trees.mjs';
import { inSandbox, interleave, limitRow, ratioRow, timed } from './measure.mjs';
import { fileName, repositoryOf } from './repository.mjs';

const THREADS = 8;
const CHANGED_FILES = 10_000;

function projectOf(box, count) {
  box.useFakeAgent();
  box.write('home/.gitconfig', '[user]\nname = User\nemail = user@example.invalid\n');
  const project = repositoryOf(box, count);
  project.git('gc', '-q');
  project.succeed = async (...args) => {
    const { code, stdout, stderr } = await box.cli(args, { cwd: project.root, timeout: 300_000, maxBuffer: 2 ** 30 });
    assert.equal(code, 0, stderr);
    return stdout;
  };
  return project;
}

/** A worktree that git alone has made. */
function plainWorktree({ box, git }, name) {
  const root = path.join(box.root, name);
  git('worktree', 'add', '-q', '-b', name, root);
  box.write(path.join(root, `${name}.txt`), '');
  const own = gitIn(box, root);
  return { root, git: own, commit: () => [own('add', '-A'), own('commit', '-qm', 'Work')] };
}

async function landing(box) {
  const project = projectOf(box, 1000);
  const log = box.write('runs', '');
  const check = `echo >> '${log}'; sleep 10`;
  const runs = () => fs.readFileSync(log, 'utf8').length;
  const start = async name => (await project.json('run', '--worktree', `sh touch ${name}`)).threadId;
  const names = Array.from({ length: THREADS }, (_, index) => `work${index}`);
  const threadIds = [];
  for (const name of names) threadIds.push(await start(name));
  const plain = names.map(name => plainWorktree(project, name));
  await project.succeed('check', check);
  const ours = await timed(() => project.succeed('merge', ...threadIds, '--commit'));
  const withGit = await timed(() => {
    for (const [index, tree] of plain.entries()) {
      tree.commit();
      project.git('merge', '-q', '--no-edit', names[index]);
      execFileSync('sh', ['-c', check], { cwd: project.root });
    }
  });
  const checked = await start('last');
  const before = runs();
  await project.succeed('merge', checked, '--commit');
  return [
    ratioRow(`Landing ${THREADS} threads with a 10 s check`, [ours, withGit], 'ms', 'git, checking each', 0.25),
    limitRow('Runs of the check to land a checked thread on a base that has not moved', runs() - before, '', 0),
  ];
}

async function manyChanges(box) {
  const project = projectOf(box, 2 * CHANGED_FILES);
  const { threadId, worktree } = await project.json('run', '--worktree', 'sh touch own');
  const [own, plain] = [{ root: worktree }, plainWorktree(project, 'plain')];
  plain.commit();
  let round = 0;
  const change = (tree, first) => {
    for (let index = first; index < first + CHANGED_FILES; index++)
      fs.appendFileSync(path.join(tree.root, fileName(index)), `round ${round}\n`);
  };
  const update = () => {
    round++;
    change(project, 0);
    project.git('commit', '-qam', 'Many');
    execFileSync('sync');
    return timed(() => project.succeed('update', threadId));
  };
  const updating = await interleave(3, update, () => timed(() => plain.git('merge', '-q', '--no-edit', 'main')));
  for (const tree of [own, plain]) change(tree, CHANGED_FILES);
  const patchOf = work => timed(async () => assert.equal((await work()).match(/^diff /gm).length, CHANGED_FILES + 1));
  const gitDiff = () =>
    execFileSync('git', ['diff', 'main'], { cwd: plain.root, encoding: 'utf8', maxBuffer: 2 ** 30 });
  const diffing = await interleave(
    3,
    () => patchOf(() => project.succeed('diff', threadId, '--all')),
    () => patchOf(gitDiff),
  );
  return [
    ratioRow('`update`, 10,000 changed files', updating, 'ms', '`git merge`', 4),
    ratioRow('`diff --all`, 10,000 changed files', diffing, 'ms', '`git diff`', 4),
  ];
}

export default async () => [...(await inSandbox(landing)), ...(await inSandbox(manyChanges))];
