import type { AppServerClient } from '../../../client/connection/appServerClient';
import { readStoredContent } from '../../../client/connection/storedContent';
import type { Conversations } from '../../../client/threads/conversations';
import { readWorktreePatch } from '../../../client/threads/worktreePatch';
import { watchWriting } from '../../../client/threads/writeFiles';
import { canForce, type LeftOut, type Obstacle, type WriteOutcome } from '../../../protocol/changes';
import { meanwhileText } from '../../../state/meanwhile';
import { command, UsageError } from '../command';
import { harmlessLine } from './harmless';
import { byPrefix } from './ids';
import { counted, err, out } from './output';
import { markSeen, markSeenIfShown } from './seen';
import { findThread, loadThread, openWorkspace, requireBundled } from './workspaceLink';

const MAX_NAMED = 20;

const REASONS: Record<Obstacle['reason'], string> = {
  clash: 'the same lines were changed since',
  unsaved: 'has unsaved changes in an editor',
  inTheWay: 'it is in use, or something that cannot be recorded is in its place',
  lost: 'its stored content is damaged',
};

interface Subject {
  conversations: Conversations;
  client: AppServerClient;
  threadId: string;
  isInWorktree: boolean;
}

async function subjectOf(prefix: string, needs?: 'turnChanges'): Promise<Subject> {
  const conversations = await openWorkspace();
  const { client } = conversations;
  if (needs) requireBundled(client);
  const { id: threadId, worktree } = await findThread(conversations, prefix);
  return { conversations, client, threadId, isInWorktree: !!worktree };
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

export function sayMeanwhile(what: string, { meanwhile }: LeftOut): void {
  if (meanwhile) err.line(`Changed meanwhile, and so ${what}:`, 'yellow');
  for (const { path, reason } of meanwhile?.slice(0, MAX_NAMED) ?? [])
    err.line(`  ${harmlessLine(path)}: ${meanwhileText(reason)}`);
  if (meanwhile && meanwhile.length > MAX_NAMED) err.line(`  and ${meanwhile.length - MAX_NAMED} more`);
}

export function report(outcome: WriteOutcome, done: string, advice?: string): number {
  const { obstacles, written, left, unchanged, copiesIn } = outcome;
  if (obstacles.length === 0) {
    out.line(`${done} ${counted(written, 'file')}.`);
    sayLeftOut('left alone', left);
    if (unchanged) err.line(`Already as they should be: ${harmlessLine(unchanged.join(', '))}`, 'dim');
    if (copiesIn) err.line(`Copies of what was replaced are in ${harmlessLine(copiesIn)}`, 'yellow');
    return 0;
  }
  err.line('Nothing was changed, because of these files:', 'red');
  for (const { path, reason } of obstacles) err.line(`  ${harmlessLine(path)}: ${REASONS[reason]}`);
  if (advice)
    err.line(`${obstacles.every(canForce) ? `${advice} ` : ''}--skip FILE, named as above, leaves one as it is.`);
  return 1;
}

/** Ctrl+C cancels, and the command still waits to say what happened. */
async function writing<T>({ client, threadId }: Subject, send: (operationId: string) => Promise<T>): Promise<T> {
  const cancel = new AbortController();
  const abort = (): void => cancel.abort();
  const show = (text: string): unknown => err.isTerminal && err.stream.write(`\r\x1b[K${text}`);
  const onProgress = (share: number): unknown =>
    show(`Going through the files: ${Math.round(share * 100)}%. Ctrl+C cancels.`);
  process.once('SIGINT', abort).once('SIGTERM', abort);
  try {
    return await watchWriting(client, threadId, { onProgress, cancelled: cancel.signal }, send);
  } finally {
    show('');
    process.off('SIGINT', abort).off('SIGTERM', abort);
  }
}

function sayGit(thread: string, { stagedFiles, commits, fixedCommits }: NonNullable<WriteOutcome['git']>): void {
  const held = [
    stagedFiles > 0 && counted(stagedFiles, 'staged file'),
    commits > 0 && counted(commits, 'commit'),
  ].filter(Boolean);
  if (held.length > 0)
    err.line(
      `Git still holds the work, in ${held.join(' and ')}. Take that back with: dotcraft-hub undo ${harmlessLine(thread)} --git`,
      'yellow',
    );
  if (fixedCommits > 0)
    err.line(`The work stays in ${counted(fixedCommits, 'commit')}, already pushed or with others on top.`, 'yellow');
}

async function undoInGit(subject: Subject): Promise<number> {
  const { client, threadId } = subject;
  const outcome = await writing(subject, operationId => client.request('changes/undoInGit', { threadId, operationId }));
  const { obstacles, written, commits, formerHead } = outcome;
  if (obstacles.length + written + commits === 0) throw new Error('Git holds no undone work that can be taken back.');
  if (formerHead)
    out.line(`Took ${counted(commits, 'commit')} off the branch, which was at ${formerHead.slice(0, 10)}.`);
  return written + obstacles.length > 0 ? report(outcome, 'Unstaged') : 0;
}

export const SKIP = {
  value: 'FILE',
  multiple: true,
  help: 'Leave this file as it is, by its path in the checkout.',
} as const;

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

async function recordedPatch(subject: Subject, prefix: string | undefined, wholeThread: boolean): Promise<Buffer> {
  const { client, threadId } = subject;
  const patch = await client.request('changes/patch', {
    threadId,
    turnId: await turnIdOf(subject, prefix),
    wholeThread,
  });
  sayLeftOut('not in the patch', patch.unrecorded);
  sayMeanwhile('not in the patch', patch);
  if (patch.withheld)
    err.line(`Ignored by git, and so not in the patch: ${harmlessLine(patch.withheld.join(', '))}`, 'yellow');
  const bytes = await readStoredContent(client, patch.contentId);
  if (bytes.length === 0 && !patch.meanwhile && !patch.withheld && patch.unrecorded.length === 0)
    err.line('No changes to files were recorded.');
  return bytes;
}

export const diff = command({
  summary: 'Print what a turn changed, as a patch for git apply',
  operands: { thread: 'required' },
  flags: {
    turn: { value: 'ID', help: 'By default, the last turn that changed files.' },
    all: { help: 'The whole thread. For a worktree, all its work against its base.' },
  },
  async run({ thread, turn, all }) {
    if (all && turn) throw new UsageError('--all is the whole thread, so it takes no --turn.');
    const subject = await subjectOf(thread, all ? 'turnChanges' : undefined);
    const isRecorded = subject.client.isBundled;
    const isBranch = all && subject.isInWorktree ;
    const patch = await (isBranch
      ? readWorktreePatch(subject.client, subject.threadId)
      : isRecorded
        ? recordedPatch(subject, turn, !!all)
        : reportedPatch(subject, turn));
    if (patch.length === 0 && (isBranch || !isRecorded)) err.line('No files were changed.');
    else if (out.isTerminal) out.diff(patch.toString());
    else out.stream.write(patch);
    await markSeenIfShown(subject.conversations, subject.threadId);
    return 0;
  },
});

export const undo = command({
  summary: "Take back a turn's own changes, and keep everybody else's",
  operands: { thread: 'required' },
  flags: {
    turn: { value: 'ID', help: 'By default, the latest that has changes to undo.' },
    all: { help: 'Also take back what changed meanwhile.' },
    force: { help: 'Replace files that clash. redo brings them back.' },
    skip: SKIP,
    git: {
      help: 'After an undo: unstage its work, and take back its commits that are not pushed. It changes no file.',
    },
  },
  async run({ thread, turn, all, force, skip: keep, git }) {
    if (git && (turn || all || force || keep?.length))
      throw new UsageError('--git follows an undo, and takes no other flag.');
    const subject = await subjectOf(thread, 'turnChanges');
    if (git) return undoInGit(subject);
    const { client, threadId } = subject;
    const turnId = await turnIdOf(subject, turn);
    const outcome = await writing(subject, operationId =>
      client.request('changes/undo', { threadId, turnId, all, force, keep, operationId }),
    );
    const isEmpty = outcome.turnIds.length === 0;
    const code = isEmpty
      ? 1
      : report(outcome, 'Undid the changes to', '--force replaces them all the same, and redo brings them back.');
    if (outcome.obstacles.length > 0) return code;
    if (!isEmpty) await markSeen(subject.conversations, threadId);
    if (isEmpty) sayLeftOut('left alone', outcome.left);
    sayMeanwhile('left alone', outcome);
    const again = `dotcraft-hub undo ${harmlessLine(thread)} --all${turn ? ` --turn ${harmlessLine(turn)}` : ''}`;
    if (outcome.meanwhile) err.line(`Take those back too with: ${again}`, 'dim');
    if (outcome.git) sayGit(thread, outcome.git);
    if (!isEmpty) return code;
    const isBlocked = !turn && (outcome.meanwhile || outcome.left.length > 0);
    throw new Error(
      isBlocked
        ? 'The latest turn has no changes of its own to undo. Name an earlier one with --turn.'
        : 'There are no recorded changes to undo.',
    );
  },
});

export const redo = command({
  summary: 'Bring back what the last undo took away',
  operands: { thread: 'required' },
  flags: { force: { help: 'Replace files that clash, and keep copies of them.' }, skip: SKIP },
  async run({ thread, force, skip: keep }) {
    const subject = await subjectOf(thread, 'turnChanges');
    const { client, threadId } = subject;
    const outcome = await writing(subject, operationId =>
      client.request('changes/redo', { threadId, force, keep, operationId }),
    );
    return report(outcome, 'Redid the changes to', '--force replaces them all the same, and keeps copies.');
  },
});
