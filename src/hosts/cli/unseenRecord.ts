import type { ThreadSummary } from '../../protocol/threads';
import type { RuntimeEvent } from '../../runtime/history/model';
import type { Runtime } from '../../runtime/runtime';
import { activityAtRest } from '../../runtime/history/threadLog';
import { wireReadState, wireSummary } from '../../server/toWire';
import { errorMessage } from '../../system/errors';
import { readUnseen, writeUnseen } from '../../system/fs/unseenThreads';
import type { Log } from '../../system/logging/logFile';

const NEWS: RuntimeEvent['type'][] = ['turnStarted', 'readState', 'outcome', 'renamed', 'archived', 'deleted'];
/** Keeps the write out of the way of a turn's first words. */
const WRITE_AFTER_MS = 250;

/** Keeps the workspace's unread threads on disk, for when this process has gone. */
export function recordUnseen(runtime: Runtime, home: string, log: Log): void {
  const changed = new Map<string, ThreadSummary | undefined>();
  const entryOf = (threadId: string): ThreadSummary | undefined =>
    runtime.threads.use(threadId, ({ header }) =>
      header.readState?.firstUnread && !header.archived
        ? { ...wireSummary(header, activityAtRest(header)), readState: wireReadState(header.readState) }
        : undefined,
    );
  const write = (): void => {
    if (changed.size === 0) return;
    try {
      const others = readUnseen(home, runtime.workspace).filter(({ id }) => !changed.has(id));
      writeUnseen(home, runtime.workspace, [...[...changed.values()].flatMap(entry => entry ?? []), ...others]);
    } catch (error) {
      log(`The list of unread threads was not stored: ${errorMessage(error)}`);
    }
    changed.clear();
  };
  runtime.on('event', ({ type, threadId }) => {
    if (!threadId || !NEWS.includes(type)) return;
    if (changed.size === 0) setTimeout(write, WRITE_AFTER_MS).unref();
    changed.set(threadId, type === 'deleted' ? undefined : entryOf(threadId));
  });
  // Before the workspace's lock is given up.
  process.prependListener('exit', write);
}
