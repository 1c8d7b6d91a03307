// What a client asks of the agent on the user's behalf, around a worktree.
import type { StayedOut } from '../protocol/threads';
import type { Setup, WorktreeWork } from '../protocol/worktrees';

const MAX_QUOTED_OUTPUT = 6000;

const resolvePrompt = ({ base, mergingWith = base, conflicts, operation = 'merge' }: WorktreeWork): string =>
  [
    `Resolve the conflicts with ${mergingWith}. A git ${operation} has stopped at them in this worktree:`,
    conflicts.map(file => `- ${file}`).join('\n'),
    'A file without conflict markers is not resolved for that: a merge editor may have saved it with neither side. ' +
      'The two sides are always in `git show :2:./FILE` and `git show :3:./FILE`, so read both in that case.',
    'Resolve each so that what both sides meant is kept, and remove the conflict markers. ' +
      (operation === 'merge'
        ? 'Where a file had no markers, or you delete it, run `git add` on it once it is right. Do not commit, and do not abort the merge.'
        : `Then add the files and run \`git ${operation} --continue\`. Do not abort it.`),
  ].join('\n\n');

/** After an update: its open conflicts, and the failure that has kept the work out. Empty if there is neither. */
export const mendPrompt = (work: WorktreeWork, stayedOut?: StayedOut | null): string =>
  [
    work.conflicts.length > 0 && resolvePrompt(work),
    stayedOut?.command &&
      `Make the check pass on ${work.base}. This work was not merged, because the check fails there with it. This worktree now has ${work.base}'s latest changes too. Keep what those meant.\n\n${stayedOut.message}`,
  ]
    .filter(Boolean)
    .join('\n\n');

export const fixSetupPrompt = ({ command = '', exitCode, outputTail = '' }: Setup, task: string): string =>
  [
    `This worktree's set-up command failed${exitCode ? ` with exit code ${exitCode}` : ''}:`,
    ...[command, outputTail.slice(-MAX_QUOTED_OUTPUT)].map(text => `~~~~\n${text.trim()}\n~~~~`),
    `Find the cause, and get the worktree ready to run.${task && ` Then do this:\n\n${task}`}`,
  ].join('\n\n');
