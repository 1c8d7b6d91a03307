// The first turn in a packed repository, with our store deleted before it, less what its last snapshot takes.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { inSandbox, interleave, ratioRow, runTurn, timed } from './measure.mjs';
import { repositoryOf, threadIn } from './repository.mjs';

/** `du` counts a file with two names under the first folder only. */
const megabytesOf = (...folders) =>
  execFileSync('du', ['-sk', ...folders], { encoding: 'utf8' })
    .match(/^\d+/gm)
    .map(size => size / 1024);

export default () =>
  inSandbox(async box => {
    const project = repositoryOf(box, 50_000);
    // Git reads again whatever was written in its index's own second.
    await sleep(1100);
    project.git('gc', '-q');
    project.git('update-index', '--force-write-index');
    const { client, threadId } = await threadIn(project);
    const turn = () => timed(() => runTurn(client, threadId, 'say a'));
    await turn();
    const store = path.join(box.home, '.craft/dotcraft-hub/changes');
    const first = () => {
      fs.rmSync(store, { recursive: true });
      return turn();
    };
    const [withFirst, later, status] = await interleave(5, first, turn, () => timed(() => project.git('status')));
    const [repository, ours] = megabytesOf(path.join(project.root, '.git'), store);
    // A later turn has two snapshots, and the first turn has one of those.
    const times = [withFirst - later / 2, status];
    return [
      ratioRow('The first snapshot of a packed repository, 50,000 files', times, 'ms', '`git status`', 5),
      ratioRow('The disk that it newly takes', [ours, repository], 'MiB', "The repository's `.git`", 0.5),
    ];
  });
