// Staging, undo, totals and patches over the wire, each beside what git or a smaller input takes.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { serverPath } from '../../scripts/project.mjs';
import { Project } from '../support/cliProject.mjs';
import { numbered } from '../support/trees.mjs';
import { inSandbox, interleave, ratioRow, runTurn, startThread, timed } from './measure.mjs';
import { repositoryOf, threadIn } from './repository.mjs';

const ROUNDS = 3;
const editAll = (line, word) => `find p* -type f -exec sed -i ${line}s/$/${word}/ {} +`;
const shell = ({ root }, script) => execFileSync('sh', ['-ec', script], { cwd: root });

/** Each contender gets content that the repository has never had. */
const staging = count => async box => {
  const project = repositoryOf(box, count);
  const { client } = await threadIn(project);
  let round = 0;
  const contender = stage => async () => {
    const threadId = await startThread(client);
    await runTurn(client, threadId, `sh ${editAll(2, `r${++round}`)}`);
    const ms = await timed(() => stage(threadId));
    assert.equal(project.git('diff', '--name-only'), '');
    project.git('commit', '-qm', 'Round');
    return ms;
  };
  const times = await interleave(
    ROUNDS,
    contender(threadId => client.request('changes/stage', { threadId })),
    contender(() => project.git('add', '-A')),
  );
  return ratioRow(`Stage ${count.toLocaleString('en')} files`, times, 'ms', '`git add`', 5);
};

async function undoEdited(box) {
  const project = repositoryOf(box, 1000);
  const { client, threadId } = await threadIn(project);
  let round = 0;
  const contender = undo => async () => {
    await runTurn(client, threadId, `sh ${editAll(2, `agent${++round}`)}`);
    project.git('commit', '-qam', 'Agent');
    shell(project, editAll(90, `user${round}`));
    project.git('commit', '-qam', 'User');
    const ms = await timed(undo);
    assert.match(project.read('p0/d0/f0.txt'), new RegExp(`^0 1\n[^]*user${round}`, 'm'));
    project.git('commit', '-qam', 'Undone');
    return ms;
  };
  const times = await interleave(
    ROUNDS,
    contender(() => client.request('changes/undo', { threadId })),
    contender(() => project.git('revert', '--no-commit', 'HEAD~')),
  );
  return ratioRow('Undo 1,000 files that were edited since', times, 'ms', '`git revert`', 5);
}

/** The chat asks for the total after each turn. The first ask after a restart has all the merging to do. */
async function totals(box) {
  const measure = async (name, userEdits) => {
    const project = new Project(box, { a: numbered(1300) }, name);
    let { client, threadId } = await threadIn(project);
    const total = async () => assert.equal((await client.request('changes/read', { threadId })).additions, turns);
    let turns = 0;
    const turn = async () => {
      if (userEdits) shell(project, `sed -i ${4 * turns + 3}s/$/user/ a`);
      await runTurn(client, threadId, `sh sed -i ${4 * turns++ + 1}s/$/agent/ a`);
    };
    while (turns < 290) await turn();
    const [usual] = await interleave(9, () => turn().then(() => timed(total)));
    await project.cli('stop');
    ({ client } = await threadIn(project));
    await client.request('changes/list', { threadId });
    return { usual, first: await timed(total) };
  };
  const [edited, plain] = [await measure('edited', true), await measure('plain', false)];
  const name = "A thread's total, 300 turns on a file that the user also edits";
  return [
    ratioRow(name, [edited.usual, plain.usual], 'ms', 'With no such edit', 3),
    ratioRow('The same, the first time after a restart', [edited.first, plain.first], 'ms', 'With no such edit', 3),
  ];
}

async function minified(box) {
  const contender = async megabytes => {
    const project = new Project(box, { 'a.min.js': randomBytes(megabytes * 5e5).toString('hex') }, `size${megabytes}`);
    const { client, threadId } = await threadIn(project);
    await runTurn(client, threadId, 'sh sed -i s/^/x/ a.min.js');
    const options = { cwd: project.root, env: box.env, maxBuffer: Infinity };
    const diff = () => execFileSync(process.execPath, [serverPath, 'diff', threadId], options);
    return () => timed(() => assert(diff().length > 2e6 * megabytes));
  };
  const times = await interleave(ROUNDS, await contender(10), await contender(1));
  return ratioRow('`diff` of a minified file, 10 MB', times, 'ms', '1 MB', 12);
}

export default async () => {
  const rows = [];
  for (const part of [staging(1000), staging(10_000), undoEdited, totals, minified]) rows.push(await inSandbox(part));
  return rows.flat();
};
