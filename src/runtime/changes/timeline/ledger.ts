// What each thread's turns changed, on disk: a file per turn, and one for what was undone since.
import fs from 'node:fs';
import path from 'node:path';
import { LRUCache } from 'lru-cache';
import * as z from 'zod/mini';
import { ifExists } from '../../../system/errors';
import { readStored, writeJsonFile } from '../../../system/fs/jsonFile';
import { Refusal } from '../../errors';
import type { LedgerState, TurnRecord } from '../model';

const VERSION = 1;
const STATE_FILE = 'state.json';
const MAX_CACHED = 64;

/** A turn with what is left of its changes. */
export interface ListedTurn extends TurnRecord {
  state: 'applied' | 'undone' | 'expired' | 'unrecorded';
}

export class Ledger {
  constructor(
    readonly records: TurnRecord[],
    readonly state: LedgerState,
    readonly isDamaged: boolean,
  ) {}

  /** Oldest first. */
  get turns(): ListedTurn[] {
    const [undone, expired] = [new Set(this.state.undone), new Set(this.state.expired)];
    return this.records.map(record => {
      const { turnId, failure, changes } = record;
      const state = failure
        ? 'unrecorded'
        : undone.has(turnId)
          ? 'undone'
          : expired.has(turnId)
            ? 'expired'
            : 'applied';
      return { ...record, state, changes: this.state.revised[turnId] ?? changes };
    });
  }

  /** The turns whose changes stand, and can be read. */
  get applied(): ListedTurn[] {
    return this.turns.filter(turn => turn.state === 'applied' && turn.changes.length > 0);
  }

  /** The turn that is meant when none is named. One that left nothing to undo must not let an earlier one stand in. */
  latest(isCandidate: (turn: ListedTurn) => boolean): ListedTurn | undefined {
    if (this.isDamaged) throw new Refusal('unreadable', 'The record of one of the turns is damaged. Name a turn.');
    return this.turns.findLast(turn => isCandidate(turn) && (turn.failure || turn.changes[0] || turn.unrecorded[0]));
  }

  /** Refuses a turn whose content is not there. Undefined for one that touched nothing. */
  readable(turnId: string): ListedTurn | undefined {
    const turn = this.turns.find(other => other.turnId === turnId);
    if (turn?.failure) throw new Refusal('invalid', `The turn's changes were not recorded. ${turn.failure.message}`);
    if (this.state.expired.includes(turnId))
      throw new Refusal('invalid', "The turn's snapshots are no longer kept, so only its list of files is left.");
    return turn;
  }
}

export class Ledgers {
  private readonly folder: string;
  private readonly cached = new LRUCache<string, Ledger>({ max: MAX_CACHED });

  constructor(store: string) {
    this.folder = path.join(store, 'threads');
  }

  /** With `since`, only those that have been written after that time. */
  threadIds(since = 0): string[] {
    const writtenAt = (id: string): number => ifExists(() => fs.statSync(path.join(this.folder, id)).mtimeMs) ?? 0;
    return (ifExists(() => fs.readdirSync(this.folder)) ?? []).filter(id => since === 0 || writtenAt(id) >= since);
  }

  of(threadId: string): Ledger {
    const ledger = this.cached.get(threadId) ?? this.load(threadId);
    this.cached.set(threadId, ledger);
    return ledger;
  }

  /** On a full disk the record is at least known until it leaves memory. */
  addTurn(threadId: string, record: TurnRecord): void {
    const { records, state, isDamaged } = this.of(threadId);
    const others = records.filter(other => other.turnId !== record.turnId);
    this.cached.set(threadId, new Ledger([...others, record], state, isDamaged));
    writeJsonFile(path.join(this.folder, threadId, `${record.turnId}.json`), { version: VERSION, ...record });
  }

  setState(threadId: string, state: LedgerState): void {
    writeJsonFile(path.join(this.folder, threadId, STATE_FILE), { ...state, version: VERSION }, 'durable');
    const { records, isDamaged } = this.of(threadId);
    this.cached.set(threadId, new Ledger(records, state, isDamaged));
  }

  /** False when the thread had nothing. */
  remove(threadId: string): boolean {
    this.cached.delete(threadId);
    const existed = fs.existsSync(path.join(this.folder, threadId));
    fs.rmSync(path.join(this.folder, threadId), { recursive: true, force: true });
    return existed;
  }

  private load(threadId: string): Ledger {
    const folder = path.join(this.folder, threadId);
    const read = <T>(name: string): T | undefined => {
      const stored = readStored(path.join(folder, name), z.looseObject({ version: z.number() })).value;
      if (stored && stored.version !== VERSION)
        throw new Refusal('unreadable', "A newer version recorded this thread's changes. Update the extension.");
      return stored as T | undefined;
    };
    const names = (ifExists(() => fs.readdirSync(folder)) ?? []).filter(name => /^turn_.*\.json$/.test(name));
    const records = names.flatMap(name => read<TurnRecord>(name) ?? []);
    return new Ledger(
      records.sort((a, b) => a.startedAt - b.startedAt),
      read<LedgerState>(STATE_FILE) ?? { undone: [], expired: [], revised: {}, takebacks: [], untold: [] },
      records.length < names.length,
    );
  }
}
