// A whole turn of an agent that changes one file at once, so that all of its time is held against the snapshots.
import assert from 'node:assert/strict';
import { Project } from '../support/cliProject.mjs';
import { dialFolder, inSandbox, interleave, ratioRow, runTurn, startThread, timed } from './measure.mjs';

const FILES = Number(process.env.SNAPSHOT_FILES ?? 50_000);
const ROUNDS = 15;

async function measure(box, count) {
  box.useFakeAgent();
  const project = new Project(box);
  for (let index = 0; index < count; index++)
    project.write(`p${Math.floor(index / 1000)}/d${Math.floor(index / 20)}/f${index}.txt`, `${index}\n`.repeat(100));
  project.git('init', '-q');
  project.git('config', 'gc.auto', '0');
  project.commitAll();
  await box.connect(project.root);
  const client = await dialFolder(box, project.root);
  box.defer(() => client.close());
  const threadId = await startThread(client);
  const first = await timed(() => runTurn(client, threadId, 'say ready'));
  console.log(`The first snapshot of ${count.toLocaleString('en')} files: ${(first / 1000).toFixed(1)} s\n`);
  let bytes = 0;
  const turn = () => timed(() => runTurn(client, threadId, `fill changed.txt ${++bytes}`));
  const [ours, status] = await interleave(ROUNDS, turn, () => timed(() => project.git('status')));
  const { turns } = await client.request('changes/list', { threadId });
  assert.equal(turns.filter(({ fileCount }) => fileCount === 1).length, ROUNDS + 1);
  return { ours, status };
}

export default async () => {
  const [small, large] = [
    await inSandbox(box => measure(box, FILES / 10)),
    await inSandbox(box => measure(box, FILES)),
  ];
  const [tenth, all] = [FILES / 10, FILES].map(count => count.toLocaleString('en'));
  const growth = [large.ours - small.ours, large.status - small.status];
  return [
    ratioRow(`A turn with its snapshots, ${all} files`, [large.ours, large.status], 'ms', '`git status`', 3),
    ratioRow(`What a turn costs more at ${all} files than at ${tenth}`, growth, 'ms', '`git status`', 3),
  ];
};
