// What is known of one turn's files while it runs. It is kept on disk, so that the next process can end the turn.
import fs from 'node:fs';
import * as z from 'zod/mini';
import { attempt } from '../../../system/errors';
import { readStored, writeJsonFile } from '../../../system/fs/jsonFile';
import { hasExecutableBit, type Git } from '../../../system/process/git';
import { changesSomething, deltasOf, groupBy, isCovered, pathsOf } from '../model';
import { foldersOf } from '../../git/paths';
import { contentOf, modeOf, MODES, versionOf } from '../../git/diff';
import type { Access, Change, Delta, Edit, Snapshot, SnapshotFailure } from '../model';
import { Merger } from '../restore/merge';
import { contentIdOf } from '../../git/blobs';
import { runningTurnFile } from '../store/layout';
import type { ObjectStore } from '../store/objectStore';
import type { TurnEntry } from '../timeline/entries';
import { accessIn, accessOf } from './access';
import { sameText, type Observation, type WorkTimes } from './toolMonitor';
import { attribute, chainOf, renameGroups, type FileHistory, type FileState, type Step } from './attribution';
import { stepsOf, type Difference } from './difference';
import { applyHeadMoves, type HeadMove } from './headMoves';
import type { Capture } from './recorder';

/** The file is touched this often, so that its time tells when a process died. */
const HEARTBEAT_MS = 2000;
/** The heartbeat's gap, and the moments for which an agent outlives its AppServer. */
const DEATH_MARGIN_MS = 5000;
/** A turn that the agent begins starts from the last snapshot. What is older than this has nothing to do with it. */
const BEFORE_TURN_MS = 1000;

interface RecordingState {
  threadId: string;
  turnId: string;
  root: string;
  startedAt: number;
  last?: Snapshot;
  /** The time of the snapshot before `last`. */
  earlierAt?: number;
  starts: [path: string, FileState][];
  steps: Step[];
  /** The access that the folders of deleted files had. */
  folders: [path: string, Access][];
  ignored: string[];
  unrecorded: string[];
  headMoves: HeadMove[];
}

const lists = ['starts', 'steps', 'folders', 'ignored', 'unrecorded', 'headMoves', 'others'];
const storedState = z.looseObject({
  version: z.literal(2),
  threadId: z.string(),
  turnId: z.string(),
  root: z.string(),
  startedAt: z.number(),
  last: z.looseObject({ tree: z.string(), takenAt: z.number() }),
  own: z.looseObject({ windows: z.array(z.unknown()), waits: z.array(z.unknown()) }),
  ...Object.fromEntries(lists.map(name => [name, z.array(z.unknown())])),
});

export const emptyState = (
  address: Pick<RecordingState, 'threadId' | 'turnId' | 'root' | 'startedAt'>,
): RecordingState => ({ ...address, starts: [], steps: [], folders: [], ignored: [], unrecorded: [], headMoves: [] });

const timesOf = ({ windows, waits, isCheck }: WorkTimes): WorkTimes => ({ windows, waits, isCheck });

export class Recording {
  failure?: SnapshotFailure;
  readonly others = new Set<WorkTimes>();
  private readonly file: string;
  /** The bytes of observations, until a snapshot shows whether they are needed. */
  private readonly observedBytes = new Map<string, Buffer>();
  private compared: Change[] = [];
  private heartbeat?: NodeJS.Timeout;
  private diedAt?: number;

  constructor(
    store: string,
    readonly state: RecordingState,
    readonly times: WorkTimes,
  ) {
    this.file = runningTurnFile(store, state.turnId);
  }

  /** One that an earlier process left open. */
  static leftOver(store: string, file: string): Recording | undefined {
    const stored = readStored(file, storedState).value as
      (RecordingState & { own: WorkTimes; others: WorkTimes[] }) | undefined;
    if (!stored) return undefined;
    const recording = new Recording(store, stored, stored.own);
    recording.diedAt = fs.statSync(file).mtimeMs + DEATH_MARGIN_MS;
    for (const times of stored.others) recording.others.add(times);
    return recording;
  }

  /** True once the first snapshot is taken or has failed. */
  get hasStarted(): boolean {
    return !!(this.state.last ?? this.failure);
  }

  start(first: Snapshot): void {
    this.state.last = first;
    this.state.startedAt = Math.max(this.state.startedAt, first.takenAt);
    this.write();
    this.heartbeat = setInterval(() => fs.utimes(this.file, new Date(), new Date(), () => {}), HEARTBEAT_MS).unref();
  }

  save(): void {
    // The file is needed only after a crash, so a failure must not end the turn.
    if (this.heartbeat) attempt(() => this.write());
  }

  addObservation({ path, seenAt, file, author, replaced }: Observation): void {
    const earlier = this.state.steps.findLast(step => step.path === path)?.version;
    const runs = hasExecutableBit ? !!file && file.stat.mode & 0o100 : earlier && modeOf(earlier) === MODES.executable;
    const remember = (bytes: Buffer): string => {
      const id = contentIdOf(bytes);
      this.observedBytes.set(id, bytes);
      return versionOf(runs ? MODES.executable : MODES.file, id);
    };
    this.state.steps.push({
      path,
      seenAt,
      author,
      version: file ? remember(file.bytes) : null,
      access: file && accessOf(file.stat),
      changedAt: Math.max(Math.floor(file?.stat.ctimeMs ?? seenAt), this.state.last?.takenAt ?? 0),
      since: this.state.last?.takenAt ?? 0,
      replaced: replaced && remember(replaced),
    });
  }

  /** We wrote these ourselves, for another thread. */
  addWrites(writes: Delta[]): void {
    const now = Date.now();
    for (const { path, after } of writes)
      this.state.steps.push({ path, version: after, seenAt: now, changedAt: now, since: now, author: 'otherThread' });
  }

  async addSnapshot(store: ObjectStore, capture: Capture, difference: Difference, held: Set<string>): Promise<void> {
    const { state } = this;
    const [before, after] = [state.last, capture.snapshot];
    if (!before) return;
    const { deltas, unrecorded, compared } = difference;
    const known = new Set(state.starts.map(([path]) => path));
    for (const { path, before: version, beforeAccess: access } of deltas)
      if (!known.has(path)) state.starts.push([path, { version, access }]);
    for (const step of stepsOf(state.root, deltas, before, capture, state.startedAt))
      state.steps.push(held.has(step.path) ? { ...step, isOpenElsewhere: true } : step);

    const accessBefore = accessIn(before);
    for (const folder of new Set(deltas.flatMap(delta => (delta.after ? [] : foldersOf(delta.path))))) {
      const access = accessBefore(`${folder}/`);
      if (access) state.folders.unshift([folder, access]);
    }
    const changed = new Set(state.starts.map(([path]) => path));
    state.ignored = [...new Set([...state.ignored, ...before.ignored, ...after.ignored])].filter(file =>
      changed.has(file),
    );
    const wasAtWork = ({ windows }: WorkTimes): boolean =>
      windows.some(({ start, end = Infinity }) => start <= after.takenAt && end > before.takenAt);
    const isOnlyCheckRunning =
      !wasAtWork(this.times) && [...this.others].some(times => times.isCheck && wasAtWork(times));
    if (!isOnlyCheckRunning) state.unrecorded = [...new Set([...state.unrecorded, ...unrecorded])];
    if (after.head && after.head !== before.head) {
      state.headMoves.push({
        from: before.head,
        to: after.head,
        since: state.earlierAt ?? before.takenAt,
        start: before.takenAt,
        end: after.takenAt,
        seenAt: Date.now(),
        movedAt: after.headMovedAt,
      });
    }
    state.earlierAt = before.takenAt;
    state.last = after;
    if (compared.length > 0) this.compared = compared;
    await this.storeObserved(store, deltas, changed);
  }

  /** The turn as the timeline keeps it. `git` is the user's, in a repository. */
  async entry(store: ObjectStore, git: Git | undefined): Promise<TurnEntry> {
    const { state, times, diedAt } = this;
    const merger = new Merger(store);
    const steps = groupBy(state.steps, step => step.path);
    const files = new Map(
      state.starts.map(([path, start]) => [path, { start, chain: chainOf(start, steps.get(path) ?? []) }]),
    );
    for (const file of files.values()) await this.insertReplaced(file, merger);
    const commits = git ? await applyHeadMoves(git, merger, state.headMoves, files, times) : [];
    await merger.flush();

    const deltas = attribute([...files.values()], { own: times, others: [...this.others], diedAt }).filter(
      delta =>
        changesSomething(delta) && (delta.author === 'turn' || delta.changedAt >= state.startedAt - BEFORE_TURN_MS),
    );
    const ignored = new Set(state.ignored);
    const edits: [seenAt: number, Edit][] = [];
    for (const group of renameGroups(deltas, path => ignored.has(path))) {
      const byPath = new Map(group.map(delta => [delta.path, delta]));
      for (const change of await store.describe(
        group.map(delta => deltasOf(delta)).flat(),
        this.comparedIfSame(group),
      )) {
        const { author = 'turn', reported } = byPath.get(change.path) ?? {};
        const seenAt = Math.max(...pathsOf(change).map(path => byPath.get(path)?.seenAt ?? 0));
        edits.push([
          seenAt,
          {
            ...change,
            author,
            state: 'applied',
            ignored: ignored.has(change.path) || undefined,
            reported: reported || undefined,
          },
        ]);
      }
    }
    // An edit may lie deep in an ignored folder, where a snapshot sees nothing.
    const passedOver = new Map(state.last?.unrecorded);
    const unrecorded = new Set(times.windows.length > 0 ? state.unrecorded : []);
    for (const { path, author } of state.steps)
      if (author === 'turn' && isCovered(passedOver, path)) unrecorded.add(path);
    return {
      ...this.emptyEntry(),
      edits: edits.sort(([a], [b]) => a - b).map(([, edit]) => edit),
      unrecorded: [...unrecorded].sort(),
      folders: [...new Map(state.folders)],
      commits,
    };
  }

  emptyEntry(): TurnEntry {
    const { threadId, turnId, startedAt } = this.state;
    const nothing = { edits: [], unrecorded: [], folders: [], commits: [] };
    return { type: 'turn', threadId, turnId, startedAt, endedAt: Date.now(), ...nothing, failure: this.failure };
  }

  stop(): void {
    clearInterval(this.heartbeat);
    this.heartbeat = undefined;
  }

  remove(): void {
    fs.rmSync(this.file, { force: true });
  }

  /** Most observations show what a snapshot has stored anyway. Those of files that are not recorded are never stored. */
  private async storeObserved(store: ObjectStore, deltas: Delta[], changed: Set<string>): Promise<void> {
    const idsOf = (version: string | null | undefined): string[] => (version ? [contentOf(version)] : []);
    for (const { before, after } of deltas)
      for (const id of [...idsOf(before), ...idsOf(after)]) this.observedBytes.delete(id);
    const needed = this.state.steps
      .flatMap(({ path, version, replaced }) => (changed.has(path) ? [...idsOf(version), ...idsOf(replaced)] : []))
      .filter(id => this.observedBytes.has(id));
    await store.putAll([...new Set(needed)].flatMap(id => this.observedBytes.get(id) ?? []));
    for (const id of needed) this.observedBytes.delete(id);
  }

  /** Where the agent replaced something else than we last saw, somebody had changed the file before it. */
  private async insertReplaced({ start, chain }: FileHistory, { blobs }: Merger): Promise<void> {
    const textOf = async (version: string): Promise<string> => (await blobs.read(contentOf(version))).toString();
    for (const step of [...chain]) {
      const index = chain.indexOf(step);
      const { version, access } = chain[index - 1] ?? start;
      const { replaced, path, seenAt, changedAt } = step;
      if (!replaced || version === replaced || (version && sameText(await textOf(version), await textOf(replaced))))
        continue;
      chain.splice(index, 0, {
        path,
        version: replaced,
        access: access ?? step.access,
        seenAt: seenAt - 0.5,
        changedAt,
        since: step.since,
        isUndated: true,
        author: 'notAnEdit',
      });
    }
  }

  private comparedIfSame(deltas: Delta[]): Change[] | undefined {
    const keyOf = (all: Delta[]): string =>
      all
        .flatMap(({ path, before, after }) => (before === after ? [] : `${path}\0${before}${after}`))
        .sort()
        .join();
    return keyOf(deltas) === keyOf(this.compared.flatMap(deltasOf)) ? this.compared : undefined;
  }

  private write(): void {
    const isStored = ({ version, replaced }: Step): boolean =>
      !this.observedBytes.has(contentOf(version ?? '')) && !this.observedBytes.has(contentOf(replaced ?? ''));
    const [own, others] = [timesOf(this.times), [...this.others].map(timesOf)];
    writeJsonFile(this.file, { ...this.state, version: 2, steps: this.state.steps.filter(isStored), own, others });
  }
}
