// A repository with worktree threads, in which the test plays the agent's part by itself.
import fs from 'node:fs';
import path from 'node:path';
import type { AppServerClient } from '../../src/client/connection/appServerClient';
import type { ClientMethod, ParamsOf } from '../../src/protocol/clientRequests';
import { identity, sandbox } from './fixtures.mjs';
import { command, startServer } from './inProcessServer.mjs';
import type { Files, Sandbox } from './sandbox.mjs';
import { tick } from './trackedFolder.mjs';
import { gitIn, readTree } from './trees.mjs';

/** One working tree, the folder's or a worktree's. */
export function workingTree(box: Sandbox, root: string) {
  const git = gitIn(box, root);
  const write = (files: Files) =>
    Object.entries(files).forEach(([file, content]) => box.write(path.join(root, file), content));
  return {
    root,
    git,
    write,
    read: (file: string) => fs.readFileSync(path.join(root, file), 'utf8'),
    remove: (file: string) => fs.rmSync(path.join(root, file), { recursive: true }),
    files: () => readTree(root, name => /(^|\/)\.(git|craft)$/.test(name)),
    changes: () => git('status', '--short', '--untracked-files=all'),
    commit(files: Files = {}, message = 'Change') {
      write(files);
      git('add', '-A');
      git('commit', '-q', '--allow-empty', '-m', message);
    },
  };
}

export function makeRepository(box: Sandbox, files: Files, config: Record<string, string> = {}) {
  const folder = workingTree(box, box.folder('project'));
  folder.git('init', '-q', '--initial-branch=main');
  for (const entry of Object.entries({ 'user.name': 'User', 'user.email': 'user@example.invalid', ...config }))
    folder.git('config', ...entry);
  folder.commit(files, 'Start');
  return folder;
}

export async function startThread(
  box: Sandbox,
  client: () => AppServerClient,
  choices: Partial<ParamsOf<'worktree/createAndStart'>> = {},
) {
  const { thread, worktree, notices } = await client().request('worktree/createAndStart', { identity, ...choices });
  const threadId = thread.id;
  const call = (method: ClientMethod, params = {}) =>
    client().request(method, { threadId, message: 'Work', path: worktree.path, ...params });
  const status = async () => (await client().request('worktree/status', { threadId })).status;
  const land = async (choices: Partial<ParamsOf<'worktree/landMany'>> = {}) =>
    (await client().request('worktree/landMany', { threadIds: [threadId], ...choices })).results[0];
  return {
    ...workingTree(box, worktree.path),
    ...{ threadId, notices, call, status, land, branch: worktree.branchName },
  };
}

interface Choices {
  config?: Record<string, string>;
  /** The workspace's place within the repository. */
  subfolder?: string;
}

/** With the AppServer in this process. */
export async function worktreeProject(files: Files, { config, subfolder = '' }: Choices = {}) {
  const box = sandbox();
  const folder = makeRepository(box, files, config);
  const server = startServer(box, { workspace: path.join(folder.root, subfolder) });
  const viewer = await server.viewer();
  return {
    ...server,
    box,
    folder,
    viewer,
    client: viewer.client,
    newViewer: server.viewer,
    /** A turn in which the agent writes these files with a command. */
    async agentWrites(threadId: string | undefined, tree: { write(files: Files): void }, written: Files) {
      const own = await (await server.viewer()).open(threadId);
      const count = server.agent.turns.length;
      await own.start('go');
      const prompt = await server.agent.prompted(count + 1);
      prompt.sink.tool(command('write', { status: 'running' }));
      await tick();
      tree.write(written);
      await tick();
      prompt.sink.tool(command('write', { status: 'completed' }));
      prompt.finish();
      await own.ended();
      return own;
    },
    start: (choices?: Parameters<typeof startThread>[2]) => startThread(box, () => viewer.client, choices),
    hook: (name: string, script: string) =>
      box.write(path.join(folder.root, '.git/hooks', name), `#!/bin/sh\n${script}\n`, { mode: 0o755 }),
  };
}
