import type { Automation, AutomationInput, AutomationRun } from '../../protocol/automations';
import { isRpcError } from '../../protocol/rpcErrors';
import type { AppServerClient } from '../connection/appServerClient';

export interface ListedAutomation {
  automation: Automation;
  lastRun?: AutomationRun;
}

/** By name. An older DotCraft has the flag for other methods, and so has none. */
export async function listAutomations(client: AppServerClient): Promise<ListedAutomation[]> {
  try {
    const { automations } = client.capabilities.automations
      ? await client.request('automation/list', {})
      : { automations: [] };
    const listed = automations.map(async automation => {
      const { runs } = await client.request('automation/runs/list', { automationId: automation.id });
      return { automation, lastRun: runs[0] };
    });
    return (await Promise.all(listed)).sort((a, b) => a.automation.name.localeCompare(b.automation.name));
  } catch (error) {
    if (isRpcError(error, 'MethodNotFound')) return [];
    throw error;
  }
}

/** An update replaces every field, so those that are not ours are read first and written back. */
export async function changeAutomation(
  client: AppServerClient,
  automationId: string,
  change: AutomationInput,
): Promise<Automation> {
  const { automation: now } = await client.request('automation/read', { automationId });
  const update = { automationId, expectedVersion: now.version, automation: { ...now, ...change } };
  return (await client.request('automation/update', update)).automation;
}
