import type { Runtime } from '../../runtime/runtime';
import type { Thread } from '../../runtime/thread';
import { decodeCursor, encodeCursor } from '../cursors';
import { wireError } from '../errors';
import { configFrom } from '../fromWire';
import { wireSummary, wireThread } from '../toWire';
import type { Caller, Handlers } from './handler';

const DEFAULT_LIST_LIMIT = 50;

function requireOwnWorkspace(runtime: Runtime, ...paths: (string | null | undefined)[]): void {
  if (paths.some(path => path && !runtime.serves(path)))
    throw wireError('InvalidParams', `This AppServer serves only ${runtime.workspace}.`);
}

async function change(
  { operate }: Caller,
  threadId: string,
  action: (thread: Thread) => void,
): Promise<Record<string, never>> {
  await operate(threadId, action);
  return {};
}

export const threadHandlers: Handlers = {
  'thread/start': ({ identity, config, displayName, ephemeral, cwd }, { runtime, feed }) => {
    requireOwnWorkspace(runtime, identity.workspacePath, cwd);
    if (ephemeral) throw wireError('Unsupported', 'This AppServer stores every thread, so it has no ephemeral ones.');
    const owner = {
      channelName: identity.channelName,
      userId: identity.userId,
      channelContext: identity.channelContext ?? undefined,
    };
    const view = runtime.create(owner, configFrom(config), displayName ?? undefined);
    feed.attach(view.header.id);
    return { thread: wireThread(view, runtime.workspace), instructionSources: [] };
  },

  'thread/list': (
    { identity, scope, crossChannelOrigins, channelName, query, includeArchived, limit, cursor },
    { runtime },
  ) => {
    requireOwnWorkspace(runtime, identity.workspacePath);
    const matched = runtime
      .list()
      .filter(({ summary: { owner, archived, name = '' } }) => {
        const isOwn =
          owner.userId === identity.userId && owner.channelContext === (identity.channelContext ?? undefined);
        const inScope = scope === 'workspace' || isOwn || crossChannelOrigins?.includes(owner.channelName);
        return (
          inScope &&
          (includeArchived || !archived) &&
          (!channelName || owner.channelName === channelName) &&
          name.toLowerCase().includes(query?.toLowerCase() ?? '')
        );
      })
      .map(entry => ({ ...entry, key: `${entry.summary.lastActiveAt} ${entry.summary.id}` }))
      .sort((a, b) => (a.key < b.key ? 1 : -1));
    const from = decodeCursor('threads', cursor, / thread_/);
    const rest = from ? matched.filter(({ key }) => key <= from) : matched;
    const size = limit ?? (cursor ? DEFAULT_LIST_LIMIT : rest.length);
    return {
      data: rest.slice(0, size).map(({ summary, activity }) => wireSummary(summary, activity)),
      nextCursor: encodeCursor('threads', rest[size]?.key),
      totalMatched: matched.length,
    };
  },

  'thread/subscribe': ({ threadId }, { feed }) => {
    if (!feed.isAttached(threadId)) feed.attach(threadId);
    return {};
  },
  'thread/unsubscribe': ({ threadId }, { feed }) => {
    feed.detach(threadId);
    return {};
  },
  'thread/rename': ({ threadId, displayName }, caller) =>
    change(caller, threadId, thread => thread.rename(displayName)),
  'thread/archive': ({ threadId }, caller) => change(caller, threadId, thread => thread.setArchived(true)),
  'thread/unarchive': ({ threadId }, caller) => change(caller, threadId, thread => thread.setArchived(false)),
  'thread/mode/set': ({ threadId, mode }, caller) =>
    change(caller, threadId, thread => thread.configure({ ...thread.header.config, mode })),
  'thread/config/update': ({ threadId, config }, caller) =>
    change(caller, threadId, thread => thread.configure(configFrom(config))),
  'thread/delete': ({ threadId }, { runtime }) => {
    runtime.delete(threadId);
    return {};
  },
};
