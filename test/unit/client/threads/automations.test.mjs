import { expect, test } from 'vitest';
import { changeAutomation, listAutomations } from '../../../../src/client/threads/automations';
import { RpcError } from '../../../../src/protocol/rpcErrors';
import { nextRunText, runText, scheduleText } from '../../../../src/state/automationText';

const DEFINITION = `{"id":"7f","version":4,"name":"Digest","prompt":"Sum up the week.","status":"active","executionMode":"independent",
  "workspaceMode":"project","approvalPolicy":"fullAuto","notificationPolicy":"failures","agentProfileId":"writer",
  "schedule":{"kind":"weekly","days":[5],"hour":16,"minute":0,"timeZone":"Asia/Shanghai"},
  "createdAt":"2026-12-01T08:00:00+00:00","nextRunAt":"2027-01-08T08:00:00+00:00","origin":{"channel":"cli","userId":"u"}}`;
const RUNS = `{"runs":[{"id":"r2","automationId":"7f","definitionVersion":4,"status":"failed","deliveryStatus":"sent",
  "error":"automation.targetUnavailable"},{"id":"r1","automationId":"7f","status":"succeeded"}]}`;

function dotcraft() {
  const replies = {
    'automation/list': `{"automations":[${DEFINITION}]}`,
    'automation/read': `{"automation":${DEFINITION}}`,
    'automation/update': `{"automation":${DEFINITION}}`,
    'automation/runs/list': RUNS,
  };
  const sent = [];
  const request = async (method, params) => (sent.push(params), JSON.parse(replies[method]));
  return { capabilities: { automations: true }, request, sent };
}

test("DotCraft's automations are listed with their last run", async () => {
  const [{ automation, lastRun }] = await listAutomations(dotcraft());
  expect([scheduleText(automation.schedule), runText(lastRun)]).toEqual(['weekly fri 16:00', 'last run failed']);
  expect(nextRunText(automation)).toMatch(/^next /);
});

test('a pause sends back every field, also those that only DotCraft has', async () => {
  const client = dotcraft();
  await changeAutomation(client, '7f', { status: 'paused' });
  const automation = { ...JSON.parse(DEFINITION), status: 'paused' };
  expect(client.sent.at(-1)).toEqual({ automationId: '7f', expectedVersion: 4, automation });
});

test('an older DotCraft, which has the flag for other methods, has none', async () => {
  const request = () => Promise.reject(new RpcError(-32601, 'Method not found'));
  expect(await listAutomations({ capabilities: { automations: true }, request })).toEqual([]);
});
