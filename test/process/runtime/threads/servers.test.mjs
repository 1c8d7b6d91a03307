import { expect, test } from 'vitest';
import { Project } from '../../../support/cliProject.mjs';
import { devServer } from '../../../support/devServer.mjs';
import { sandbox } from '../../../support/fixtures.mjs';

function setUp() {
  const box = sandbox();
  box.useFakeAgent();
  box.write('home/.gitconfig', '[user]\nname = User\nemail = user@example.invalid\n');
  const project = new Project(box, { a: 'old\n' }).commitAll();
  const leaveServer = async (...flags) => {
    const server = devServer(box);
    const { stdout, stderr } = await project.cli('run', `sh touch b && ${server.line}`, '--json', ...flags);
    return { ...server, threadId: JSON.parse(stdout).threadId, stderr };
  };
  return { box, project, leaveServer };
}

test('a server is listed with its address, also after a merge, and a stop ends what would restart it', async () => {
  const { project, leaveServer } = setUp();
  const [one, other] = [await leaveServer('--worktree'), await leaveServer('--worktree')];
  expect(one.stderr).toContain(`Still running: ${one.url()}.`);
  expect((await project.cli('merge', one.threadId, '--commit')).stderr).toContain(`Still running: ${one.url()}.`);
  expect(await project.json('servers')).toMatchObject(
    [one, other].map(({ url, threadId }) => ({ urls: [url()], threadIds: [threadId] })),
  );
  expect((await project.cli('servers')).stdout).toMatch(new RegExp(`${one.url()} .*devServer`));

  expect(await project.cli('servers', '--stop', `${one.port()}`)).toMatchObject({ code: 0 });
  expect([one.isRunning(), other.isRunning()]).toEqual([false, true]);
  expect(await project.cli('servers', '--stop', `${one.port()}`)).toMatchObject({ code: 1 });
  expect((await project.json('run', '--thread', one.threadId, 'say Alive')).text).toBe('Alive');

  await project.cli('discard', other.threadId, '--force');
  expect(other.isRunning()).toBe(false);
  expect(await project.json('servers')).toEqual([]);
});

test("archiving a thread of the folder ends its server, and no other thread's", async () => {
  const { project, leaveServer } = setUp();
  const [one, other] = [await leaveServer(), await leaveServer()];
  await project.cli('archive', one.threadId);
  await expect.poll(one.isRunning).toBe(false);
  expect(await project.json('servers')).toMatchObject([{ ports: [other.port()], threadIds: [other.threadId] }]);
});

test("a set-up's service is listed, and ends when its thread is archived", async () => {
  const { box, project } = setUp();
  const service = devServer(box);
  await project.cli('setup', service.line);
  const { threadId } = await project.json('run', '--worktree', 'say hi');
  expect(await project.json('servers')).toMatchObject([{ ports: [service.port()], threadIds: [threadId] }]);
  await project.cli('archive', threadId);
  await expect.poll(service.isRunning).toBe(false);
});
