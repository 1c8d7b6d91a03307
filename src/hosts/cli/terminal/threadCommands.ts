import os from 'node:os';
import type { Thread } from '../../../protocol/threads';
import { jobTitle } from '../../../state/jobText';
import { timeText } from '../../../state/laterTime';
import { attentionOf, checkStateOf, listOf, newestFirst, phaseOf, stageOf } from '../../../state/threadList';
import { likelyFormerPath } from '../../../system/fs/movedWorkspaces';
import { command, JSON_FLAG, UsageError } from '../command';
import { harmlessLine } from './harmless';
import { shortId } from './ids';
import { err, out } from './output';
import { listFresh, outcomeText } from './seen';
import { currentWorkspace, findThreads, openWorkspace } from './workspaceLink';

const stateOf = (thread: Thread): string =>
  thread.status === 'archived' ? 'archived' : phaseOf(thread) === 'planReady' ? 'waiting' : phaseOf(thread);

function stageText(thread: Thread): string {
  const stage = stageOf(thread) ?? 'empty';
  const overlaps = thread.overlaps?.length ? `, overlaps with ${thread.overlaps.map(shortId).join(', ')}` : '';
  return (stage === 'empty' ? 'worktree' : stage) + overlaps;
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
  summary: "List this workspace's threads, and what each needs",
  flags: { all: { help: 'Also list the archived ones. The JSON always has them.' }, ...JSON_FLAG },
  async run({ json, all: withArchived }) {
    const all = newestFirst(listOf(await listFresh(await openWorkspace())));
    const shown = all.filter(({ status }) => withArchived ?? status !== 'archived');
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
      stage: stageOf(thread),
      overlaps: thread.worktree ? (thread.overlaps ?? []) : undefined,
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
    const agentWidth = Math.max(...shown.map(thread => agentOf(thread).length));
    for (const thread of json ? [] : shown) {
      const { id, displayName: name, lastActiveAt, worktree, sendAt } = thread;
      const attention = attentionOf(thread);
      const state = attention === 'review' || attention === 'failed' ? attention : stateOf(thread);
      const job = thread.runtime?.job;
      const outcome = job ? jobTitle(job.kind).toLowerCase() : outcomeText(thread);
      const due = sendAt ? `[scheduled for ${timeText(sendAt)}] ` : '';
      const title = `${outcome && `[${outcome}] `}${due}${worktree ? `[${stageText(thread)}] ` : ''}${harmlessLine(name ?? 'Untitled thread')}`;
      const line = `${shortId(id)}  ${state.padEnd(9)}${age(lastActiveAt).padStart(4)}  ${agentOf(thread).padEnd(agentWidth)}  ${title}`;
      const fitted = out.isTerminal && line.length > out.width ? `${line.slice(0, out.width - 1)}…` : line;
      out.line(fitted, state === 'waiting' ? 'yellow' : state === 'archived' ? 'dim' : undefined);
    }
    if (!json && shown.length < all.length) err.line(`--all adds ${all.length - shown.length} archived.`, 'dim');
    return 0;
  },
});

export const archive = command({
  summary: 'Put threads away, or bring them back',
  operands: { thread: 'many' },
  flags: { undo: { help: 'Bring archived threads back.' } },
  details: 'Archiving cancels a scheduled message, and --undo does not restore that.',
  examples: ['archive 81c2 3f2a', 'archive 81c2 --undo'],
  async run({ thread: prefixes, undo }) {
    if (prefixes.length === 0) throw new UsageError('archive needs THREAD.');
    const conversations = await openWorkspace();
    const { client } = conversations;
    for (const { id: threadId, worktree, displayName } of await findThreads(conversations, prefixes)) {
      if (!undo && worktree && !client.isBundled)
        throw new Error('This runtime removes a worktree along with its thread. Use discard for that.');
      await client.request(undo ? 'thread/unarchive' : 'thread/archive', { threadId });
      out.line(`${undo ? 'Unarchived' : 'Archived'}: ${harmlessLine(displayName ?? 'Untitled thread')}`);
    }
    return 0;
  },
});
