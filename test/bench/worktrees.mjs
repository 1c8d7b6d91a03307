// From the request until the worktree is ready for its first message. That message's snapshot is the turn's own cost.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { dialFolder, inSandbox, interleave, ratioRow, timed } from './measure.mjs';
import { repositoryOf } from './repository.mjs';

const ROUNDS = 5;
const identity = { channelName: 'bench', userId: 'local' };

/** Each contender starts with nothing left to write. */
async function settled(work) {
  execFileSync('sync');
  return timed(work);
}

async function maker({ box, root }, probe) {
  await box.connect(root);
  const client = await dialFolder(box, root);
  box.defer(() => client.close());
  // A set-up that fails keeps the agent and the first snapshot from starting behind the measurement.
  await client.request('worktree/setup/update', { command: 'false' });
  return async () => {
    let worktree;
    const ms = await settled(
      async () => ({ worktree } = await client.request('worktree/createAndStart', { identity })),
    );
    assert(fs.existsSync(path.join(worktree.path, probe)));
    return ms;
  };
}

async function making(box) {
  const project = repositoryOf(box, 50_000);
  let count = 0;
  const git = () =>
    settled(() => project.git('worktree', 'add', '-q', '-b', `b${++count}`, path.join(box.root, `w${count}`)));
  const times = await interleave(ROUNDS, await maker(project, 'p49/d2499/f49999.txt'), git);
  return ratioRow('Making a worktree, 50,000 files', times, 'ms', '`git worktree add`', 1.3);
}

async function carrying(box) {
  const project = repositoryOf(box, 100);
  for (let index = 0; index < 20_000; index++)
    project.write(`new/d${Math.floor(index / 20)}/f${index}.txt`, `new ${index}\n`.repeat(100));
  // Files that were saved a moment ago are read twice.
  await sleep(2000);
  let count = 0;
  const copy = () =>
    settled(() => execFileSync('cp', ['-a', path.join(project.root, 'new'), path.join(box.root, `c${++count}`)]));
  const times = await interleave(ROUNDS, await maker(project, 'new/d999/f19999.txt'), copy);
  return ratioRow('Making one that carries 20,000 untracked files', times, 'ms', '`cp -a`', 3);
}

export default async () => [await inSandbox(making), await inSandbox(carrying)];
