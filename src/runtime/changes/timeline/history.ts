// One thread's part of a timeline, as it stands after all of its entries.
import { pathsOf, type Edit } from '../model';
import type { AgentNote, Entry, RestoreEntry, Revision, TurnEntry } from './entries';

export interface RecordedTurn extends TurnEntry {
  isExpired?: boolean;
}

/** A restore that can be taken back, with the edits as they were listed before it. */
export interface Reversible extends RestoreEntry {
  replaced: { turnId: string; index: number; edit: Edit }[];
}

export class ThreadHistory {
  /** Oldest first. */
  readonly turns: RecordedTurn[] = [];
  /** Undos and reverts, and merges, each with the latest last. */
  redoable: Reversible[] = [];
  merges: Reversible[] = [];
  pendingAgentNotes: AgentNote[] = [];
  /** Grows with each entry, so that what was worked out from an earlier state can be told. */
  revision = 0;
  readonly restoreIds = new Set<string>();

  turn(turnId: string): RecordedTurn | undefined {
    return this.turns.findLast(turn => turn.turnId === turnId);
  }

  apply(entry: Entry): void {
    this.revision++;
    switch (entry.type) {
      case 'turn':
        return void this.turns.push({ ...entry, edits: [...entry.edits] });
      case 'later':
        for (const edit of entry.edits) this.turns.at(-1)?.edits.push(edit);
        return;
      case 'revision':
        return void this.revise(entry.revisions);
      case 'told':
        return void (this.pendingAgentNotes = entry.pending);
      case 'expired':
        Object.assign(this.turn(entry.id) ?? {}, { isExpired: true });
        this.redoable = this.redoable.filter(({ id }) => id !== entry.id);
        this.merges = this.merges.filter(({ id }) => id !== entry.id);
        return;
      case 'restore':
        return this.restore(entry);
    }
  }

  private restore(entry: RestoreEntry): void {
    const { action, writes, reverses } = entry;
    const paths = writes.map(write => write.path);
    const stack = action === 'merge' || action === 'unmerge' ? this.merges : this.redoable;
    this.restoreIds.add(entry.id);
    if (!reverses) {
      const replaced = this.revise(entry.revisions);
      if (writes.length > 0) stack.push({ ...entry, replaced });
      if (action === 'undo' || action === 'revert') this.pendingAgentNotes.push({ action, paths });
      return;
    }
    const last = stack.at(-1)?.id === reverses ? stack.pop() : undefined;
    if (!last) return;
    const kept = new Set(entry.kept);
    const isKept = ({ edit }: { edit: Edit }): boolean => pathsOf(edit).some(path => kept.has(path));
    for (const { turnId, index, edit } of last.replaced.filter(item => !isKept(item)))
      this.turn(turnId)?.edits.splice(index, 1, edit);
    // What was passed over can still be had back.
    const rest = last.writes.filter(write => kept.has(write.path));
    if (rest.length > 0) stack.push({ ...last, writes: rest, replaced: last.replaced.filter(isKept) });
    if (action !== 'redo') return;
    // An agent that has not heard of the undo need hear of neither.
    if (rest.length === 0 && this.pendingAgentNotes.at(-1)?.action === last.action) this.pendingAgentNotes.pop();
    else this.pendingAgentNotes.push({ action, paths });
  }

  private revise(revisions: Revision[]): Reversible['replaced'] {
    return revisions.flatMap(([turnId, index, values]) => {
      const edits = this.turn(turnId)?.edits;
      const edit = edits?.[index];
      if (!edit) return [];
      edits[index] = { ...edit, ...values };
      return { turnId, index, edit };
    });
  }
}
