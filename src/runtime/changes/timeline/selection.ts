// Says what is a turn's. Review, the patch, undo, revert and staging all ask here.
import { Refusal } from '../../errors';
import { pathsOf, type Edit, type Reason } from '../model';
import type { RecordedTurn, ThreadHistory } from './history';

export interface PlacedEdit {
  turnId: string;
  index: number;
  edit: Edit;
}

export interface Selection {
  /** What stands of the turns' own work, oldest first. */
  own: PlacedEdit[];
  /** What others changed while the turns ran. */
  meanwhile: PlacedEdit[];
  /** The turns' own work that has been taken back. */
  undone: PlacedEdit[];
}

/** With `all`, what changed meanwhile counts as the turns' own. */
export function select(turns: RecordedTurn[], all = false): Selection {
  const selection: Selection = { own: [], meanwhile: [], undone: [] };
  for (const { turnId, edits } of turns) {
    for (const [index, edit] of edits.entries()) {
      const isOwn = all || edit.author === 'turn' || edit.included;
      selection[edit.state !== 'applied' ? 'undone' : isOwn ? 'own' : 'meanwhile'].push({ turnId, index, edit });
    }
  }
  return selection;
}

export const editsOf = (placed: PlacedEdit[]): Edit[] => placed.map(({ edit }) => edit);

/** Each file once, with the latest reason. */
export function reasonsOf(meanwhile: PlacedEdit[]): { path: string; reason: Reason }[] {
  const byPath = new Map(meanwhile.map(({ edit }) => [edit.path, edit.author as Reason]));
  return [...byPath].map(([path, reason]) => ({ path, reason }));
}

export const without = (placed: PlacedEdit[], files: string[] = []): PlacedEdit[] => {
  const kept = new Set(files);
  return placed.filter(({ edit }) => !pathsOf(edit).some(path => kept.has(path)));
};

/** The turns whose content is there. */
export const keptTurns = ({ turns }: ThreadHistory): RecordedTurn[] => turns.filter(turn => !turn.isExpired);

/** Refuses a turn whose content is not there. */
export function requireReadable(turn: RecordedTurn): RecordedTurn {
  if (turn.failure) throw new Refusal('invalid', `The turn's changes were not recorded. ${turn.failure.message}`);
  if (turn.isExpired)
    throw new Refusal('invalid', "The turn's snapshots are no longer kept, so only its list of files is left.");
  return turn;
}

/** Among what a turn has left unrecorded, a file outside the checkout has its absolute path. */
export const isOutside = (file: string): boolean => /^([/\\]|[a-z]:)/i.test(file);

/** Changes for these reasons may be the agent's after all. */
const UNSURE: Edit['author'][] = [
  'noToolRunning',
  'afterCrash',
  'ignoredFile',
  'movedIn',
  'otherThread',
  'openElsewhere',
];

/**
 * The turn that is meant when none is named: the latest that may have changed something. If nothing of it can be acted
 * on, an earlier one must not stand in for it.
 */
export function latestTurn({ turns }: ThreadHistory, purpose: 'read' | 'undo' | 'undoAll'): RecordedTurn | undefined {
  return turns.findLast(turn => {
    const { own, meanwhile, undone } = select([turn], purpose === 'undoAll');
    if (own.length > 0 || turn.failure) return true;
    if (undone.length > 0) return purpose === 'read';
    return !turn.unrecorded.every(isOutside) || meanwhile.some(({ edit }) => UNSURE.includes(edit.author));
  });
}
