// Takes one checkout's snapshots, and gives each to the turns that are running there.
import fs from 'node:fs';
import { Git } from '../../../system/process/git';
import { openElsewhere } from '../../../system/process/openFiles';
import type { Snapshot } from '../model';
import type { ChangeStore } from '../store/changeStore';
import { recorderFolder } from '../store/layout';
import { findRepository } from '../../git/repository';
import type { WorkTimes } from './toolMonitor';
import { differenceOf, type Difference } from './difference';
import { Recorder } from './recorder';
import type { Recording } from './recording';
import { globalIgnoreFile, UserRepository } from './userRepository';
import type { SnapshotProgress } from './waiting';

/** Its caller runs one of its async methods at a time. */
export class Snapshots {
  readonly recordings = new Set<Recording>();
  /** The checks that are running, each with the files that others are known to have written meanwhile. */
  readonly checks = new Map<WorkTimes, Set<string>>();
  last?: Snapshot;
  progress?: SnapshotProgress;
  private current?: Recorder;

  constructor(
    private readonly store: ChangeStore,
    private readonly root: string,
  ) {}

  get repository(): UserRepository | undefined {
    return this.current?.options.repository;
  }

  add(recording: Recording): void {
    for (const other of this.recordings) {
      other.others.add(recording.times);
      recording.others.add(other.times);
    }
    for (const check of this.checks.keys()) recording.others.add(check);
    this.recordings.add(recording);
  }

  async take(): Promise<Snapshot> {
    const open = [...this.recordings].filter(recording => recording.hasStarted);
    const capture = await (await this.recorder(open.length === 0)).capture(open.length === 0);
    const objects = await this.store.objects();
    this.last = capture.snapshot;
    // Turns that overlap share their last snapshot.
    const differences = new Map<Snapshot, { difference: Difference; held: Set<string> }>();
    for (const recording of open) {
      const { last } = recording.state;
      if (!last || recording.failure) continue;
      let known = differences.get(last);
      if (!known) {
        const difference = await differenceOf(objects, last, capture.snapshot);
        const named = new Set(open.flatMap(({ times }) => times.windows.flatMap(window => window.paths ?? [])));
        const unnamed = difference.deltas.flatMap(({ path, after }) => (after && !named.has(path) ? path : []));
        differences.set(last, (known = { difference, held: await openElsewhere(this.root, unnamed) }));
      }
      await recording.addSnapshot(objects, capture, known.difference, known.held);
    }
    return capture.snapshot;
  }

  /** A folder can become a repository, which is looked for between turns. */
  private async recorder(betweenTurns: boolean): Promise<Recorder> {
    const { root, store } = this;
    const { folder, home, env } = store.options;
    // Tidying, or the user, may have removed what a recorder works in.
    const known = fs.existsSync(recorderFolder(folder, root)) ? this.current : undefined;
    if (known && (this.repository || !betweenTurns)) return known;
    const objects = await store.objects();
    const git = Git.forUser(objects.program, root, env);
    const [repository, ignoreFile] = await Promise.all([
      findRepository(git).then(found => found && new UserRepository(git, found.prefix, found.paths)),
      known?.options.globalIgnoreFile ?? globalIgnoreFile(git, home, env),
    ]);
    if (known && !repository) return known;
    const onProgress = (done: number, total: number): void => void (this.progress = { done, total });
    this.current = new Recorder(objects, {
      root,
      repository,
      globalIgnoreFile: ignoreFile,
      limits: store.limits,
      onProgress,
    });
    return this.current;
  }
}
