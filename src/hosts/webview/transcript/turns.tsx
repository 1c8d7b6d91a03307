import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import type { ChatView, RecordedChanges } from '../../../state/chatMessages';
import { outline } from '../../../state/outline';
import { isBusy } from '../../../state/threadList';
import { runningTurnId, type Transcript } from '../../../state/transcript';
import { TurnView } from './turnView';

/** The browser lays out and paints a group as one box, which keeps a delta's cost apart from the number of turns. */
const GROUP_SIZE = 25;

/** A turn keeps its number, and with it its group and its elements, when others come before or after it. */
function groupTurns(turnIds: string[], numbers: Map<string, number>): Map<number, string[]> {
  const anchor = turnIds.findIndex(id => numbers.has(id));
  const offset = anchor < 0 ? 0 : (numbers.get(turnIds[anchor] ?? '') ?? 0) - anchor;
  const groups = new Map<number, string[]>();
  turnIds.forEach((id, index) => {
    numbers.set(id, index + offset);
    const group = Math.floor((index + offset) / GROUP_SIZE);
    if (!groups.get(group)?.push(id)) groups.set(group, [id]);
  });
  return groups;
}

interface Props {
  transcript: Transcript;
  view: ChatView;
  changes?: RecordedChanges;
  revealedKey?: string;
  isAway: () => boolean;
}

export function Turns({ transcript, view, changes, revealedKey, isAway }: Props): VNode {
  const { chunks, turns, lastTurnId } = transcript;
  const segments = outline(chunks, lastTurnId);
  const numbers = useRef(new Map<string, number>());
  const recorded = new Map(changes?.turns.map(turn => [turn.turnId, turn]));
  const lastApplied = changes?.turns.findLast(({ state, fileCount }) => state === 'applied' && fileCount > 0);
  const canWrite = view.canSend && !isBusy(transcript.thread) && !runningTurnId(transcript);
  const draw = (turnId: string): VNode | undefined => {
    const [turn, own, isLast] = [turns[turnId], recorded.get(turnId), turnId === lastTurnId];
    return (
      turn && (
        <TurnView
          key={turnId}
          turnId={turnId}
          turn={turn}
          isLast={isLast}
          isAway={isAway}
          segments={segments.get(turnId) ?? []}
          connected={view.connected}
          canFork={view.can.fork}
          view={isLast && ['failed', 'cancelled'].includes(turn.status) ? view : undefined}
          revealedKey={revealedKey?.startsWith(`${turnId}/`) ? revealedKey : undefined}
          isRecorded={view.isBundled}
          recorded={own}
          canWrite={!!own && canWrite}
          canRedo={changes?.redo?.turnIds.includes(turnId) ?? false}
          hasLaterChanges={!!own && own !== lastApplied}
        />
      )
    );
  };
  return (
    <>
      {[...groupTurns([...segments.keys()], numbers.current)].map(([group, turnIds]) => (
        <div key={group} class="turns">
          {turnIds.map(draw)}
        </div>
      ))}
    </>
  );
}
