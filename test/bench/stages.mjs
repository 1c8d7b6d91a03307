// Listing many worktrees with their stages, when none has changed.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { inSandbox, interleave, product, ratioRow, runTurn, timed } from './measure.mjs';
import { fileName, repositoryOf, threadIn } from './repository.mjs';

const [WORKTREES, FILES] = [50, 2000];
const identity = { channelName: 'bench', userId: 'local' };

async function measure(box) {
  const project = repositoryOf(box, FILES);
  const { client } = await threadIn(project);
  for (let index = 0; index < WORKTREES; index++) {
    const { thread } = await client.request('worktree/createAndStart', { identity });
    await runTurn(client, thread.id, `fill ${fileName(index)} 10`);
  }
  const conversations = new product.Conversations(client, project.root);
  const list = async () => {
    const stages = (await conversations.list()).filter(({ stage }) => stage === 'unmerged');
    assert.equal(stages.length, WORKTREES);
  };
  const listAfresh = () => client.request('check/refresh', {}).then(list);
  await listAfresh();
  const status = () => promisify(execFile)('git', ['status', '--porcelain'], { cwd: project.root, env: box.env });
  const [known, afresh, git] = await interleave(9, ...[list, listAfresh, status].map(work => () => timed(work)));
  return [
    ratioRow('Listing 50 worktrees with their stages', [known, git], 'ms', '`git status`', 3),
    ratioRow('The same after looking for edits by the user, as `threads` does', [afresh, git], 'ms', '`git status`', 3),
  ];
}

export default () => inSandbox(measure);
