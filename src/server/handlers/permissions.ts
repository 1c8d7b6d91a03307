import { displayPath } from '../../runtime/changes/fileChanges';
import { addRule, listPermissions, removePermission } from '../../runtime/threads/permissionList';
import { checkConfig } from '../../runtime/threads/config';
import { wireError } from '../errors';
import { configFrom } from '../fromWire';
import type { Caller, Handlers } from './handler';

/** Every client shows these choices, so all are told of a change. */
function announced<T>({ runtime, replyFirst }: Caller, result: T): T {
  replyFirst();
  runtime.emit('event', { type: 'preferencesChanged' });
  return result;
}

export const permissionHandlers: Handlers = {
  'permission/list': (_, { runtime }) => ({ permissions: listPermissions(runtime) }),

  'permission/add': ({ rule }, caller) => announced(caller, { permission: addRule(caller.runtime, rule) }),

  'permission/remove': async ({ id }, caller) => {
    await removePermission(caller.runtime, id);
    return announced(caller, {});
  },

  'sandbox/read': async (_, { runtime: { sandboxes, preferences } }) => {
    const problem = await sandboxes.problem();
    return { works: !problem, problem, isDefault: preferences.read().sandbox, grants: sandboxes.grants };
  },

  'sandbox/update': async ({ isDefault }, caller) => {
    const problem = isDefault && (await caller.runtime.sandboxes.problem());
    if (problem) throw wireError('Unsupported', problem);
    caller.runtime.preferences.update({ sandbox: isDefault });
    return announced(caller, {});
  },

  'sandbox/allow': (grant, { runtime, replyFirst }) => {
    replyFirst();
    return { grant: runtime.sandboxes.allow(grant) };
  },

  'workspace/defaults/read': (_, { runtime }) => {
    const { mode, providerId, model } = runtime.preferences.read();
    return { mode, providerId, model };
  },

  'workspace/defaults/update': (params, caller) => {
    caller.runtime.preferences.update({ mode: checkConfig(configFrom(params)).mode });
    return announced(caller, {});
  },

  'workspace/agent/set': async (params, caller) => {
    await caller.runtime.defaults.chooseAgent(checkConfig(configFrom(params)));
    return announced(caller, {});
  },

  'item/approval/contents': ({ threadId, turnId, requestId }, { runtime }) =>
    runtime.threads.use(threadId, thread => {
      const call = thread.pendingRequest(turnId, requestId)?.call;
      if (!call) throw wireError('InvalidParams', 'That approval no longer waits.');
      const files = call.edits.map(({ path, oldText, newText }) => ({
        path: displayPath(thread.checkout.root, path),
        before: oldText ?? null,
        after: newText ?? null,
      }));
      return { files };
    }),
};
