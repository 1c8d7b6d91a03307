// An agent's replay as a thread's turns, and which part of it the thread lacks. All of it is pure.
import { createHash } from 'node:crypto';
import { removeSecrets } from '../../system/logging/secrets';
import type { PastStep, PastTurn } from '../agents/agent';
import type { ReplayMark } from '../model';
import type { ItemBody } from '../history/model';
import { clip } from '../text';
import { callBody, commandBody, resultBody, subAgentBody, wordsBody } from '../turns/toolBodies';

const digestOf = (text: string): string => createHash('sha256').update(text).digest('base64url').slice(0, 16);

/** The place after the first `count` turns. */
export function markAfter(turns: PastTurn[], count: number, readAt: string): ReplayMark {
  const { text = '', steps = [] } = turns[count - 1] ?? {};
  return { turns: count, textLength: text.length, textDigest: digestOf(text), steps: steps.length, readAt };
}

/**
 * The turns after a mark, of which the first may be the rest of one that was still under way. Compacting or rewinding a
 * session moves the marked turn or removes it. Without it, they are those after the last message that `isKnown`.
 */
export function turnsAfter(turns: PastTurn[], mark: ReplayMark, isKnown: (text: string) => boolean): PastTurn[] {
  if (mark.turns === 0) return turns;
  const isMarked = (turn?: PastTurn): boolean =>
    !!turn && digestOf(turn.text.slice(0, mark.textLength)) === mark.textDigest;
  const index = turns.slice(0, mark.turns).findLastIndex(isMarked);
  const marked = turns[index];
  if (!marked) return turns.slice(turns.slice(0, mark.turns).findLastIndex(({ text }) => isKnown(text)) + 1);
  const rest = { text: marked.text.slice(mark.textLength).trim(), steps: marked.steps.slice(mark.steps) };
  return [...(rest.text || rest.steps.length > 0 ? [rest] : []), ...turns.slice(index + 1)];
}

export const shownText = (text: string): string => clip(removeSecrets(text.trim()));

export const messageBodies = ({ text }: PastTurn): ItemBody[] =>
  text.trim() ? [{ type: 'userMessage', input: [{ type: 'text', text: shownText(text) }], queued: false }] : [];

export function stepBodies(step: PastStep, root: string): ItemBody[] {
  if (step.type === 'subAgent') return [subAgentBody(step.subAgent)];
  if (step.type !== 'tool') return [wordsBody({ ...step, text: shownText(step.text) })];
  const { call } = step;
  const ending = call.status === 'completed' || call.status === 'failed' ? call.status : 'cancelled';
  const command = call.kind === 'command' ? [commandBody(call, root, ending)] : [];
  return [callBody(call, root), ...command, resultBody(call, root, ending)];
}
