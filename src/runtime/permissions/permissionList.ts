import { Refusal } from '../errors';
import type { ThreadHeader } from '../model';
import type { Runtime } from '../runtime';

export interface Permission {
  id: string;
  kind: 'commandPrefix' | 'threadEdits' | 'threadScope';
  text: string;
  threadId?: string;
  threadName?: string;
}

function permissionsOf({ id, name, allowsEdits, allowedScopes, scopeTexts }: ThreadHeader): Permission[] {
  const thread = { threadId: id, threadName: name };
  const scopes = allowedScopes.map((key): Permission => ({
    ...thread,
    id: `${id} ${key}`,
    kind: 'threadScope',
    text: scopeTexts[key] ?? key,
  }));
  return allowsEdits ? [{ ...thread, id: `${id} edits`, kind: 'threadEdits', text: '' }, ...scopes] : scopes;
}

/** Everything that is allowed in this folder without a question. */
export function listPermissions(runtime: Runtime): Permission[] {
  const prefixes = runtime.preferences
    .read()
    .commandPrefixes.map((text): Permission => ({ id: `prefix ${text}`, kind: 'commandPrefix', text }));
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
  return [...prefixes, ...ofThreads];
}

export async function removePermission(runtime: Runtime, id: string): Promise<void> {
  const { kind, text, threadId } = listPermissions(runtime).find(permission => permission.id === id) ?? {};
  const { preferences } = runtime;
  if (kind === 'commandPrefix')
    preferences.update({ commandPrefixes: preferences.read().commandPrefixes.filter(prefix => prefix !== text) });
  if (!threadId) return;
  await runtime.operate(threadId, thread =>
    thread.setPermissions(
      kind === 'threadEdits'
        ? { allowsEdits: false }
        : { allowedScopes: thread.header.allowedScopes.filter(key => `${threadId} ${key}` !== id) },
    ),
  );
}
