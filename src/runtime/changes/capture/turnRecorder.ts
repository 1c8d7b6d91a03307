// Records the turns of one checkout: a snapshot as each begins and ends, and checkpoints in between. Those keep two
// authors' changes to one file separate.
import fs from 'node:fs';
import type { LimitFunction } from 'p-limit';
import { settlesWithin } from '../../../system/async';
import { errorMessage } from '../../../system/errors';
import type { Delta, Edit, Snapshot } from '../model';
import { contentOf } from '../../git/diff';
import { contentIdOf } from '../../git/blobs';
import type { ChangeStore } from '../store/changeStore';
import { rootNamedIn, runningTurnFiles } from '../store/layout';
import type { TurnEntry } from '../timeline/entries';
import {
  nameWithin,
  observeFile,
  type Observation,
  type WorkTimes,
  type ToolMonitor,
  type WriteWindow,
} from './toolMonitor';
import { failureOf } from './recorder';
import { emptyState, Recording } from './recording';
import { Snapshots } from './snapshots';
import { waitForSnapshot } from './waiting';

/** An answer reaches the agent after this long, even if the snapshot before it is not done. */
const MAX_ANSWER_DELAY_MS = 10_000;
/** News of a save may come this long after the turn in which it was made. */
const LATE_SAVE_MS = 60_000;
/** While the agent thinks, snapshots pause for this many times what the last one took, up to the limit. */
const PAUSE_FACTOR = 10;
const MAX_PAUSE_MS = 10_000;

export interface TurnStart {
  threadId: string;
  turnId: string;
  monitor: ToolMonitor;
  stop: AbortSignal;
  /** The agent has begun by itself, and may have written already. */
  isUnprompted?: boolean;
}

/** What a running turn has done so far. */
export interface TurnSoFar {
  first: Snapshot;
  own: Edit[];
  hasChanged: boolean;
  /** Nobody else has changed a file that counts. */
  isAlone: boolean;
}

/** Neither method throws: a turn that cannot be recorded runs all the same. */
export interface TurnRecording {
  /** Undefined for a turn that is not being recorded. */
  soFar(): Promise<TurnSoFar | undefined>;
  end(): Promise<void>;
}

export class TurnRecorder {
  private readonly snapshots: Snapshots;
  private nextCheckpoint?: Promise<number>;
  private checkpointTimer?: NodeJS.Timeout;
  private lastTookMs = 0;

  constructor(
    private readonly store: ChangeStore,
    private readonly root: string,
    private readonly queue: LimitFunction,
  ) {
    this.snapshots = new Snapshots(store, root);
  }

  get isRecording(): boolean {
    return this.snapshots.recordings.size > 0;
  }

  /** To be called from the queue. */
  async take(): Promise<Snapshot> {
    clearTimeout(this.checkpointTimer);
    const snapshot = await this.snapshots.take();
    this.lastTookMs = Date.now() - snapshot.takenAt;
    for (const recording of this.snapshots.recordings) recording.save();
    return snapshot;
  }

  async begin({ threadId, turnId, monitor, stop, isUnprompted }: TurnStart): Promise<TurnRecording> {
    const { store, snapshots, root } = this;
    const release = store.hold();
    const recording = new Recording(
      store.options.folder,
      emptyState({ threadId, turnId, root, startedAt: Date.now() }),
      monitor,
    );
    snapshots.add(recording);
    monitor.listen({
      observed: observation => this.share(observation, recording),
      checkpoint: () => this.checkpoint(),
      windowChanged: isOpen => {
        recording.save();
        this.checkpointAroundCommand(isOpen);
      },
    });
    const opening = this.queue(async () => {
      const first = (isUnprompted && snapshots.last) || (await this.take());
      if (!recording.failure && !stop.aborted) recording.start(first);
    });
    await this.waitFor(recording, opening, stop);
    const stopCheckpoints = this.checkpointWhileThinking(recording, monitor);
    const first = recording.state.last;
    const soFar = async (): Promise<TurnSoFar | undefined> => {
      if (!first || recording.failure) return undefined;
      const entry = await this.queue(() => this.entrySoFar(recording)).catch(() => undefined);
      if (!entry) return undefined;
      const own = entry.edits.filter(({ author }) => author === 'turn');
      const isAlone = entry.edits.every(({ author, ignored }) => author === 'turn' || ignored);
      return { first, own, isAlone, hasChanged: own.length + entry.unrecorded.length > 0 };
    };
    const end = async (): Promise<void> => {
      stopCheckpoints();
      monitor.closeAll();
      const ending = recording.state.last && !recording.failure ? this.queue(() => this.entryOf(recording)) : undefined;
      const entry = (ending && (await this.waitFor(recording, ending))) ?? recording.emptyEntry();
      this.record(recording, { ...entry, unrecorded: [...entry.unrecorded, ...monitor.outside] });
      release();
    };
    return { soFar, end };
  }

  /** Runs a check between two snapshots, so that no turn takes its writes for its own. A snapshot may be missing. */
  async aroundCheck<T>(
    work: () => Promise<T>,
  ): Promise<{ result: T; before?: Snapshot; after?: Snapshot; byOthers: Set<string> }> {
    const { checks, recordings } = this.snapshots;
    const take = (): Promise<Snapshot | undefined> => this.queue(() => this.take()).catch(() => undefined);
    const before = await take();
    const window: WriteWindow = { start: (before?.takenAt ?? Date.now()) + 1 };
    const times: WorkTimes = { windows: [window], waits: [], isCheck: true };
    const byOthers = new Set<string>();
    checks.set(times, byOthers);
    for (const recording of recordings) {
      recording.others.add(times);
      recording.save();
    }
    try {
      const result = await work().finally(() => (window.end = Date.now()));
      return { result, before, after: await take(), byOthers };
    } finally {
      checks.delete(times);
    }
  }

  /** Ends the turns that an earlier process was recording. To be called from the queue. */
  async recover(): Promise<void> {
    const { folder } = this.store.options;
    const timeline = this.store.timeline(this.root);
    for (const file of runningTurnFiles(folder).filter(name => (rootNamedIn(name) ?? this.root) === this.root)) {
      const recording = Recording.leftOver(folder, file);
      const { threadId = '', turnId = '' } = recording?.state ?? {};
      if (!recording || timeline.of(threadId).turn(turnId)) {
        fs.rmSync(file, { force: true });
        continue;
      }
      this.snapshots.recordings.add(recording);
      const entry = await this.entryOf(recording).catch(
        (error: unknown) => void (recording.failure = failureOf(error)),
      );
      this.record(recording, entry ?? recording.emptyEntry());
    }
  }

  /** The user has saved this file in an editor, or is about to have this text of theirs saved along with an edit. */
  noteSaved(file: string, unsavedText?: string): void {
    const name = nameWithin(this.root, file);
    const observation = name === undefined ? undefined : observeFile(this.root, name);
    if (!observation?.file) return;
    const { stat, bytes } = observation.file;
    if (unsavedText === undefined) this.noteLateSave(observation.path, bytes, Math.floor(stat.ctimeMs));
    // In another encoding, the text's bytes are not known.
    else if (!Buffer.from(bytes.toString()).equals(bytes)) return;
    const bom = bytes.toString('utf8', 0, 3) === '\uFEFF' ? '\uFEFF' : '';
    const saved = unsavedText === undefined ? bytes : Buffer.from(bom + unsavedText);
    this.share({ ...observation, file: { stat, bytes: saved }, author: 'savedInEditor' });
  }

  noteWrites(writes: Delta[]): void {
    for (const byOthers of this.snapshots.checks.values()) for (const { path } of writes) byOthers.add(path);
    // A turn that the agent begins must not start from before them.
    if (!this.isRecording) this.snapshots.last = undefined;
    for (const recording of this.snapshots.recordings) if (recording.hasStarted) recording.addWrites(writes);
  }

  /** Tells every running turn. Only `source` counts the write as its own. */
  private share(observation: Observation, source?: Recording): void {
    for (const byOthers of this.snapshots.checks.values()) byOthers.add(observation.path);
    for (const recording of this.snapshots.recordings) {
      if (recording !== source && !recording.hasStarted) continue;
      const isOthers = recording !== source && observation.author === 'turn';
      recording.addObservation(isOthers ? { ...observation, author: 'otherThread' } : observation);
    }
  }

  private noteLateSave(path: string, bytes: Buffer, savedAt: number): void {
    const timeline = this.store.timeline(this.root);
    const id = contentIdOf(bytes);
    for (const [threadId, { turns }] of timeline.threads) {
      const turn = turns.findLast(({ startedAt, endedAt }) => startedAt <= savedAt && savedAt <= endedAt);
      if (!turn || Date.now() - turn.endedAt > LATE_SAVE_MS) continue;
      const index = turn.edits.findLastIndex(edit => edit.path === path && contentOf(edit.after ?? '') === id);
      if (index < 0 || turn.edits[index]?.reported || turn.edits[index]?.author === 'savedInEditor') continue;
      timeline.append({ type: 'revision', threadId, revisions: [[turn.turnId, index, { author: 'savedInEditor' }]] });
    }
  }

  /** Takes a snapshot within a turn, and gives its time. One that fails is made up for by the next. */
  private async checkpoint(): Promise<number> {
    const asked = Date.now();
    const taken = (this.nextCheckpoint ??= this.queue(async () => {
      this.nextCheckpoint = undefined;
      return this.isRecording ? (await this.take()).takenAt : asked;
    })).catch(() => asked);
    return (await settlesWithin(taken, MAX_ANSWER_DELAY_MS)) ? taken : asked;
  }

  /** Keeps a command's writes apart from those just before and after it, without slowing a turn that is quickly over. */
  private checkpointAroundCommand(isStart: boolean): void {
    const { checkpointAfterMs } = this.store.limits;
    if (isStart) {
      if (Date.now() - (this.snapshots.last?.takenAt ?? Infinity) > checkpointAfterMs) void this.checkpoint();
      return;
    }
    clearTimeout(this.checkpointTimer);
    this.checkpointTimer = setTimeout(() => void this.checkpoint(), checkpointAfterMs).unref();
  }

  /** Some agents announce a command only once it runs, too late for a snapshot of what the user wrote before it. */
  private checkpointWhileThinking(recording: Recording, monitor: ToolMonitor): () => void {
    const { thinkingCheckpointMs } = this.store.limits;
    const timer = setInterval(() => {
      const pause = Math.min(this.lastTookMs * PAUSE_FACTOR, MAX_PAUSE_MS);
      const isDue = Date.now() - (this.snapshots.last?.takenAt ?? 0) >= pause;
      if (isDue && monitor.isThinking && !recording.failure) void this.checkpoint();
    }, thinkingCheckpointMs).unref();
    return () => clearInterval(timer);
  }

  private async entrySoFar(recording: Recording): Promise<TurnEntry> {
    await this.take();
    return recording.entry(await this.store.objects(), this.snapshots.repository?.git);
  }

  private async entryOf(recording: Recording): Promise<TurnEntry> {
    clearTimeout(this.checkpointTimer);
    await this.snapshots.take();
    this.snapshots.recordings.delete(recording);
    return recording.entry(await this.store.objects(), this.snapshots.repository?.git);
  }

  private record(recording: Recording, entry: TurnEntry): void {
    const { log } = this.store.options;
    this.snapshots.recordings.delete(recording);
    recording.stop();
    if (entry.failure) log(`${entry.turnId} cannot be undone: ${entry.failure.message}`);
    try {
      this.store.timeline(this.root).appendOrKeep(entry);
      recording.remove();
    } catch (error) {
      log(`The changes of ${entry.turnId} could not be stored: ${errorMessage(error)}`);
    }
  }

  /** A failure is noted on the recording. */
  private waitFor<T>(recording: Recording, work: Promise<T>, stop?: AbortSignal): Promise<T | undefined> {
    return waitForSnapshot(work, {
      stop,
      waitMs: this.store.limits.waitMs,
      progress: () => this.snapshots.progress,
      report: count =>
        this.store.options.emit({ type: 'snapshotProgress', threadId: recording.state.threadId, ...count }),
    }).catch((error: unknown) => void (recording.failure = failureOf(error)));
  }
}
