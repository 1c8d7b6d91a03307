import { EventEmitter } from 'node:events';
import { expect, onTestFinished, test, vi } from 'vitest';
import { keepChecksFresh } from '../../../../../src/hosts/extension/checks/keepFresh';
import { listOf } from '../../../../../src/state/threadList';
import { Uri, workspace } from '../../../../fakes/vscode.mjs';

test('a change in a worktree has its result compared, and it is watched only while that holds', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const watched = new Map();
  vi.spyOn(workspace, 'createFileSystemWatcher').mockImplementation(({ baseUri }) => {
    const on = listener => watched.set(baseUri.path, listener);
    return { onDidCreate: on, onDidChange: on, onDidDelete: on, dispose: () => watched.delete(baseUri.path) };
  });
  const request = vi.fn();
  const folder = {
    workspaceFolder: { uri: Uri.file('/project') },
    connection: { client: { request } },
    threads: {},
    isBundled: true,
  };
  const folders = Object.assign(new EventEmitter(), { all: [folder] });
  const show = check => {
    folder.threads.list = listOf([{ id: 'one', status: 'active', worktree: { path: '/worktree' }, check }]);
    folders.emit('threads', folder);
  };
  const change = async file => {
    watched.get('/worktree')(Uri.file(`/worktree/${file}`));
    await vi.runAllTimersAsync();
  };
  keepChecksFresh({ context: { subscriptions: [] }, folders });

  show({ status: 'passed', isStale: false });
  await change('node_modules/a.js');
  expect(request).not.toHaveBeenCalled();
  await change('a.js');
  expect(request.mock.calls).toEqual([['check/refresh', {}]]);
  show({ status: 'passed', isStale: true });
  expect([...watched.keys()]).toEqual(['/project']);
});
