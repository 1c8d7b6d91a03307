import type { AppServerClient } from '../../../client/connection/appServerClient';
import { readStoredContent } from '../../../client/connection/storedContent';
import type { Conversations } from '../../../client/threads/conversations';
import { discardWorktree } from '../../../client/threads/discardWorktree';
import { canForce, type Obstacle, type WriteOutcome } from '../../../protocol/changes';
import { hasUnmergedWork, type WorktreeStatus } from '../../../protocol/worktrees';
import { command } from '../command';
import { harmlessLine } from './harmless';
import { byPrefix } from './ids';
import { counted, err, out } from './output';
import { findThread, loadThread, openWorkspace } from './workspaceLink';

const REASONS: Record<Obstacle['reason'], string> = {
  clash: 'the same lines were changed since',
  unsaved: 'has unsaved changes in an editor',
  inTheWay: 'it is in use, or something that cannot be recorded is in its place',
  savedInEditor: 'you saved it while the turn ran',
  otherThread: 'changed while another thread was working',
  afterCrash: 'changed after the turn was cut off',
};

interface Subject {
  conversations: Conversations;
  client: AppServerClient;
  threadId: string;
}

async function subjectOf(prefix: string, needs?: 'turnChanges' | 'worktreeMerge' | 'gitWorktrees'): Promise<Subject> {
  const conversations = await openWorkspace();
  const { client } = conversations;
  if (needs && !client.server.capabilities[needs])
    throw new Error(
      `This workspace's runtime, ${client.server.serverInfo.name}, does not offer that. The bundled one does.`,
    );
  return { conversations, client, threadId: (await findThread(conversations, prefix)).id };
}

async function turnIdOf({ client, threadId }: Subject, prefix: string | undefined): Promise<string | undefined> {
  if (prefix === undefined) return undefined;
  const turns: { id: string }[] = [];
  let cursor: string | null | undefined;
  do {
    const page = await client.request('thread/turns/list', { threadId, cursor, limit: 100, itemsView: 'none' });
    turns.push(...page.data);
    cursor = page.data.length > 0 ? page.nextCursor : undefined;
  } while (cursor);
  return byPrefix(turns, prefix, 'turn').id;
}

function sayLeftOut(what: string, files: string[]): void {
  if (files.length > 0) err.line(`Not recorded, and so ${what}: ${harmlessLine(files.join(', '))}`, 'yellow');
}

function report({ obstacles, written, left }: WriteOutcome, done: string, advice?: string): number {
  if (obstacles.length === 0) {
    out.line(`${done} ${counted(written, 'file')}.`);
    sayLeftOut('left alone', left);
    return 0;
  }
  err.line('Nothing was changed, because of these files:', 'red');
  for (const { path, reason } of obstacles) err.line(`  ${harmlessLine(path)}: ${REASONS[reason]}`);
  if (advice && obstacles.every(canForce)) err.line(advice);
  return 1;
}

/** A runtime without snapshots knows only what its tools reported. */
async function reportedPatch({ conversations, threadId }: Subject, prefix: string | undefined): Promise<Buffer> {
  const thread = await loadThread(conversations, threadId);
  while (thread.transcript?.hasOlder) await thread.loadOlder();
  const { chunks = [], turns = {} } = thread.transcript ?? {};
  const all = [...new Set(chunks.flat().map(row => row.turnId))].map(id => ({ id, edits: turns[id]?.edits ?? [] }));
  const turn = prefix === undefined ? all.findLast(({ edits }) => edits.length > 0) : byPrefix(all, prefix, 'turn');
  const changes = turn?.edits.map(({ change }) => change) ?? [];
  sayLeftOut(
    'not in the patch',
    changes.flatMap(({ path, diff }) => (diff ? [] : path)),
  );
  return Buffer.from(changes.flatMap(({ diff }) => diff?.replace(/\n?$/, '\n') ?? []).join(''));
}

async function recordedPatch(subject: Subject, prefix: string | undefined): Promise<Buffer> {
  const { client, threadId } = subject;
  const patch = await client.request('changes/patch', { threadId, turnId: await turnIdOf(subject, prefix) });
  sayLeftOut('not in the patch', patch.unrecorded);
  return readStoredContent(client, patch.contentId);
}

export const diff = command({
  summary: 'Print what a turn changed, as a patch for git apply',
  operands: { thread: 'required' },
  flags: { turn: { value: 'ID', help: 'By default, the last turn that changed files.' } },
  async run({ thread, turn }) {
    const subject = await subjectOf(thread);
    const patch = await (subject.client.server.capabilities.turnChanges ? recordedPatch : reportedPatch)(subject, turn);
    if (patch.length === 0) err.line('No files were changed.');
    else if (out.isTerminal) out.diff(patch.toString());
    else out.stream.write(patch);
    return 0;
  },
});

export const undo = command({
  summary: "Take back a turn's changes, and keep later ones",
  operands: { thread: 'required' },
  flags: {
    turn: { value: 'ID', help: 'By default, the latest that has changes to undo.' },
    force: { help: 'Replace files that clash. redo brings them back.' },
  },
  async run({ thread, turn, force }) {
    const subject = await subjectOf(thread, 'turnChanges');
    const { client, threadId } = subject;
    const outcome = await client.request('changes/undo', { threadId, turnId: await turnIdOf(subject, turn), force });
    if (outcome.turnIds.length > 0)
      return report(outcome, 'Undid the changes to', '--force replaces them all the same, and redo brings them back.');
    sayLeftOut('left alone', outcome.left);
    throw new Error('There are no changes to undo.');
  },
});

export const redo = command({
  summary: 'Bring back what the last undo took away',
  operands: { thread: 'required' },
  async run({ thread }) {
    const { client, threadId } = await subjectOf(thread, 'turnChanges');
    return report(await client.request('changes/redo', { threadId }), 'Redid the changes to');
  },
});

export const merge = command({
  summary: "Bring a worktree thread's work into the folder, uncommitted",
  operands: { thread: 'required' },
  details: 'A clash changes nothing, and names the files.',
  async run({ thread }) {
    const { client, threadId } = await subjectOf(thread, 'worktreeMerge');
    const advice = 'Make these lines agree, in the folder or in the worktree, and merge again.';
    return report(await client.request('worktree/merge', { threadId }), 'Merged', advice);
  },
});

async function confirmLoss({ unmergedFiles = [], aheadCount }: WorktreeStatus): Promise<boolean> {
  err.line('The worktree holds work that is not merged:', 'yellow');
  for (const file of unmergedFiles) err.line(`  ${harmlessLine(file)}`);
  if (aheadCount > 0) err.line(`  ${counted(aheadCount, 'commit')}`);
  const { hasKeyboard, Keyboard } = await import('./keyboard');
  if (!hasKeyboard()) return false;
  const keyboard = new Keyboard();
  const typed = await keyboard.ask('Drop it for good? [y/N] ', new AbortController().signal);
  keyboard.close();
  return /^y(es)?$/i.test(typed?.trim() ?? '');
}

export const discard = command({
  summary: "Remove a thread's worktree and branch, and archive it",
  operands: { thread: 'required' },
  flags: { force: { help: 'Drop work that is not merged, without asking.' } },
  async run({ thread, force }) {
    const { conversations, client, threadId } = await subjectOf(thread, 'gitWorktrees');
    const { status } = await client.request('worktree/status', { threadId });
    if (hasUnmergedWork(status) && !force && !(await confirmLoss(status)))
      throw new Error('Nothing was removed. Merge it first, or pass --force.');
    await discardWorktree(conversations, status, !!force || hasUnmergedWork(status));
    out.line(`Removed ${status.path} and the branch ${status.branchName}.`);
    return 0;
  },
});
