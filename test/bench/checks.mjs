// What a check costs beyond its own command, which here does next to nothing.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { inSandbox, interleave, ratioRow, runTurn, timed } from './measure.mjs';
import { fileName, repositoryOf, threadIn } from './repository.mjs';

const CHECK = 'test ! -e broken';

async function checkedThread(project) {
  const thread = await threadIn(project);
  await thread.client.request('check/update', { command: CHECK });
  return thread;
}

async function passing(box, count) {
  const project = repositoryOf(box, count);
  const { client, threadId } = await checkedThread(project);
  const check = async () => (await client.request('thread/read', { threadId })).thread.check;
  let bytes = 0;
  const turn = () => timed(() => runTurn(client, threadId, `fill changed.txt ${++bytes}`));
  const refresh = async () => {
    assert.equal((await check()).status, 'passed');
    project.write(fileName(0), `${bytes}`);
    const took = await timed(() => client.request('check/refresh', {}));
    assert.equal((await check()).isStale, true);
    return took;
  };
  const [checked, refreshed, status] = await interleave(9, turn, refresh, () => timed(() => project.git('status')));
  const size = `${count.toLocaleString('en')} files`;
  return [
    ratioRow(`A turn with a check that passes, ${size}`, [checked, status], 'ms', '`git status`', 8),
    ratioRow(`Finding a result stale, ${size}`, [refreshed, status], 'ms', '`git status`', 3),
  ];
}

async function failing(box, count) {
  const project = repositoryOf(box, 1000);
  project.write('.gitignore', 'node_modules/\n');
  for (let index = 0; index < count; index++) project.write(`node_modules/${fileName(index)}`, 'x'.repeat(4000));
  const { client, threadId } = await checkedThread(project);
  let round = 0;
  const turn = () => {
    // Files that no check has seen.
    project.write(fileName(0), `${++round}`);
    fs.rmSync(`${project.root}/broken`, { force: true });
    return timed(() => runTurn(client, threadId, 'sh touch broken'));
  };
  const copy = () => timed(() => execFileSync('sh', ['-c', 'cp -a project copy && rm -r copy'], { cwd: box.root }));
  const times = await interleave(3, turn, copy);
  const { data } = await client.request('thread/items/list', { threadId, limit: 100 });
  assert.equal(data.filter(({ item }) => item.payload.purpose === 'checkWithoutTurn').length, round);
  const name = `A failure that needs a copy, ${count.toLocaleString('en')} files of dependencies`;
  return ratioRow(name, times, 'ms', '`cp -a` and `rm -r`', 3);
}

export default async () => [
  ...(await inSandbox(box => passing(box, 50_000))),
  await inSandbox(box => failing(box, 30_000)),
];
