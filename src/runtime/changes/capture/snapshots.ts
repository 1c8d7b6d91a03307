// Records turns: a snapshot as each begins and ends, and the difference in its thread's ledger.
import fs from 'node:fs';
import { errorMessage } from '../../../system/errors';
import { Git } from '../../../system/process/git';
import { differenceOf, type Difference } from './difference';
import type { ChangeStore } from '../store/changeStore';
import { recorderFolder, runningTurnFiles } from '../store/layout';
import { SnapshotError, type Snapshot, type SnapshotFailure } from '../model';
import { isDiskFull, Recorder } from './recorder';
import { Span } from './span';
import { UserRepository } from './userRepository';
import type { Count } from './waiting';

const NOTHING: Difference = { changes: [], unrecorded: [], ownerOnly: [] };

export function failureOf(error: unknown): SnapshotFailure {
  if (error instanceof SnapshotError) return { kind: error.kind, message: error.message };
  if (isDiskFull(error)) return { kind: 'diskFull', message: 'The disk is full.' };
  return { kind: 'failed', message: errorMessage(error) };
}

/** Its caller runs one of its async methods at a time. */
export class Snapshots {
  readonly spans = new Set<Span>();
  progress?: Count;
  private current?: { recorder: Recorder; inRepository: boolean };

  constructor(
    private readonly store: ChangeStore,
    private readonly root: string,
  ) {}

  async take(): Promise<Snapshot> {
    const open = [...this.spans].filter(span => span.hasStarted);
    const recorder = await this.recorder(open.length === 0);
    const { snapshot, changed } = await recorder.snapshot(
      open.length === 0,
      (done, total) => (this.progress = { done, total }),
    );
    for (const span of open) for (const other of open) if (other !== span) span.noteOverlap(changed, other.reported);
    return snapshot;
  }

  async differenceAt(span: Span): Promise<Difference | undefined> {
    if (!span.before || span.failure) return undefined;
    const after = await this.take();
    return differenceOf(await this.store.objects(), span.before, after, [...span.reported]);
  }

  record(span: Span, difference = NOTHING): void {
    const {
      ledgers,
      options: { log },
    } = this.store;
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
    if (hasNews) this.store.changed(threadId);
  }

  /** Ends the turns that an earlier process was recording. */
  async recover(): Promise<void> {
    const {
      ledgers,
      options: { folder },
    } = this.store;
    const spans = runningTurnFiles(folder)
      .flatMap(file => Span.leftOver(folder, file) ?? [])
      .filter(span => span.address.root === this.root);
    for (const span of spans) this.spans.add(span);
    for (const span of spans) {
      const { threadId, turnId } = span.address;
      const isRecorded = ledgers.of(threadId).records.some(record => record.turnId === turnId);
      const failed = (error: unknown): undefined => void (span.failure = failureOf(error));
      this.record(span, isRecorded ? NOTHING : await this.differenceAt(span).catch(failed));
    }
  }

  /** A folder can become a repository, which is looked for between turns. */
  private async recorder(isQuiet: boolean): Promise<Recorder> {
    const { root, store } = this;
    // Tidying, or the user, may have removed what a recorder works in.
    const known = fs.existsSync(recorderFolder(store.options.folder, root)) ? this.current : undefined;
    if (known && (known.inRepository || !isQuiet)) return known.recorder;
    const objects = await store.objects();
    const repository = await UserRepository.containing(root, Git.forUser(objects.program, root, store.options.env));
    if (known && !repository) return known.recorder;
    this.current = { recorder: new Recorder(objects, root, repository, store.limits), inRepository: !!repository };
    return this.current.recorder;
  }
}
