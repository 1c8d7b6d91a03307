import { Refusal } from '../errors';
import type { CommandRule, ThreadHeader } from '../model';
import type { Runtime } from '../runtime';
import { AGENT_GRANT } from './approvals';
import { isSwitchedOff, ruleFrom } from './commandRules';

export interface Permission {
  id: string;
  kind: 'commandPrefix' | 'exactCommand' | 'threadEdits' | 'threadScope' | 'agentChoice';
  text: string;
  switchedOff?: boolean;
  threadId?: string;
  threadName?: string;
}

const permissionOf = (rule: CommandRule): Permission => ({
  id: `${rule.exact ? 'exact' : 'prefix'} ${rule.text}`,
  kind: rule.exact ? 'exactCommand' : 'commandPrefix',
  text: rule.text,
  switchedOff: isSwitchedOff(rule) || undefined,
});

function permissionsOf({ id, name, allowsEdits, allowedScopes, scopeTexts }: ThreadHeader): Permission[] {
  const thread = { threadId: id, threadName: name };
  const scopes = allowedScopes.map((key): Permission => ({
    ...thread,
    id: `${id} ${key}`,
    kind: key.startsWith(AGENT_GRANT) ? 'agentChoice' : 'threadScope',
    text: scopeTexts[key] ?? key,
  }));
  return allowsEdits ? [{ ...thread, id: `${id} edits`, kind: 'threadEdits', text: '' }, ...scopes] : scopes;
}

/** Everything that is allowed in this folder without a question. */
export function listPermissions(runtime: Runtime): Permission[] {
  const ofThreads = runtime
    .list()
    .filter(({ summary }) => summary.hasPermissions)
    .flatMap(({ summary }) => {
      try {
        return runtime.use(summary.id, ({ header }) => permissionsOf(header));
      } catch (error) {
        // A thread that does not open runs nothing.
        if (error instanceof Refusal) return [];
        throw error;
      }
    });
  return [...runtime.preferences.rules.map(permissionOf), ...ofThreads];
}

export function addRule(runtime: Runtime, typed: string): Permission {
  const rule = ruleFrom(typed);
  runtime.preferences.addRules([rule]);
  runtime.reviewRequests();
  return permissionOf(rule);
}

export async function removePermission(runtime: Runtime, id: string): Promise<void> {
  const { kind, text = '', threadId } = listPermissions(runtime).find(permission => permission.id === id) ?? {};
  if (!threadId) return kind && runtime.preferences.removeRule({ text, exact: kind === 'exactCommand' });
  await runtime.operate(threadId, thread =>
    thread.setPermissions(
      kind === 'threadEdits'
        ? { allowsEdits: false }
        : { allowedScopes: thread.header.allowedScopes.filter(key => `${threadId} ${key}` !== id) },
    ),
  );
}
