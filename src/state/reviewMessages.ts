// What a client writes on the user's behalf around a review: comments, a request to a reviewer, and its findings.
import type { ThreadItem } from '../protocol/items';
import type { InputPart } from '../protocol/threads';
import type { CodeAnchor, Location } from './codeAnchor';
import { fenced } from './fenced';
import { nameSome } from './fileNotes';
import { shorten } from './toastRules';
import { english } from './translate';

const MAX_QUOTED_LINES = 40;
const MAX_TASK_LENGTH = 4000;
/** About 30,000 tokens, which leaves a reviewer room to read files. */
const MAX_DIFF_LENGTH = 120_000;
const MAX_NAMED_FILES = 200;

export interface PlacedComment extends Location {
  file: string;
  side: 'before' | 'after';
  anchor: Pick<CodeAnchor, 'code'>;
  text: string;
  /** It is on an edit that is being denied, and so was never made. */
  isOnProposal: boolean;
}

function quoted(code: string[]): string[] {
  const half = MAX_QUOTED_LINES / 2;
  const kept = code.length > MAX_QUOTED_LINES ? [...code.slice(0, half), '[…]', ...code.slice(-half)] : code;
  return kept.map(line => `> ${line}`);
}

function placeOf({ file, line, anchor, side, isFound, isOnProposal }: PlacedComment): string {
  const place = `${file}:${line + 1}${anchor.code.length > 1 ? `-${line + anchor.code.length}` : ''}`;
  if (side === 'before') return `${place} (before the ${isOnProposal ? 'proposed edit' : 'change'})`;
  if (isOnProposal) return `${place} (as proposed)`;
  return isFound ? place : `${place} (the file no longer has this code)`;
}

export function commentsMessage(comments: PlacedComment[]): string {
  const sorted = comments.toSorted((a, b) => a.file.localeCompare(b.file) || a.line - b.line);
  const subject = sorted.length === 1 ? 'this review comment' : `these ${sorted.length} review comments`;
  const denial = sorted.some(({ isOnProposal }) => isOnProposal) ? 'Your proposed edit was not made. ' : '';
  const entries = sorted.map((comment, index) =>
    [`${index + 1}. ${placeOf(comment)}`, ...quoted(comment.anchor.code), comment.text].join('\n'),
  );
  return [`${denial}Please address ${subject}.`, ...entries].join('\n\n');
}

/** The files of a patch that fit, whole and without binary content, and the header of each that does not. */
function withinLimit(patch: string): { diff: string; leftOut: string[] } {
  const leftOut: string[] = [];
  let diff = '';
  for (const section of patch.split(/^(?=diff --git )/m)) {
    const text = section.replace(/^GIT binary patch\n.*/ms, 'Binary file\n');
    if (diff.length + text.length <= MAX_DIFF_LENGTH) diff += text;
    else leftOut.push(text.slice(0, text.indexOf('\n')).replace(/^.* "?b\/|"$/g, ''));
  }
  return { diff, leftOut };
}

export function reviewRequest(task: string, patch: string): InputPart[] {
  const { diff, leftOut } = withinLimit(patch);
  const named = nameSome(leftOut, english, MAX_NAMED_FILES);
  const paragraphs = [
    'Review the attached changes, which another agent has made to the files here. Look for bugs, missed cases and ' +
      'anything that departs from the task. Change nothing, and propose no plan. Reply with your findings, the most ' +
      'serious first, each with its path and line, or say that you have none.',
    task && `Its task was:\n${quoted(shorten(task, MAX_TASK_LENGTH).split('\n')).join('\n')}`,
    leftOut.length > 0 && `${leftOut.length} more changed files did not fit. Read them yourself: ${named.join(', ')}`,
  ];
  return [paragraphs.filter(Boolean).join('\n\n'), `changes.diff\n${fenced(diff, 'diff')}`].map(text => ({
    type: 'text',
    text,
  }));
}

/** What the reviewer said in a turn, without its remarks on the way: all that follows its last tool call. */
export function findingsIn(items: ThreadItem[]): string {
  const lastAnswer = items.findLastIndex(({ type }) => type === 'agentMessage');
  const lastCall = items.slice(0, lastAnswer + 1).findLastIndex(({ type }) => type === 'toolCall');
  return items
    .slice(lastCall + 1)
    .flatMap(item => (item.type === 'agentMessage' && item.payload.text?.trim()) || [])
    .join('\n\n');
}

export const findingsMessage = (findings: string): string =>
  `Another agent has reviewed your changes. Check each finding, fix those that hold, and say why the others do not.\n\n${findings}`;
