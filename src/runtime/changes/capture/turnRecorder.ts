// Records the turns of one checkout: a snapshot as each begins and ends, and more where two authors may meet in one file.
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
import { nameWithin, sight, type Sighting, type Times, type TurnActivity, type Window } from './activity';
import { failureOf } from './recorder';
import { emptyNotes, Recording } from './recording';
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
  activity: TurnActivity;
  stop: AbortSignal;
  /** The agent has begun by itself, and may have written already. */
  isUnprompted?: boolean;
}

/** What a running turn has done so far. */
export interface Progress {
  first: Snapshot;
  own: Edit[];
  hasChanged: boolean;
  /** Nobody else has changed a file that counts. */
  isAlone: boolean;
}

/** Neither method throws: a turn that cannot be recorded runs all the same. */
export interface TurnRecording {
  /** Undefined for a turn that is not being recorded. */
  soFar(): Promise<Progress | undefined>;
  end(): Promise<void>;
}

export class TurnRecorder {
  private readonly snapshots: Snapshots;
  private nextCut?: Promise<number>;
  private cutTimer?: NodeJS.Timeout;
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
    clearTimeout(this.cutTimer);
    const snapshot = await this.snapshots.take();
    this.lastTookMs = Date.now() - snapshot.takenAt;
    for (const recording of this.snapshots.recordings) recording.save();
    return snapshot;
  }

  async begin({ threadId, turnId, activity, stop, isUnprompted }: TurnStart): Promise<TurnRecording> {
    const { store, snapshots, root } = this;
    const release = store.hold();
    const recording = new Recording(
      store.options.folder,
      emptyNotes({ threadId, turnId, root, startedAt: Date.now() }),
      activity,
    );
    snapshots.add(recording);
    activity.listen({
      sighted: sighting => this.share(sighting, recording),
      cut: () => this.cut(),
      windowChanged: isOpen => {
        recording.save();
        this.cutAround(isOpen);
      },
    });
    const opening = this.queue(async () => {
      const first = (isUnprompted && snapshots.last) || (await this.take());
      if (!recording.failure && !stop.aborted) recording.start(first);
    });
    await this.waitFor(recording, opening, stop);
    const stopCutting = this.cutWhileThinking(recording, activity);
    const first = recording.notes.last;
    const soFar = async (): Promise<Progress | undefined> => {
      if (!first || recording.failure) return undefined;
      const entry = await this.queue(() => this.entrySoFar(recording)).catch(() => undefined);
      if (!entry) return undefined;
      const own = entry.edits.filter(({ author }) => author === 'turn');
      const isAlone = entry.edits.every(({ author, ignored }) => author === 'turn' || ignored);
      return { first, own, isAlone, hasChanged: own.length + entry.unrecorded.length > 0 };
    };
    const end = async (): Promise<void> => {
      stopCutting();
      activity.closeAll();
      const ending = recording.notes.last && !recording.failure ? this.queue(() => this.entryOf(recording)) : undefined;
      const entry = (ending && (await this.waitFor(recording, ending))) ?? recording.emptyEntry();
      this.record(recording, { ...entry, unrecorded: [...entry.unrecorded, ...activity.outside] });
      release();
    };
    return { soFar, end };
  }

  /** Runs a check between two snapshots, so that no turn takes its writes for its own. A snapshot may be missing. */
  async apart<T>(
    work: () => Promise<T>,
  ): Promise<{ result: T; before?: Snapshot; after?: Snapshot; byOthers: Set<string> }> {
    const { checks, recordings } = this.snapshots;
    const take = (): Promise<Snapshot | undefined> => this.queue(() => this.take()).catch(() => undefined);
    const before = await take();
    const window: Window = { start: (before?.takenAt ?? Date.now()) + 1 };
    const times: Times = { windows: [window], waits: [], isCheck: true };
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
      const { threadId = '', turnId = '' } = recording?.notes ?? {};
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
    const sighting = name === undefined ? undefined : sight(this.root, name);
    if (!sighting?.file) return;
    const { stat, bytes } = sighting.file;
    if (unsavedText === undefined) this.noteLateSave(sighting.path, bytes, Math.floor(stat.ctimeMs));
    // In another encoding, the text's bytes are not known.
    else if (!Buffer.from(bytes.toString()).equals(bytes)) return;
    const bom = bytes.toString('utf8', 0, 3) === '\uFEFF' ? '\uFEFF' : '';
    const saved = unsavedText === undefined ? bytes : Buffer.from(bom + unsavedText);
    this.share({ ...sighting, file: { stat, bytes: saved }, author: 'savedInEditor' });
  }

  noteWrites(writes: Delta[]): void {
    for (const byOthers of this.snapshots.checks.values()) for (const { path } of writes) byOthers.add(path);
    // A turn that the agent begins must not start from before them.
    if (!this.isRecording) this.snapshots.last = undefined;
    for (const recording of this.snapshots.recordings) if (recording.hasStarted) recording.addWrites(writes);
  }

  /** What one turn's tool wrote is another thread's to the rest. */
  private share(sighting: Sighting, source?: Recording): void {
    for (const byOthers of this.snapshots.checks.values()) byOthers.add(sighting.path);
    for (const recording of this.snapshots.recordings) {
      if (recording !== source && !recording.hasStarted) continue;
      const isOthers = recording !== source && sighting.author === 'turn';
      recording.addSighting(isOthers ? { ...sighting, author: 'otherThread' } : sighting);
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
  private async cut(): Promise<number> {
    const asked = Date.now();
    const cut = (this.nextCut ??= this.queue(async () => {
      this.nextCut = undefined;
      return this.isRecording ? (await this.take()).takenAt : asked;
    })).catch(() => asked);
    return (await settlesWithin(cut, MAX_ANSWER_DELAY_MS)) ? cut : asked;
  }

  /** Keeps a command's writes apart from those just before and after it, without slowing a turn that is quickly over. */
  private cutAround(isStart: boolean): void {
    const { cutAfterMs } = this.store.limits;
    if (isStart) {
      if (Date.now() - (this.snapshots.last?.takenAt ?? Infinity) > cutAfterMs) void this.cut();
      return;
    }
    clearTimeout(this.cutTimer);
    this.cutTimer = setTimeout(() => void this.cut(), cutAfterMs).unref();
  }

  /** Some agents announce a command only once it runs, too late for a snapshot of what the user wrote before it. */
  private cutWhileThinking(recording: Recording, activity: TurnActivity): () => void {
    const { thinkingCutMs } = this.store.limits;
    const timer = setInterval(() => {
      const pause = Math.min(this.lastTookMs * PAUSE_FACTOR, MAX_PAUSE_MS);
      const isDue = Date.now() - (this.snapshots.last?.takenAt ?? 0) >= pause;
      if (isDue && activity.isThinking && !recording.failure) void this.cut();
    }, thinkingCutMs).unref();
    return () => clearInterval(timer);
  }

  private async entrySoFar(recording: Recording): Promise<TurnEntry> {
    await this.take();
    return recording.entry(await this.store.objects(), this.snapshots.repository?.git);
  }

  private async entryOf(recording: Recording): Promise<TurnEntry> {
    clearTimeout(this.cutTimer);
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
        this.store.options.emit({ type: 'snapshotProgress', threadId: recording.notes.threadId, ...count }),
    }).catch((error: unknown) => void (recording.failure = failureOf(error)));
  }
}
