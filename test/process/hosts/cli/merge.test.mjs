import { expect, test } from 'vitest';
import { Project } from '../../../support/cliProject.mjs';
import { dial, sandbox } from '../../../support/fixtures.mjs';

function setUp(files) {
  const box = sandbox();
  box.useFakeAgent();
  box.write('home/.gitconfig', '[user]\nname = User\nemail = user@example.invalid\n');
  const project = new Project(box, files).commitAll();
  const start = async script => (await project.json('run', '--worktree', `sh ${script}`)).threadId;
  return { box, project, start };
}

test('several threads land in order, each that stays out is told why, and those that have landed are discarded', async () => {
  const { box, project, start } = setUp({ a: 'old\n' });
  await project.cli('check', 'if [ -e left ] && [ -e right ]; then echo Left meets right; exit 1; fi');
  const ids = [];
  for (const script of ['touch left', 'touch right', 'echo 1 > a', 'echo 2 > a']) ids.push(await start(script));
  const { code, stdout, stderr } = await project.cli('merge', ...ids, '--commit', '--squash');
  expect([code, stdout.match(/^Squashed into main/gm).length]).toEqual([1, 2]);
  expect(stderr).toMatch(
    /touch right\n.*main fails the check with this work[^]*echo 2 > a\n.*conflict with main:\n {2}a\n/,
  );
  const attention = Object.fromEntries((await project.json('threads')).map(one => [one.id, one.attention]));
  expect([attention[ids[0]], attention[ids[1]]]).toEqual(['none', 'failed']);

  expect((await project.cli('discard', '--merged')).stdout.match(/^Removed/gm)).toHaveLength(2);
  await project.cli('update', ids[1], '--resolve');
  const client = await dial(box, box.workspaceLock(project.root).endpoints.appServerWebSocket);
  const { data } = await client.request('thread/items/list', { threadId: ids[1], limit: 100 });
  expect(data.map(({ item }) => item.payload.text)).toContainEqual(
    expect.stringMatching(/was not merged[^]*Left meets right/),
  );
  expect(await project.cli('merge', ids[1], '--commit', '--no-check')).toMatchObject({ code: 0 });
  expect(project.git('ls-files', ':!.craft')).toBe('a\nleft\nright\n');
});

test("a set-up's lock file is named and can be included, and a refusing hook names the way past it", async () => {
  const { box, project, start } = setUp({ a: 'old\n', 'yarn.lock': '' });
  expect((await project.cli('run', '--worktree', 'say hi')).stderr).toContain("dotcraft-hub setup 'yarn install");
  await project.cli('setup', 'echo 1 > Cargo.lock');
  const id = await start('echo new > a');
  expect((await project.cli('diff', id, '--all')).stderr).toContain('--include Cargo.lock');
  box.write('project/.git/hooks/pre-commit', '#!/bin/sh\necho Broken; exit 1\n', { mode: 0o755 });
  expect((await project.cli('commit', id)).stderr).toMatch(/did not make the commit\. Broken\n.*--no-verify/);
  expect(await project.cli('merge', id, '--commit', '--no-verify', '--include', 'Cargo.lock')).toMatchObject({
    code: 0,
  });
  expect(project.git('show', '--format=', '--name-only')).toBe('Cargo.lock\na\n');
});
