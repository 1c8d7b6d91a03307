// A running turn's side of recording: its first snapshot, and who else touched the checkout meanwhile.
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import { ifExists } from '../../../system/errors';
import { readStored, writeJsonFile } from '../../../system/fs/jsonFile';
import { canonicalPath, relativeInside } from '../../../system/fs/paths';
import type { Difference } from './difference';
import { runningTurnFile } from '../store/layout';
import {
  foldersOf,
  pathsOf,
  storedSnapshot,
  type Doubt,
  type Snapshot,
  type SnapshotFailure,
  type TurnRecord,
} from '../model';

/** The span's file is touched this often, so that its time tells when a process died. */
const PULSE_MS = 2000;
/** The pulse's gap, and the moments for which an agent outlives its AppServer. */
const DEATH_MARGIN_MS = 5000;

interface TurnAddress {
  threadId: string;
  turnId: string;
  /** The checkout's canonical path. */
  root: string;
}

interface Stored extends TurnAddress {
  version: 1;
  before: Snapshot;
  doubts: [string, Doubt][];
}

export class Span {
  before?: Snapshot;
  failure?: SnapshotFailure;
  /** Files that the agent says it edited. */
  readonly reported = new Set<string>();
  private readonly createdAt = Date.now();
  private readonly doubts = new Map<string, Doubt>();
  /** What each of the others says it edited. */
  private readonly othersReports = new Set<Set<string>>();
  private readonly file: string;
  private pulse?: NodeJS.Timeout;
  private diedAt?: number;

  constructor(
    store: string,
    readonly address: TurnAddress,
  ) {
    this.file = runningTurnFile(store, address.turnId);
  }

  /** A span that an earlier process left open. */
  static leftOver(store: string, file: string): Span | undefined {
    const stored = readStored(file, z.looseObject({ version: z.literal(1), before: storedSnapshot })).value as
      Stored | undefined;
    if (!stored) return undefined;
    const { threadId, turnId, root } = stored;
    const span = new Span(store, { threadId, turnId, root });
    [span.before, span.diedAt] = [stored.before, fs.statSync(file).mtimeMs];
    for (const [name, doubt] of stored.doubts) span.doubts.set(name, doubt);
    return span;
  }

  /** True once the first snapshot is taken or has failed. */
  get hasStarted(): boolean {
    return !!(this.before ?? this.failure);
  }

  open(before: Snapshot): void {
    this.save(before);
    this.before = before;
    this.pulse = setInterval(() => fs.utimes(this.file, new Date(), new Date(), () => {}), PULSE_MS).unref();
  }

  noteEdited(file: string): void {
    const name = this.nameOf(file);
    if (name) this.reported.add(name);
  }

  noteSaved(file: string): void {
    const name = this.nameOf(file);
    if (name && this.before) this.doubt([name], 'savedInEditor');
  }

  /** These files changed while somebody else was at work too, who claims `theirs`. */
  noteOverlap(files: string[], theirs: Set<string>): void {
    this.othersReports.add(theirs);
    this.doubt(files, 'otherThread');
  }

  recordOf({ changes, unrecorded, ownerOnly }: Difference): TurnRecord {
    const { turnId, root } = this.address;
    const files = changes.flatMap(pathsOf);
    const doubts = files.flatMap((file): [string, Doubt][] => {
      const doubt = this.doubts.get(file) ?? (this.changedAfterDeath(file) ? 'afterCrash' : undefined);
      return doubt ? [[file, doubt]] : [];
    });
    const authors = doubts.flatMap(([file, doubt]): TurnRecord['authors'] => {
      const [isOwn, isOthers] = [this.reported.has(file), [...this.othersReports].some(theirs => theirs.has(file))];
      return doubt !== 'otherThread' || isOwn === isOthers ? [] : [[file, isOwn ? 'own' : 'other']];
    });
    const times = { startedAt: this.before?.takenAt ?? this.createdAt, endedAt: Date.now() };
    return { turnId, root, ...times, changes, unrecorded, ownerOnly, doubts, authors, failure: this.failure };
  }

  close(): void {
    clearInterval(this.pulse);
    fs.rmSync(this.file, { force: true });
  }

  private nameOf(file: string): string | undefined {
    const { root } = this.address;
    return relativeInside(root, canonicalPath(path.resolve(root, file)))?.replaceAll(path.sep, '/');
  }

  private doubt(files: string[], doubt: Doubt): void {
    const fresh = files.filter(file => this.doubts.get(file) !== doubt && this.doubts.get(file) !== 'savedInEditor');
    for (const file of fresh) this.doubts.set(file, doubt);
    try {
      if (fresh.length > 0 && this.before && !this.diedAt) this.save(this.before);
    } catch {
      // Only a crash would miss them.
    }
  }

  /** A deleted file is dated by the nearest folder that is left. */
  private changedAfterDeath(file: string): boolean {
    if (!this.diedAt) return false;
    for (const name of [file, ...foldersOf(file).reverse(), '']) {
      const stat = ifExists(() => fs.lstatSync(path.join(this.address.root, name)));
      if (stat) return stat.ctimeMs > this.diedAt + DEATH_MARGIN_MS;
    }
    return true;
  }

  private save(before: Snapshot): void {
    writeJsonFile(this.file, { version: 1, ...this.address, before, doubts: [...this.doubts] } satisfies Stored);
  }
}
