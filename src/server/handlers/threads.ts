import type { SearchHit } from '../../protocol/agents';
import type { ParamsOf, ResultOf } from '../../protocol/clientRequests';
import type { Worktree } from '../../runtime/checkouts/model';
import type { Owner, ThreadSummary } from '../../runtime/history/model';
import type { Runtime } from '../../runtime/runtime';
import type { Thread } from '../../runtime/threads/thread';
import { decodeCursor, encodeCursor } from '../cursors';
import { wireError } from '../errors';
import { configFrom, refuseUnhonoured } from '../fromWire';
import { itemId, wireCheckout, wireReadState, wireSummary, wireThread } from '../toWire';
import type { Caller, Handlers } from './handler';

const DEFAULT_LIST_LIMIT = 50;

export function requireOwnWorkspace(runtime: Runtime, ...paths: (string | null | undefined)[]): void {
  if (paths.some(path => path && !runtime.serves(path)))
    throw wireError('InvalidParams', `This AppServer serves only ${runtime.workspace}.`);
}

function requireOrdinary(runtime: Runtime, params: Omit<ParamsOf<'thread/fork'>, 'threadId'>): void {
  requireOwnWorkspace(runtime, params.identity?.workspacePath, params.cwd);
  refuseUnhonoured(params);
  if (params.ephemeral)
    throw wireError('Unsupported', 'This AppServer stores every thread, so it has no ephemeral ones.');
}

export const ownerFrom = ({ channelName, userId, channelContext }: ParamsOf<'thread/start'>['identity']): Owner => ({
  channelName,
  userId,
  channelContext: channelContext ?? undefined,
});

/** A cursor names a place in the list by this. */
const keyOf = ({ lastActiveAt, id }: ThreadSummary): string => `${lastActiveAt} ${id}`;

function listFilter(params: ParamsOf<'thread/list'>, { threads }: Runtime): (summary: ThreadSummary) => boolean {
  const { identity, scope, crossChannelOrigins, channelName, query, includeArchived, idPrefix, only } = params;
  const isInScope = ({ userId, channelContext, channelName: origin }: Owner): boolean =>
    scope === 'workspace' ||
    (userId === identity.userId && channelContext === (identity.channelContext ?? undefined)) ||
    !!crossChannelOrigins?.includes(origin);
  const [words, fullPrefix] = [query?.toLowerCase(), `thread_${idPrefix}`];
  return ({ id, owner, archived, name = '', readState }) =>
    (!idPrefix || id.startsWith(idPrefix) || id.startsWith(fullPrefix)) &&
    (only !== 'waiting' || threads.isWaiting(id)) &&
    (only !== 'unread' || !!readState?.firstUnread) &&
    (!archived || !!includeArchived) &&
    (!channelName || owner.channelName === channelName) &&
    (!words || name.toLowerCase().includes(words)) &&
    isInScope(owner);
}

async function change(
  { operate }: Caller,
  threadId: string,
  action: (thread: Thread) => void,
): Promise<Record<string, never>> {
  await operate(threadId, action);
  return {};
}

/** Checks the request, and gives the step that makes the thread. */
export async function prepareStart(
  params: ParamsOf<'thread/start'>,
  { runtime, feed, replyFirst }: Caller,
): Promise<(worktree?: Worktree) => ResultOf<'thread/start'>> {
  requireOrdinary(runtime, params);
  const config = await runtime.defaults.applyTo(configFrom(params.config));
  return worktree => {
    replyFirst();
    const view = runtime.threads.create(
      ownerFrom(params.identity),
      worktree ? runtime.defaults.inWorktree(config) : config,
      params.displayName ?? undefined,
      { worktree },
    );
    feed.attach(view.header.id);
    return { thread: wireThread(view, runtime.workspace), instructionSources: [] };
  };
}

export function forkThread(
  params: ParamsOf<'thread/fork'>,
  { runtime, feed }: Caller,
  worktree?: Worktree,
): ResultOf<'thread/start'> {
  const { threadId, forkPoint, identity, config, displayName } = params;
  requireOrdinary(runtime, params);
  const point = forkPoint && {
    turnId: forkPoint.turnId,
    seq: forkPoint.itemId ? Number(forkPoint.itemId.replace('item_', '')) : undefined,
    position: forkPoint.position ?? 'after',
  };
  const view = runtime.threads.fork(threadId, point ?? undefined, {
    owner: identity ? ownerFrom(identity) : undefined,
    config: configFrom(config),
    name: displayName ?? undefined,
    worktree,
  });
  feed.attach(view.header.id);
  return { thread: wireThread(view, runtime.workspace), instructionSources: [] };
}

export const threadHandlers: Handlers = {
  'thread/start': async (params, caller) => (await prepareStart(params, caller))(),
  'thread/fork': forkThread,

  'thread/search': async ({ searchTerm, archived, limit, cursor }, { runtime }) => {
    const find = runtime.threads.search(searchTerm);
    const from = decodeCursor('search', cursor, / thread_/);
    const threads = runtime.threads
      .list()
      .filter(summary => summary.archived === !!archived && (!from || keyOf(summary) <= from));
    const data: SearchHit[] = [];
    for (const summary of threads) {
      if (data.length >= (limit ?? DEFAULT_LIST_LIMIT))
        return { data, nextCursor: encodeCursor('search', keyOf(summary)) };
      const { snippet, item } = (await find(summary)) ?? {};
      if (snippet)
        data.push({
          thread: wireSummary(summary, runtime.threads.activityOf(summary)),
          snippet,
          turnId: item?.turnId,
          itemId: item && itemId(item),
        });
    }
    return { data };
  },

  'thread/list': (params, { runtime }) => {
    const { identity, limit, cursor } = params;
    requireOwnWorkspace(runtime, identity.workspacePath);
    const matched = runtime.threads.list().filter(listFilter(params, runtime));
    const from = decodeCursor('threads', cursor, / thread_/);
    const rest = from ? matched.filter(summary => keyOf(summary) <= from) : matched;
    const size = limit ?? (cursor ? DEFAULT_LIST_LIMIT : rest.length);
    const [page, next] = [rest.slice(0, size), rest[size]];
    return {
      readStates: Object.fromEntries(page.map(({ id, readState }) => [id, wireReadState(readState)])),
      data: page.map(summary => ({
        ...wireSummary(summary, runtime.threads.activityOf(summary)),
        sendAt: summary.sendAt,
        ...(summary.worktree && wireCheckout(summary, runtime.workspace)),
      })),
      nextCursor: encodeCursor('threads', next && keyOf(next)),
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
  'thread/readState/update': ({ threadId, expectedRevision, operation }, { operate }) =>
    operate(threadId, thread => {
      const readState = wireReadState(thread.header.readState);
      if (readState.revision !== expectedRevision)
        throw wireError('InvalidRequest', 'The read state has changed.', { reason: 'readStateConflict', readState });
      thread.markRead(operation.type === 'read');
      return { readState: wireReadState(thread.header.readState) };
    }),
  'thread/mode/set': ({ threadId, mode }, caller) =>
    change(caller, threadId, thread => thread.configure({ ...thread.header.config, mode })),
  'thread/config/update': ({ threadId, config }, caller) =>
    change(caller, threadId, thread => thread.configure(configFrom(config))),
  'thread/delete': ({ threadId }, { runtime }) => {
    runtime.threads.delete(threadId);
    return {};
  },
};
