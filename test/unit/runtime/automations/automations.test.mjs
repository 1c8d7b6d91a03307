import { expect, test } from 'vitest';
import { text } from '../../../support/fixtures.mjs';
import { command } from '../../../support/inProcessServer.mjs';
import { openThread } from '../../../support/puppetThread.mjs';
import { until } from '../../../support/sandbox.mjs';

const HOURLY = { kind: 'every', everyMs: 3_600_000 };

async function setUp() {
  const thread = await openThread();
  const { client, threadId: targetThreadId } = thread.viewer;
  const input = { name: 'Chore', prompt: 'Tidy up', executionMode: 'thread', targetThreadId, schedule: HOURLY };
  const create = async more =>
    (await client.request('automation/create', { automation: { ...input, ...more } })).automation;
  const runsOf = async automationId => (await client.request('automation/runs/list', { automationId })).runs;
  const ended = async (id, count = 1) =>
    until(async () => (await runsOf(id)).filter(run => run.completedAt).at(-count));
  return { ...thread, client, input, create, runsOf, ended };
}

const refusal = (code, reason) => ({ code, data: { code: `automation.${reason}` } });

test.each([
  [{ name: ' ' }, 'nameAndPromptRequired'],
  [{ prompt: 'x'.repeat(10_001) }, 'inputTooLong'],
  [{ targetThreadId: null }, 'targetRequired'],
  [{ schedule: null }, 'scheduleRequired'],
  [{ approvalPolicy: 'fullAuto' }, 'invalidApprovalPolicy'],
  [{ executionMode: 'independent' }, 'invalidWorkspace'],
  [{ schedule: { kind: 'every', everyMs: 0 } }, 'schedule.invalidInterval'],
  [{ schedule: { kind: 'daily', hour: 24, minute: 0, timeZone: 'UTC' } }, 'schedule.invalidTime'],
  [{ schedule: { kind: 'daily', hour: 2, minute: 0, timeZone: 'Mars/Olympus' } }, 'schedule.invalidTimeZone'],
  [{ schedule: { kind: 'weekly', hour: 2, minute: 0, timeZone: 'UTC', days: [] } }, 'schedule.daysRequired'],
])("a mistake is refused by DotCraft's name for it (%#)", async (more, reason) => {
  const { create, client } = await setUp();
  await expect(create(more)).rejects.toMatchObject(refusal(-32602, reason));
  expect(await client.request('automation/list', {})).toEqual({ automations: [] });
});

test('it has one run at a time, which asks nobody, and is changed only from its latest version', async () => {
  const { create, client, input, agent, ended, viewer } = await setUp();
  const { id: automationId, nextRunAt } = await create();
  const call = (method, more) => client.request(`automation/${method}`, { automationId, ...more });
  expect((await call('run')).run).toMatchObject({ status: 'queued', definitionVersion: 1, deliveryStatus: 'pending' });
  const turn = await agent.prompted();
  expect(turn.request.input).toEqual(text('Tidy up'));
  expect(await turn.approve(command('ls'))).toBe('decline');
  await expect(call('run')).rejects.toMatchObject(refusal(-32052, 'alreadyRunning'));
  await expect(call('delete')).rejects.toMatchObject(refusal(-32052, 'running'));
  turn.finish();
  expect(await ended(automationId)).toMatchObject({ status: 'succeeded', threadId: viewer.threadId });

  const update = (expectedVersion, status) => call('update', { expectedVersion, automation: { ...input, status } });
  expect((await update(1, 'active')).automation).toMatchObject({ version: 2, nextRunAt });
  await expect(update(1, 'paused')).rejects.toMatchObject(refusal(-32056, 'versionConflict'));
  expect((await update(2, 'paused')).automation).not.toHaveProperty('nextRunAt');
  await call('delete');
  await expect(call('read')).rejects.toMatchObject(refusal(-32051, 'notFound'));
  expect(viewer.notifications.at(-1)).toMatchObject({
    method: 'automation/updated',
    params: { automationId, removed: true },
  });
});

test('a run is ended at its time limit, and one for a single time is then completed', async () => {
  const { create, client, ended } = await setUp();
  const { id: automationId } = await create({
    schedule: { kind: 'at', at: '2020-01-01T00:00:00Z' },
    timeoutSeconds: 0.2,
  });
  expect(await ended(automationId)).toMatchObject({ status: 'failed', error: expect.stringContaining('time limit') });
  const { automation } = await client.request('automation/read', { automationId });
  expect(automation).toMatchObject({ status: 'completed', version: 2 });
  await expect(
    client.request('automation/update', { automationId, expectedVersion: 2, automation }),
  ).rejects.toMatchObject(refusal(-32052, 'completedReadOnly'));
});
