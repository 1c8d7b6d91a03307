import type { Chunks, Row } from '../../../state/rows';
import { isTurnOver, textOf, type Transcript } from '../../../state/transcript';

/** The first and the last may hold other turns' rows too. */
function chunksOf({ chunks }: Transcript, turnId: string): Chunks {
  const first = chunks.findLastIndex(chunk => chunk[0]?.turnId !== turnId && chunk.some(row => row.turnId === turnId));
  return chunks.slice(Math.max(0, first));
}

const rowsIn = (chunks: Chunks, turnId: string): Row[] => chunks.flat().filter(row => row.turnId === turnId);
const isStreaming = ({ items }: Row): boolean => Object.values(items).some(({ completed }) => !completed);

export const answerOf = (transcript: Transcript, turnId: string): string =>
  rowsIn(chunksOf(transcript, turnId), turnId)
    .flatMap(({ items }) => (items.agentMessage ? textOf(transcript.live, items.agentMessage) : []))
    .filter(Boolean)
    .join('\n\n');

/** Spares a printer the rows that it has seen, or each event of a long turn would cost as much as all before it. */
export class ChangedRows {
  /** A chunk that changes is replaced. */
  private readonly seen = new WeakSet<readonly Row[]>();

  of(transcript: Transcript, turnId: string): Row[] {
    const isOver = isTurnOver(transcript.turns[turnId]?.status);
    const changed = chunksOf(transcript, turnId).filter(chunk => isOver || !this.seen.has(chunk));
    for (const chunk of changed) if (!chunk.some(isStreaming)) this.seen.add(chunk);
    return rowsIn(changed, turnId);
  }
}
