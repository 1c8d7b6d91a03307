import type { Automations } from '../../runtime/automations/automations';
import { automationFrom, wireAutomation, wireRun } from '../automationWire';
import type { Caller, Handlers } from './handler';

async function toChange({ runtime, replyFirst }: Caller): Promise<Automations> {
  const automations = await runtime.automations();
  replyFirst();
  return automations;
}

export const automationHandlers: Handlers = {
  'automation/list': async (_, { runtime }) => ({
    automations: runtime.hasAutomations ? (await runtime.automations()).list().map(wireAutomation) : [],
  }),

  'automation/read': async ({ automationId }, { runtime }) => ({
    automation: wireAutomation((await runtime.automations()).get(automationId)),
  }),

  'automation/create': async ({ automation }, caller) => ({
    automation: wireAutomation(await (await toChange(caller)).create(automationFrom(automation))),
  }),

  'automation/update': async ({ automationId, expectedVersion, automation }, caller) => {
    const automations = await toChange(caller);
    // A completed one is refused for being that, and not for the status that it is sent back with.
    const status = automations.get(automationId).status === 'completed' ? 'paused' : automation.status;
    const input = automationFrom({ ...automation, status });
    return { automation: wireAutomation(await automations.update(automationId, expectedVersion, input)) };
  },

  'automation/delete': async ({ automationId }, caller) => {
    (await toChange(caller)).delete(automationId);
    return { ok: true };
  },

  'automation/run': async ({ automationId }, caller) => ({ run: wireRun((await toChange(caller)).run(automationId)) }),

  'automation/runs/list': async ({ automationId }, { runtime }) => ({
    runs: (await runtime.automations()).runsOf(automationId).map(wireRun),
  }),

  'automation/runs/read': async ({ automationId, runIds, read }, caller) => ({
    runs: (await toChange(caller)).markRead(automationId, runIds, read).map(wireRun),
  }),

  'automation/presets/list': () => ({ presets: [] }),
};
