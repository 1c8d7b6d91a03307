// A turn in the folder, beside the runtime's heavy work elsewhere. Both share the cores, so the limit is not 1.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import path from 'node:path';
import { readProc, until } from '../support/sandbox.mjs';
import { dialFolder, inSandbox, interleave, ratioRow, runTurn, timed } from './measure.mjs';
import { repositoryOf, threadIn } from './repository.mjs';

/** The store's git has an environment of its own, so `box.pids` does not find it. */
function runsGit(box, command) {
  const pids = spawnSync('pgrep', ['-f', `git.* ${command}`], { encoding: 'utf8' }).stdout.match(/\d+/g) ?? [];
  return pids.some(pid => readProc(pid, 'environ').includes(box.home));
}

const besideWorktree = async box => {
  const project = repositoryOf(box, 1000);
  const { client, threadId } = await threadIn(project);
  const turn = () => timed(() => runTurn(client, threadId, 'say a'));
  const [alone] = await interleave(9, turn);
  const other = await dialFolder(box, project.root);
  box.defer(() => other.close());
  const identity = { channelName: 'bench', userId: 'local' };
  const { thread, worktree } = await other.request('worktree/createAndStart', { identity });
  await runTurn(other, thread.id, 'say ready');
  for (let index = 0; index < 30; index++) box.write(path.join(worktree.path, `large${index}`), randomBytes(10e6));
  let isRecorded = false;
  const recording = runTurn(other, thread.id, 'say a').then(() => (isRecorded = true));
  await until(() => runsGit(box, 'update-index'));
  const [beside] = await interleave(9, turn);
  assert(!isRecorded, 'The worktree was recorded before the turns had ended.');
  await recording;
  return ratioRow('A turn while a worktree records 300 MB', [beside, alone], 'ms', 'The same turn alone', 3);
};

const besidePacking = async box => {
  const { client, threadId } = await threadIn(repositoryOf(box, 50_000));
  let bytes = 0;
  const turn = () => timed(() => runTurn(client, threadId, `fill changed.txt ${++bytes}`));
  const [alone] = await interleave(5, turn);
  await until(() => runsGit(box, 'pack-objects'), 60_000);
  return ratioRow(
    'A turn while the store is packed, 50,000 files',
    [await turn(), alone],
    'ms',
    'The same turn alone',
    3,
  );
};

export default async () => [await inSandbox(besideWorktree), await inSandbox(besidePacking)];
