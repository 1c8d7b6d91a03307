import os from 'node:os';
import type { AppServerClient } from '../../../client/connection/appServerClient';
import type { Thread } from '../../../protocol/threads';
import { jobTitle } from '../../../state/jobText';
import { timeText } from '../../../state/laterTime';
import { attentionOf, checkStateOf, listOf, newestFirst, phaseOf } from '../../../state/threadList';
import { likelyFormerPath } from '../../../system/fs/movedWorkspaces';
import { command, JSON_FLAG } from '../command';
import { harmlessLine } from './harmless';
import { shortId } from './ids';
import { err, out } from './output';
import { listFresh, outcomeText } from './seen';
import { currentWorkspace, openWorkspace, reachThread } from './workspaceLink';

const MAX_NAME_LENGTH = 60;

const stateOf = (thread: Thread): string =>
  thread.status === 'archived' ? 'archived' : phaseOf(thread) === 'planReady' ? 'waiting' : phaseOf(thread);

/** A thread is named by its first turn. Until then, its scheduled message tells it from the others. */
async function named(client: AppServerClient, thread: Thread): Promise<Thread> {
  if (thread.displayName ?? !thread.sendAt) return thread;
  const { queuedInputs } = (await client.request('thread/read', { threadId: thread.id })).thread;
  const text = queuedInputs?.find(({ sendAt }) => sendAt)?.displayText;
  return { ...thread, displayName: text?.trim().split('\n')[0]?.slice(0, MAX_NAME_LENGTH) };
}

export function age(time: string | undefined): string {
  const minutes = Math.max(0, Math.floor((Date.now() - Date.parse(time ?? '')) / 60_000));
  if (Number.isNaN(minutes)) return '';
  return minutes < 60
    ? `${minutes}m`
    : minutes < 2880
      ? `${Math.floor(minutes / 60)}h`
      : `${Math.floor(minutes / 1440)}d`;
}

export const threads = command({
  summary: "List this workspace's threads",
  flags: JSON_FLAG,
  async run({ json }) {
    const conversations = await openWorkspace();
    const listed = await Promise.all(
      (await listFresh(conversations)).map(thread => named(conversations.client, thread)),
    );
    const all = newestFirst(listOf(listed));
    const entryOf = (thread: Thread): object => ({
      id: thread.id,
      name: thread.displayName ?? null,
      agent: thread.providerId ?? null,
      state: stateOf(thread),
      attention: attentionOf(thread),
      job: thread.runtime?.job?.kind,
      check: checkStateOf(thread),
      lastActiveAt: thread.lastActiveAt,
      turnCount: thread.turnCount,
      worktree: thread.worktree?.path,
      sendAt: thread.sendAt,
    });
    const formerPlace = all.length === 0 && likelyFormerPath(os.homedir(), currentWorkspace());
    if (formerPlace)
      err.line(
        `If this folder was moved here from ${formerPlace}, bring its threads and worktrees with: dotcraft-hub connect --from ${formerPlace}`,
        'yellow',
      );
    if (json) out.json(all.map(entryOf));
    else if (all.length === 0) out.line('There are no threads yet. Start one with: dotcraft-hub run "…"');
    const agentOf = ({ providerId }: Thread): string => harmlessLine(providerId ?? '-');
    const agentWidth = Math.max(...all.map(thread => agentOf(thread).length));
    for (const thread of json ? [] : all) {
      const { id, displayName: name, lastActiveAt, worktree, sendAt } = thread;
      const attention = attentionOf(thread);
      const state = attention === 'review' || attention === 'failed' ? attention : stateOf(thread);
      const job = thread.runtime?.job;
      const outcome = job ? jobTitle(job.kind).toLowerCase() : outcomeText(thread);
      const due = sendAt ? `[scheduled for ${timeText(sendAt)}] ` : '';
      const title = `${outcome && `[${outcome}] `}${due}${worktree ? '[worktree] ' : ''}${harmlessLine(name ?? 'Untitled thread')}`;
      const line = `${shortId(id)}  ${state.padEnd(9)}${age(lastActiveAt).padStart(4)}  ${agentOf(thread).padEnd(agentWidth)}  ${title}`;
      const fitted = out.isTerminal && line.length > out.width ? `${line.slice(0, out.width - 1)}…` : line;
      out.line(fitted, state === 'waiting' ? 'yellow' : state === 'archived' ? 'dim' : undefined);
    }
    return 0;
  },
});

export const archive = command({
  summary: 'Put a thread away, or bring it back',
  operands: { thread: 'required' },
  flags: { undo: { help: 'Bring an archived thread back.' } },
  details: 'Archiving cancels a scheduled message, and --undo does not restore that.',
  examples: ['archive 81c2', 'archive 81c2 --undo'],
  async run({ thread, undo }) {
    const { client, threadId, summary } = await reachThread(thread);
    if (!undo && summary.worktree && !client.isBundled)
      throw new Error('This runtime removes a worktree along with its thread. Use discard for that.');
    await client.request(undo ? 'thread/unarchive' : 'thread/archive', { threadId });
    out.line(`${undo ? 'Unarchived' : 'Archived'}: ${harmlessLine(summary.displayName ?? 'Untitled thread')}`);
    return 0;
  },
});
