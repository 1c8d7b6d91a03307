// Decides who made each change of a turn. It is pure: all that it needs was noted while the turn ran.
import { groupBy, type Access, type Author, type Delta } from '../model';
import { contentOf, type Version } from '../../git/diff';
import type { Observation, WorkTimes, WriteWindow } from './toolMonitor';

export interface FileState {
  version: Version;
  access?: Access;
}

/** A state that a snapshot or an observation found a file in. */
export interface Step extends FileState {
  path: string;
  seenAt: number;
  /** When it was written. A deletion has the last change of its folder. */
  changedAt: number;
  /** The time of the snapshot before it. */
  since: number;
  /** `changedAt` is only the latest that it can have been. */
  isUndated?: boolean;
  author?: Observation['author'];
  /** What the agent says that it replaced. */
  replaced?: string;
  isIgnored?: boolean;
  isOpenElsewhere?: boolean;
  /** The file itself is older than the turn. */
  isOld?: boolean;
}

/** A file as the turn found it, and its later states in order. */
export interface FileHistory {
  start: FileState;
  chain: Step[];
}

export interface AuthoredDelta extends Delta {
  author: Author;
  seenAt: number;
  changedAt: number;
  reported: boolean;
}

const isSame = (a: FileState, b: FileState): boolean =>
  a.version === b.version && (a.access === b.access || !a.access || !b.access);

/** Where two observations of one state name different authors, the later in this list wins. */
const RANK: Step['author'][] = [undefined, 'notAnEdit', 'savedInEditor', 'otherThread', 'turn'];

/** A file's states in order, each once. */
export function chainOf(start: FileState, steps: Step[]): Step[] {
  const chain: Step[] = [];
  for (const step of steps.toSorted((a, b) => a.seenAt - b.seenAt)) {
    const last = chain.at(-1);
    if (!isSame(last ?? start, step)) chain.push({ ...step });
    else if (last) {
      if (RANK.indexOf(step.author) > RANK.indexOf(last.author)) last.author = step.author;
      last.access ??= step.access;
      last.replaced ??= step.replaced;
      last.isIgnored ||= step.isIgnored;
      last.isOpenElsewhere ||= step.isOpenElsewhere;
      last.isOld ||= step.isOld;
    }
  }
  return chain;
}

const waitsAt = ({ waits }: WorkTimes, time: number): WorkTimes['waits'] =>
  waits.filter(({ start, end = Infinity }) => start < time && time <= end);

export function couldWrite(
  times: WorkTimes,
  { start, end = Infinity, runningSince = Infinity, subAgentId }: WriteWindow,
  time: number,
): boolean {
  // While one sub-agent waits, the others go on.
  const wait = waitsAt(times, time).find(other => other.subAgentId === subAgentId);
  return start <= time && time <= end && (!wait || runningSince <= time || start >= (wait.end ?? Infinity));
}

const editedByName = (times: WorkTimes, { path, changedAt, author }: Step): boolean =>
  author !== 'notAnEdit' &&
  times.windows.some(window => window.paths?.includes(path) && couldWrite(times, window, changedAt));

function ranCommand(times: WorkTimes, { changedAt, since, isUndated }: Step): boolean {
  const commands = times.windows.filter(window => !window.paths);
  if (commands.some(window => couldWrite(times, window, changedAt))) return true;
  // An edit of the agent's may have touched the same folder after a command had deleted the file.
  return (
    !!isUndated &&
    times.windows.some(window => couldWrite(times, window, changedAt)) &&
    commands.some(({ start, end = Infinity }) => start <= changedAt && end > since)
  );
}

export interface Circumstances {
  own: WorkTimes;
  /** The turns of other threads, and the checks, that ran in the same checkout. */
  others: WorkTimes[];
  /** When the process that recorded the turn died. */
  diedAt?: number;
}

function authorOf(step: Step, { own, others, diedAt = Infinity }: Circumstances): Author {
  if (step.author && step.author !== 'notAnEdit') return step.author;
  if (step.changedAt > diedAt) return 'afterCrash';
  if (others.some(times => editedByName(times, step))) return 'otherThread';
  if (editedByName(own, step)) return 'turn';
  if (step.isOpenElsewhere) return 'openElsewhere';
  // Where both ran a command, neither can be blamed.
  const other = others.find(times => ranCommand(times, step));
  if (other) return other.isCheck ? 'duringCheck' : 'otherThread';
  if (!ranCommand(own, step)) return waitsAt(own, step.changedAt).length > 0 ? 'whileWaiting' : 'noToolRunning';
  // Commands write caches and logs, which nobody wants back.
  return step.isIgnored && step.version ? 'ignoredFile' : 'turn';
}

/**
 * New files that are older than the turn were moved. Unless the turn deleted enough to account for them, they came from
 * where nothing is recorded, and deleting them would lose the only copy.
 */
function movedIn(files: FileHistory[]): Set<Step> {
  const moves = files.flatMap(({ start, chain }) =>
    chain.map((step, index) => ({ step, from: (chain[index - 1] ?? start).version })),
  );
  const left = new Set(moves.flatMap(({ from }) => (from ? contentOf(from) : [])));
  const arrived = new Set(moves.flatMap(({ step }) => (step.version ? contentOf(step.version) : [])));
  const added = moves.filter(({ step, from }) => !from && step.isOld && !left.has(contentOf(step.version ?? '')));
  const deleted = moves.filter(({ step, from }) => !step.version && !arrived.has(contentOf(from ?? '')));
  return new Set(added.length > deleted.length ? added.map(({ step }) => step) : []);
}

/** Each file's changes, with one delta for each run of steps by one author. */
export function attribute(files: FileHistory[], circumstances: Circumstances): AuthoredDelta[] {
  const moved = movedIn(files);
  const deleted = new Set(files.flatMap(({ start, chain }) => (chain.at(-1)?.version === null ? start.version : [])));
  return files.flatMap(({ start, chain }) => {
    const deltas: AuthoredDelta[] = [];
    for (const step of chain) {
      // An ignored file that went along with its folder is no cache.
      const wentAlong = step.isOld && !start.version && deleted.has(step.version);
      const found = authorOf(wentAlong ? { ...step, isIgnored: false } : step, circumstances);
      const author = found === 'turn' && moved.has(step) ? 'movedIn' : found;
      const last = deltas.at(-1);
      const from = last ? { version: last.after, access: last.afterAccess } : start;
      const run = last?.author === author ? deltas.pop() : undefined;
      deltas.push({
        path: step.path,
        author,
        before: run ? run.before : from.version,
        beforeAccess: run ? run.beforeAccess : from.access,
        after: step.version,
        afterAccess: step.version ? (step.access ?? from.access) : undefined,
        seenAt: step.seenAt,
        changedAt: step.changedAt,
        reported: step.author === 'turn' || editedByName(circumstances.own, step),
      });
    }
    return deltas;
  });
}

/** Sets of deltas within which renames may be found: those of one author, with no path twice. */
export function renameGroups(deltas: AuthoredDelta[], isIgnored: (path: string) => boolean): AuthoredDelta[][] {
  const counts = new Map<string, number>();
  const groups = groupBy(deltas, ({ author, path }) => {
    const count = counts.get(`${author} ${path}`) ?? 0;
    counts.set(`${author} ${path}`, count + 1);
    return `${author} ${count} ${isIgnored(path)}`;
  });
  return [...groups.values()];
}
