import { displayPath } from '../../runtime/changes/fileChanges';
import { addRule, listPermissions, removePermission } from '../../runtime/threads/permissionList';
import { checkConfig } from '../../runtime/threads/config';
import { wireError } from '../errors';
import { configFrom } from '../fromWire';
import type { Handlers } from './handler';

export const permissionHandlers: Handlers = {
  'permission/list': (_, { runtime }) => ({ permissions: listPermissions(runtime) }),

  'permission/add': ({ rule }, { runtime }) => ({ permission: addRule(runtime, rule) }),

  'permission/remove': async ({ id }, { runtime }) => {
    await removePermission(runtime, id);
    return {};
  },

  'workspace/defaults/read': (_, { runtime }) => {
    const { mode, providerId, model } = runtime.preferences.read();
    return { mode, providerId, model };
  },

  'workspace/defaults/update': (params, { runtime }) => {
    runtime.preferences.update({ mode: checkConfig(configFrom(params)).mode });
    return {};
  },

  'workspace/agent/set': async (params, { runtime }) => {
    await runtime.defaults.chooseAgent(checkConfig(configFrom(params)));
    return {};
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
