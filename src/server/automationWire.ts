// Automations between DotCraft's shapes and the runtime's.
import type * as wire from '../protocol/automations';
import type { ServerNotification } from '../protocol/serverMessages';
import type { Automation, AutomationEvent, AutomationInput, Run } from '../runtime/automations/model';
import { AutomationRefusal } from '../runtime/errors';
import { configFrom } from './fromWire';

const MAX_NAME_LENGTH = 200;
const MAX_PROMPT_LENGTH = 10_000;
const MAX_TIMEOUT_SECONDS = 24 * 3600;

function demand(holds: unknown, reason: string, message: string): asserts holds {
  if (!holds) throw new AutomationRefusal(reason, message);
}

export function automationFrom(given: wire.AutomationInput): AutomationInput {
  const [name, prompt, status] = [given.name?.trim(), given.prompt?.trim(), given.status ?? 'active'];
  const { schedule, executionMode, targetThreadId, approvalPolicy, notificationPolicy, workspaceMode } = given;
  const { providerId, model, timeoutSeconds } = given;
  const isInThread = executionMode === 'thread';
  demand(name && prompt, 'nameAndPromptRequired', 'An automation needs a name and a prompt.');
  const isShort = name.length <= MAX_NAME_LENGTH && prompt.length <= MAX_PROMPT_LENGTH;
  demand(isShort, 'inputTooLong', 'A name can have 200 characters, and a prompt 10,000.');
  demand(status === 'active' || status === 'paused', 'invalidStatus', 'Its status must be active or paused.');
  demand(isInThread || (executionMode ?? 'independent') === 'independent', 'invalidMode', 'There is no such mode.');
  demand(!isInThread || targetThreadId, 'targetRequired', 'It needs the thread in which it is to run.');
  demand(schedule, 'scheduleRequired', 'An automation needs a schedule.');
  const isScoped = (approvalPolicy ?? 'workspaceScope') === 'workspaceScope';
  demand(isScoped, 'invalidApprovalPolicy', 'This runtime never lets an automation act outside its worktree.');
  const isApart = isInThread || (workspaceMode ?? 'worktree') === 'worktree';
  demand(isApart, 'invalidWorkspace', 'This runtime runs each in a worktree.');
  demand((notificationPolicy ?? 'all') === 'all', 'invalidNotificationPolicy', 'This runtime tells of every run.');
  demand(!given.agentProfileId, 'invalidId', 'This runtime has no agent profiles. Give "providerId" instead.');
  const isBounded = (timeoutSeconds ?? 1) > 0 && (timeoutSeconds ?? 1) <= MAX_TIMEOUT_SECONDS;
  demand(isBounded, 'invalidTimeout', 'Its time limit must be a positive number of seconds, up to a day.');
  const optional = configFrom({
    providerId,
    model,
    timeoutSeconds,
    targetThreadId: isInThread ? targetThreadId : null,
  });
  return { name, prompt, status, schedule: { kind: schedule.kind, ...configFrom(schedule) }, ...optional };
}

export const wireAutomation = (automation: Automation): wire.Automation => ({
  ...automation,
  ...(automation.targetThreadId
    ? { executionMode: 'thread' }
    : { executionMode: 'independent', workspaceMode: 'worktree' }),
  approvalPolicy: 'workspaceScope',
  notificationPolicy: 'all',
});

/** What tells of a run is the end of its turn. */
export const wireRun = (run: Run): wire.AutomationRun => ({
  ...run,
  deliveryStatus: !run.completedAt ? 'pending' : run.turnId && run.status !== 'interrupted' ? 'sent' : 'skipped',
});

export function automationNotification(event: AutomationEvent): ServerNotification {
  if (event.type === 'runChanged') return { method: 'automation/run/updated', params: { run: wireRun(event.run) } };
  const { automationId, automation } = event;
  return {
    method: 'automation/updated',
    params: { automationId, automation: automation && wireAutomation(automation), removed: !automation },
  };
}
