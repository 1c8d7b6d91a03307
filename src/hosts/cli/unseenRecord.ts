import type { ThreadSummary } from '../../protocol/threads';
import type { RuntimeEvent } from '../../runtime/model';
import type { Runtime } from '../../runtime/runtime';
import { activityAtRest } from '../../runtime/threads/store/threadLog';
import { wireReadState, wireSummary } from '../../server/toWire';
import { errorMessage } from '../../system/errors';
import { readUnseen, writeUnseen } from '../../system/fs/unseenThreads';
import type { Log } from '../../system/logging/logFile';

const NEWS: RuntimeEvent['type'][] = ['turnStarted', 'readState', 'outcome', 'renamed', 'archived', 'deleted'];

/** Keeps the workspace's unread threads on disk. It writes at once, since the process may be about to end. */
export function recordUnseen(runtime: Runtime, home: string, log: Log): void {
  const entryOf = (threadId: string): ThreadSummary | undefined =>
    runtime.use(threadId, ({ header }) =>
      header.readState?.firstUnread && !header.archived
        ? { ...wireSummary(header, activityAtRest(header)), readState: wireReadState(header.readState) }
        : undefined,
    );
  runtime.on('event', ({ type, threadId }) => {
    if (!threadId || !NEWS.includes(type)) return;
    try {
      const known = readUnseen(home, runtime.workspace);
      const entry = type === 'deleted' ? undefined : entryOf(threadId);
      const others = known.filter(({ id }) => id !== threadId);
      if (entry ?? others.length < known.length)
        writeUnseen(home, runtime.workspace, entry ? [entry, ...others] : others);
    } catch (error) {
      log(`The list of unread threads was not stored: ${errorMessage(error)}`);
    }
  });
}
