import { expect, test } from 'vitest';
import { Project } from '../../support/cliProject.mjs';
import { startDesktop } from '../../support/desktop.mjs';
import { openWindow, sandbox, startHub, view } from '../../support/fixtures.mjs';
import { isRunning, signal, until } from '../../support/sandbox.mjs';

async function setUp() {
  const box = sandbox();
  box.useFakeAgent();
  return { box, alerts: await startDesktop(box), project: new Project(box) };
}

test("with no window, a turn that waits and ends is announced, and the agent's text stays text", async () => {
  const { alerts, project } = await setUp();
  await project.json('run', String.raw`run <b>a&b</b> \n $(x)`, '--detach');
  await expect
    .poll(alerts)
    .toEqual([{ title: 'Approval needed (project)', body: String.raw`run &lt;b&gt;a&amp;b&lt;/b&gt; \n $(x)` }]);
  await project.cli('allow', (await project.waiting()).id);
  await expect.poll(() => alerts()[1]?.title).toBe('Turn completed (project)');
});

test('the Hub shows none while they are off, or while a window is there', async () => {
  const { box, alerts, project } = await setUp();
  await box.cli(['alerts', 'off']);
  await project.json('run', 'say off');
  const window = openWindow(box, project.root);
  await window.reaches('connected');
  await project.json('run', 'say while off');
  // The Hub reads the switch as it shows an alert, which is a moment after the turn.
  await project.json('run', 'stream 10 20');
  await box.cli(['alerts', 'on']);
  await project.json('run', 'say seen in the window');
  await project.json('run', 'stream 10 20');
  window.close();
  await project.json('run', 'say unseen');
  await expect.poll(() => alerts().at(-1)?.body).toBe('say unseen');
  expect(alerts().filter(({ body }) => !body.startsWith('stream'))).toHaveLength(1);
});

test('an AppServer that has outlived its Hub shows the alert itself', async () => {
  const { box, alerts, project } = await setUp();
  await project.json('run', 'wait go ; fail', '--detach');
  const { pid } = box.hubLock();
  signal(pid, 'SIGKILL');
  await until(() => !isRunning(pid));
  project.write('go');
  await expect.poll(alerts).toMatchObject([{ title: 'Turn failed (project)' }]);
});

test('five hundred approvals at once make one notification', async () => {
  const box = sandbox();
  box.useFakeAgent();
  const { events } = await startHub(box);
  const viewer = await view(box, box.workspace());
  await viewer.start(`runAll ${Array.from({ length: 500 }, (_, index) => `c${index}`).join(' ')}`);
  await until(() => viewer.prompts.length === 500);
  await viewer.interrupt();
  await viewer.ended();
  await viewer.say('say over');
  const kinds = () => events.flatMap(({ kind, data }) => (kind === 'notification.requested' ? data.kind : []));
  await expect.poll(kinds).toEqual(['approvalRequested', 'turnCompleted']);
});
