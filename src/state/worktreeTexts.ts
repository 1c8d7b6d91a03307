// What a client writes on the user's behalf around a worktree: commit messages, and requests to the agent.
import type { Thread } from '../protocol/threads';
import type { Setup } from '../protocol/worktrees';

const MAX_SUBJECT_LENGTH = 72;
const MAX_QUOTED_OUTPUT = 6000;

/** The thread's name, as a subject line: its first sentence, cut between words. */
export function draftMessage(thread: Pick<Thread, 'displayName'> | undefined): string {
  const [sentence = ''] = (thread?.displayName ?? '')
    .replace(/^Fork \d+: /, '')
    .trim()
    .split(/\n|[.!?](?:\s|$)|[。！？]/);
  const isWhole = sentence.length <= MAX_SUBJECT_LENGTH && !sentence.endsWith('…');
  const subject = isWhole ? sentence : sentence.slice(0, MAX_SUBJECT_LENGTH + 1).replace(/[\s,;:]+\S*$|…$/, '');
  return (
    subject.replace(/^\p{Ll}(?=\p{Ll}*(\s|$))/u, first => first.toUpperCase()).trim() || "Commit a thread's changes"
  );
}

export const resolvePrompt = (base: string, conflicts: string[], operation = 'merge'): string =>
  [
    `A git ${operation} with ${base} has stopped at conflicts in this worktree:`,
    conflicts.map(file => `- ${file}`).join('\n'),
    'A file without conflict markers is not resolved for that: a merge editor may have saved it with neither side. ' +
      'The two sides are always in `git show :2:./FILE` and `git show :3:./FILE`, so read both in that case.',
    'Resolve each so that what both sides meant is kept, and remove the conflict markers. ' +
      (operation === 'merge'
        ? 'Where a file had no markers, or you delete it, run `git add` on it once it is right. Do not commit, and do not abort the merge.'
        : `Then add the files and run \`git ${operation} --continue\`. Do not abort it.`),
  ].join('\n\n');

export const fixSetupPrompt = ({ command = '', exitCode, outputTail = '' }: Setup, task: string): string =>
  [
    `This worktree's set-up command failed${exitCode ? ` with exit code ${exitCode}` : ''}:`,
    ...[command, outputTail.slice(-MAX_QUOTED_OUTPUT)].map(text => `~~~~\n${text.trim()}\n~~~~`),
    `Find the cause, and get the worktree ready to run.${task && ` Then do this:\n\n${task}`}`,
  ].join('\n\n');
