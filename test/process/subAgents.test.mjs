import fs from 'node:fs';
import { expect, test } from 'vitest';
import { ConfinedProject } from '../support/confinedProject.mjs';
import { sandbox, view } from '../support/fixtures.mjs';
import { signal, until } from '../support/sandbox.mjs';

async function started(prompt) {
  const project = new ConfinedProject(sandbox());
  const viewer = await view(project.box, project.root);
  await viewer.start(prompt);
  return { project, viewer };
}

test('namesakes are told apart, and the answer that their parent gave meanwhile outlives a crash', async () => {
  const { project, viewer } = await started('delegate Twin run make ; delegate Twin run make ; say Both are at work.');
  await until(() => viewer.prompts.length === 2);
  expect(viewer.prompts.map(({ subAgent }) => subAgent.name)).toEqual(['Twin', '(2) Twin']);
  await until(() => viewer.transcript.chunks.flat().some(({ items }) => items.agentMessage?.completed));
  const { pid } = project.box.workspaceLock(project.root);
  signal(pid, 'SIGKILL');
  await until(() => !project.box.appServers().includes(pid));
  expect((await project.cli('attach', viewer.threadId)).stdout).toBe('Both are at work.\n');
});

test('in a pipe, a denial names the sub-agent', async () => {
  const project = new ConfinedProject(sandbox());
  const { stderr } = await project.cli('run', 'delegate Builder run make', '--on-request', 'deny');
  expect(stderr).toBe('Denied: Builder › make\n');
});

test("the worktree that Claude makes for a sub-agent is not among the turn's files", async () => {
  const project = new ConfinedProject(sandbox());
  const { stdout } = await project.cli('run', 'sh git worktree add -q .claude/worktrees/one && touch made', '--json');
  const undone = await project.cli('undo', JSON.parse(stdout).threadId);
  expect(undone.stdout + undone.stderr).not.toContain('.claude');
  expect([project.at('made'), project.at('.claude/worktrees/one/a.txt')].map(fs.existsSync)).toEqual([false, true]);
});
