import path from 'node:path';
import { expect, test } from 'vitest';
import { ToolMonitor } from '../../../../../src/runtime/changes/capture/toolMonitor';
import { sandbox } from '../../../../support/fixtures.mjs';
import { command } from '../../../../support/inProcessServer.mjs';
import { tick } from '../../../../support/trackedFolder.mjs';

test("the main folder's files that a worktree's command names and changes are noted, and no others", async () => {
  const box = sandbox();
  const folder = box.folder('project', { a: '', 'b c': '', read: '', mine: '' });
  await tick();
  const monitor = new ToolMonitor(box.folder('worktree', { a: '' }), folder);
  const line = `echo new >${folder}/a && cd ${folder} && cat read >"b c"`;
  monitor.tool(command('call', { command: line, status: 'running' }));
  await tick();
  for (const file of ['a', 'b c', 'mine']) box.write(path.join(folder, file), 'new');
  monitor.tool(command('call', { command: line, status: 'completed' }));
  expect([...monitor.outside]).toEqual([path.join(folder, 'a'), path.join(folder, 'b c')]);
});
