import { Refusal } from '../errors';
import type { ThreadHeader } from '../history/model';
import type { Grant } from '../model';
import { AGENT_GRANT } from '../permissions/approvals';
import { ruleFrom } from '../permissions/commandRules';
import { grantKey } from '../permissions/grants';
import type { Preferences, StoredRule } from '../permissions/preferences';
import type { Threads } from './threads';

export interface Permission {
  id: string;
  kind: 'commandPrefix' | 'exactCommand' | 'threadEdits' | 'threadScope' | 'agentChoice' | 'sandboxGrant';
  text: string;
  switchedOff?: boolean;
  threadId?: string;
  threadName?: string;
}

interface PermissionHolders {
  preferences: Preferences;
  threads: Threads;
}

const permissionOf = (rule: StoredRule): Permission => ({
  id: `${rule.exact ? 'exact' : 'prefix'} ${rule.text}`,
  kind: rule.exact ? 'exactCommand' : 'commandPrefix',
  text: rule.text,
  switchedOff: rule.switchedOff,
});

const permissionOfGrant = (grant: Grant): Permission => ({
  id: `sandbox ${grantKey(grant)}`,
  kind: 'sandboxGrant',
  text: grantKey(grant),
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
export function listPermissions(holders: PermissionHolders): Permission[] {
  const ofThreads = holders.threads
    .summaries()
    .filter(summary => summary.hasPermissions)
    .flatMap(summary => {
      try {
        return holders.threads.use(summary.id, ({ header }) => permissionsOf(header));
      } catch (error) {
        // A thread that does not open runs nothing.
        if (error instanceof Refusal) return [];
        throw error;
      }
    });
  const { rules, grants = [] } = holders.preferences.read();
  return [...rules.map(permissionOf), ...grants.map(permissionOfGrant), ...ofThreads];
}

export function addRule(holders: PermissionHolders, typed: string): Permission {
  const rule = ruleFrom(typed);
  holders.preferences.addRules([rule]);
  holders.threads.reviewRequests();
  return permissionOf(rule);
}

export async function removePermission(holders: PermissionHolders, id: string): Promise<void> {
  const { kind, text = '', threadId } = listPermissions(holders).find(permission => permission.id === id) ?? {};
  const { grants } = holders.preferences.read();
  if (kind === 'sandboxGrant')
    return holders.preferences.update({ grants: grants?.filter(grant => grantKey(grant) !== text) });
  if (!threadId) return kind && holders.preferences.removeRule({ text, exact: kind === 'exactCommand' });
  await holders.threads.operate(threadId, thread =>
    thread.record.change(
      kind === 'threadEdits'
        ? { allowsEdits: false }
        : { allowedScopes: thread.header.allowedScopes.filter(key => `${threadId} ${key}` !== id) },
    ),
  );
}
