// Records turns: a snapshot as each begins and ends, and the difference in its thread's ledger.
import fs from 'node:fs';
import { errorMessage } from '../../../system/errors';
import type { Git } from '../../../system/process/git';
import type { Log } from '../../../system/logging/logFile';
import { differenceOf, type Difference } from './difference';
import { openSpanFiles } from '../store/layout';
import type { Ledgers } from '../timeline/ledger';
import type { SnapshotLimits } from '../store/limits';
import { SnapshotError, type Snapshot, type SnapshotFailure } from '../model';
import type { ObjectStore } from '../store/objectStore';
import { isDiskFull, Recorder, recorderFolder, type Progress } from './recorder';
import { Span } from './span';
import { UserRepository } from './userRepository';

const NOTHING: Difference = { changes: [], unrecorded: [], ownerOnly: [] };

export function failureOf(error: unknown): SnapshotFailure {
  if (error instanceof SnapshotError) return { kind: error.kind, message: error.message };
  if (isDiskFull(error)) return { kind: 'diskFull', message: 'The disk is full.' };
  return { kind: 'failed', message: errorMessage(error) };
}

interface Surroundings {
  folder: string;
  ledgers: Ledgers;
  limits: SnapshotLimits;
  store: () => Promise<ObjectStore>;
  userGit: (root: string) => Promise<Git>;
  onProgress: (root: string, ...progress: Parameters<Progress>) => void;
  onRecorded: (threadId: string) => void;
  log: Log;
}

/** Its caller runs one of its async methods at a time. */
export class Snapshots {
  readonly spans = new Set<Span>();
  private readonly recorders = new Map<string, { recorder: Recorder; inRepository: boolean }>();

  constructor(private readonly around: Surroundings) {}

  spansIn(root: string): Span[] {
    return [...this.spans].filter(span => span.address.root === root);
  }

  async take(root: string): Promise<Snapshot> {
    const open = this.spansIn(root).filter(span => span.isOpen);
    const recorder = await this.recorderOf(root, open.length === 0);
    const { snapshot, changed } = await recorder.snapshot(open.length === 0, (done, total) =>
      this.around.onProgress(root, done, total),
    );
    for (const span of open) for (const other of open) if (other !== span) span.noteOverlap(changed, other.reported);
    return snapshot;
  }

  async differenceAt(span: Span): Promise<Difference | undefined> {
    if (!span.before || span.failure) return undefined;
    const after = await this.take(span.address.root);
    return differenceOf(await this.around.store(), span.before, after, [...span.reported]);
  }

  record(span: Span, difference = NOTHING): void {
    const { ledgers, log, onRecorded } = this.around;
    const { threadId, turnId } = span.address;
    this.spans.delete(span);
    if (span.failure) log(`${turnId} cannot be undone: ${span.failure.message}`);
    const hasNews = !!span.failure || difference.changes.length + difference.unrecorded.length > 0;
    try {
      try {
        if (hasNews) ledgers.addTurn(threadId, span.recordOf(difference));
      } finally {
        span.close();
      }
    } catch (error) {
      log(`The changes of ${turnId} could not be stored: ${errorMessage(error)}`);
    }
    if (hasNews) onRecorded(threadId);
  }

  /** Ends the turns that an earlier process was recording. */
  async recover(): Promise<void> {
    const { folder, ledgers } = this.around;
    const spans = openSpanFiles(folder).flatMap(file => Span.leftOver(folder, file) ?? []);
    for (const span of spans) this.spans.add(span);
    for (const span of spans) {
      const { threadId, turnId } = span.address;
      const isRecorded = ledgers.of(threadId).records.some(record => record.turnId === turnId);
      const failed = (error: unknown): undefined => void (span.failure = failureOf(error));
      this.record(span, isRecorded ? NOTHING : await this.differenceAt(span).catch(failed));
    }
  }

  /** A folder can become a repository, which is looked for between turns. */
  private async recorderOf(root: string, isQuiet: boolean): Promise<Recorder> {
    // Tidying, or the user, may have removed what a recorder works in.
    const known = fs.existsSync(recorderFolder(this.around.folder, root)) ? this.recorders.get(root) : undefined;
    if (known && (known.inRepository || !isQuiet)) return known.recorder;
    const store = await this.around.store();
    const repository = await UserRepository.around(root, await this.around.userGit(root));
    if (known && !repository) return known.recorder;
    const recorder = new Recorder(store, root, repository, this.around.limits);
    this.recorders.set(root, { recorder, inRepository: !!repository });
    return recorder;
  }
}
