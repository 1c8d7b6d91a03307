import { ReviewReader } from '../../../client/threads/reviewReader';
import { canForce, type UndoOutcome, type WriteOutcome } from '../../../protocol/changes';
import {
  heldByGitText,
  leftOutNotes,
  obstacleText,
  takenOffBranchText,
  type FileAction,
  wasMadeThere,
} from '../../../state/changeText';
import { nameSome } from '../../../state/fileNotes';
import { command, UsageError } from '../command';
import { harmlessLine } from './harmless';
import { byPrefix } from './ids';
import { runJob } from './jobs';
import { counted, err, out } from './output';
import { markSeen, markSeenIfShown } from './seen';
import { loadThread, reachBundledThread, reachThread, type ThreadLink } from './workspaceLink';

async function turnIdOf({ client, threadId }: ThreadLink, prefix: string | undefined): Promise<string | undefined> {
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

/** Gives whether there was anything to say. */
export function sayLeftOut(outcome: Partial<WriteOutcome>, action: FileAction): boolean {
  const notes = leftOutNotes(outcome, action);
  for (const { heading, files } of notes) err.note({ heading, files: nameSome(files) }, 'yellow');
  const made = outcome.notWork?.find(wasMadeThere);
  if (made && action === 'patch')
    err.line(`commit, merge and publish take one along with: --include ${harmlessLine(made.path)}`, 'dim');
  return notes.length > 0;
}

/** Says how many files were written, or what stood in the way, and gives the exit code. */
export function report({ obstacles, written, copiesIn }: WriteOutcome, done: string, forceAdvice?: string): number {
  if (obstacles.length === 0) {
    out.line(`${done} ${counted(written, 'file')}.`);
    if (copiesIn) err.line(`Copies of what was replaced are in ${harmlessLine(copiesIn)}`, 'yellow');
    return 0;
  }
  const files = obstacles.map(obstacle => obstacleText(obstacle));
  err.note({ heading: 'Nothing was changed, because of these files:', files }, 'red');
  if (forceAdvice)
    err.line(`${obstacles.every(canForce) ? `${forceAdvice} ` : ''}--skip FILE, named as above, leaves one as it is.`);
  return 1;
}

/** The same for an undo or a redo, with what it left alone. */
export function reportRestore(outcome: WriteOutcome, done: string, forceAdvice?: string): number {
  const exitCode = report(outcome, done, forceAdvice);
  if (exitCode === 0) sayLeftOut(outcome, 'restore');
  return exitCode;
}

/** Every deletion is named, because the file may be somebody's who wrote it while a command of the agent's ran. */
function listUndone({ restored = [], deleted = [] }: UndoOutcome, isDryRun?: boolean): void {
  const notes = [
    { heading: isDryRun ? 'Would restore:' : 'Restored:', files: isDryRun ? restored : nameSome(restored) },
    { heading: isDryRun ? 'Would delete:' : 'Deleted, until you redo:', files: deleted },
  ];
  for (const note of notes) if (note.files.length > 0) (isDryRun ? out : err).note(note, isDryRun ? 'bold' : 'dim');
}

async function undoInGit({ client, threadId }: ThreadLink): Promise<number> {
  const outcome = await runJob(client, 'changes/undoInGit', { threadId });
  const { obstacles, written, commits, formerHead } = outcome;
  if (obstacles.length + written + commits === 0) throw new Error('Git holds no undone work that can be taken back.');
  if (formerHead) out.line(takenOffBranchText(formerHead));
  return written + obstacles.length > 0 ? reportRestore(outcome, 'Unstaged') : 0;
}

export const SKIP = {
  value: 'FILE',
  multiple: true,
  help: 'Leave this file as it is, by its path in the checkout.',
} as const;

/** A runtime without snapshots knows only what its tools reported. */
async function reportedPatch({ conversations, threadId }: ThreadLink, prefix: string | undefined): Promise<Buffer> {
  const thread = await loadThread(conversations, threadId);
  while (thread.transcript?.hasOlder) await thread.loadOlder();
  const { chunks = [], turns = {} } = thread.transcript ?? {};
  const all = [...new Set(chunks.flat().map(row => row.turnId))].map(id => ({ id, edits: turns[id]?.edits ?? [] }));
  const turn = prefix === undefined ? all.findLast(({ edits }) => edits.length > 0) : byPrefix(all, prefix, 'turn');
  const changes = turn?.edits.map(({ change }) => change) ?? [];
  sayLeftOut({ left: changes.flatMap(({ path, diff }) => (diff ? [] : path)) }, 'patch');
  return Buffer.from(changes.flatMap(({ diff }) => diff?.replace(/\n?$/, '\n') ?? []).join(''));
}

async function recordedPatch(link: ThreadLink, prefix: string | undefined, wholeThread: boolean): Promise<Buffer> {
  const { client, threadId, summary } = link;
  const scope = { threadId, turnId: await turnIdOf(link, prefix), againstBase: wholeThread && !!summary.worktree };
  const patch = await new ReviewReader(client, scope).patch(wholeThread);
  const hasLeftOut = sayLeftOut({ ...patch, left: patch.unrecorded }, 'patch');
  if (patch.bytes.length === 0 && !hasLeftOut)
    err.line(scope.againstBase ? 'No files were changed.' : 'No changes to files were recorded.');
  return patch.bytes;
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
    const link = await (all ? reachBundledThread : reachThread)(thread);
    const { isBundled } = link.client;
    const patch = await (isBundled ? recordedPatch(link, turn, !!all) : reportedPatch(link, turn));
    if (patch.length === 0 && !isBundled) err.line('No files were changed.');
    else if (out.isTerminal) out.diff(patch.toString());
    else out.stream.write(patch);
    await markSeenIfShown(link.conversations, link.threadId);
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
    'dry-run': { help: 'List what it would restore and delete, and change nothing.' },
    git: {
      help: 'After an undo: unstage its work, and take back its commits that are not pushed. It changes no file.',
    },
  },
  async run({ thread, turn, all, force, skip: keep, 'dry-run': isDryRun, git }) {
    if (git && (turn || all || force || isDryRun || keep?.length))
      throw new UsageError('--git follows an undo, and takes no other flag.');
    const link = await reachBundledThread(thread);
    if (git) return undoInGit(link);
    const { client, threadId } = link;
    const turnId = await turnIdOf(link, turn);
    const params = { threadId, turnId, all, force, keep };
    const outcome = await (isDryRun
      ? client.request('changes/previewUndo', params)
      : runJob(client, 'changes/undo', params));
    const isEmpty = outcome.turnIds.length === 0;
    const forceAdvice = '--force replaces them all the same, and redo brings them back.';
    if (!isEmpty && report(outcome, `${isDryRun ? 'Would undo' : 'Undid'} the changes to`, forceAdvice) !== 0) return 1;
    listUndone(outcome, isDryRun);
    sayLeftOut(outcome, 'restore');
    const again = `dotcraft-hub undo ${harmlessLine(thread)}`;
    if (outcome.meanwhile)
      err.line(`Take those back too with: ${again} --all${turn ? ` --turn ${harmlessLine(turn)}` : ''}`, 'dim');
    if (outcome.git) err.line(heldByGitText(outcome.git), 'yellow');
    if (outcome.git?.stagedFiles || outcome.git?.commits) err.line(`Take that back with: ${again} --git`, 'yellow');
    if (isEmpty) {
      const isBlocked = !turn && (outcome.meanwhile || outcome.left.length > 0);
      throw new Error(
        isBlocked
          ? 'The latest turn has no changes of its own to undo. Name an earlier one with --turn.'
          : 'There are no recorded changes to undo.',
      );
    }
    if (!isDryRun) await markSeen(link.conversations, threadId);
    return 0;
  },
});

export const redo = command({
  summary: 'Bring back what the last undo took away',
  operands: { thread: 'required' },
  flags: { force: { help: 'Replace files that clash, and keep copies of them.' }, skip: SKIP },
  async run({ thread, force, skip: keep }) {
    const { client, threadId } = await reachBundledThread(thread);
    const outcome = await runJob(client, 'changes/redo', { threadId, force, keep });
    return reportRestore(outcome, 'Redid the changes to', '--force replaces them all the same, and keeps copies.');
  },
});
