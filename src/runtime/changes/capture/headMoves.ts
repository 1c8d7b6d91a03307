// What git did during a turn: the commits that were made here, and the changes that it brought in from others.
import { GIT_FATAL, type Git } from '../../../system/process/git';
import type { Delta } from '../model';
import { contentOf, diffTrees, modeOf, versionOf, type Version } from '../../git/diff';
import type { Merger } from '../restore/merge';
import { Blobs } from '../../git/blobs';
import type { WorkTimes } from './toolMonitor';
import { couldWrite, type FileHistory } from './attribution';

const MAX_REFLOG_ENTRIES = 500;

/** `HEAD` as two successive snapshots found it. */
export interface HeadMove {
  from?: string;
  to: string;
  /** The time of the snapshot before the first of the two, which may have caught git half-way. */
  since: number;
  start: number;
  end: number;
  /** When the second was complete. */
  seenAt: number;
  /** When the reflog was last written, which dates its last entry more finely than the entry does. */
  movedAt?: number;
}

/** Commits in a row, with `from` the one that they were made on. */
export interface Commits {
  from: string;
  to: string;
  count: number;
}

interface RefStep {
  from?: string;
  to: string;
  at: number;
  isCommit: boolean;
  /** What the reflog calls the step. */
  action: string;
  /** The commit's author date and subject, which a rebase keeps. */
  identity?: string;
}

/** Oldest first. Where the reflog does not tell, it is one step that made no commit. */
async function refStepsOf(git: Git, { from, to, seenAt: end }: HeadMove): Promise<RefStep[]> {
  const args = [
    'log',
    '--walk-reflogs',
    '--no-show-signature',
    '--date=unix',
    `-${MAX_REFLOG_ENTRIES}`,
    '--format=%H %gd %at %gs',
  ];
  const log = (await git.tryRun([...args, 'HEAD', '--'], { expected: [GIT_FATAL] })) ?? '';
  const all = [...log.matchAll(/^(\w+) HEAD@\{(\d+)\} (\d+) ([^:\n]*)(.*)$/gm)];
  const entries = all.slice(all.findIndex(([, id, time]) => id === to && Number(time) * 1000 <= end + 1000));
  const count = from ? entries.findIndex(([, id]) => id === from) : entries.length;
  if (entries[0]?.[1] !== to || count < 1) return [{ from, to, at: end, isCommit: false, action: '' }];
  return entries
    .slice(0, count)
    .map(([, id = '', time, written, action = '', subject], index) => ({
      from: entries[index + 1]?.[1],
      to: id,
      at: Number(time) * 1000,
      isCommit: /^commit( \((initial|amend)\))?$/.test(action),
      action,
      identity: `${written}${subject}`,
    }))
    .reverse();
}

/**
 * The net change that the steps other than commits made to each file. Its versions are in the user's repository. `bases`
 * has the commit that each of the agent's own stands on.
 */
async function broughtBy(git: Git, steps: RefStep[], bases: Map<string, string>): Promise<Map<string, Delta>> {
  const brought = new Map<string, Delta>();
  for (const [index, { to, isCommit }] of steps.entries()) {
    // A rebase is many steps in a row, of which only the two ends matter.
    if (isCommit || steps[index + 1]?.isCommit === false) continue;
    const run = steps.slice(steps.findLastIndex((step, other) => other < index && step.isCommit) + 1, index + 1);
    // What goes or comes back with the agent's own commits is nobody else's, and may hold the user's uncommitted work.
    const isSwitch = bases.has(to) || run.every(({ action }) => action === 'checkout' || action === 'reset');
    const start = run[0]?.from ?? (await git.text(['hash-object', '-t', 'tree', '--stdin']));
    const [older = '', newer = ''] = [start, to].map(commit => (isSwitch && bases.get(commit)) || commit);
    for (const { path, before, after } of await diffTrees(git, older, newer, '--relative'))
      brought.set(path, { path, before: brought.has(path) ? (brought.get(path)?.before ?? null) : before, after });
  }
  return brought;
}

function ranCommand(times: WorkTimes, { at }: RefStep, { movedAt = 0, ...move }: HeadMove): boolean {
  const commands = times.windows.filter(window => !window.paths);
  // The reflog counts in seconds.
  if (movedAt >= at && movedAt < at + 2000)
    return commands.some(window => couldWrite(times, window, Math.floor(movedAt)));
  const [first, last] = [Math.max(at, move.start), Math.min(at + 1000, move.end)];
  return commands.some(window => {
    const [start, end] = [Math.max(first, window.start), Math.min(last, window.end ?? Infinity)];
    return start < end && couldWrite(times, window, (start + end) / 2);
  });
}

/**
 * Marks the steps that git brought in, and splits one that has other changes on top. Gives the commits that the agent's
 * commands made.
 */
export async function applyHeadMoves(
  git: Git,
  merger: Merger,
  moves: HeadMove[],
  files: Map<string, FileHistory>,
  times: WorkTimes,
): Promise<Commits[]> {
  const commits: Commits[] = [];
  const theirs = new Blobs(git);
  const [bases, identities] = [new Map<string, string>(), new Set<string | undefined>()];
  for (const move of moves) {
    const steps = await refStepsOf(git, move);
    for (const step of steps) {
      const { from, to, isCommit, action, identity } = step;
      const isReplayed = action.endsWith('(pick)') && identities.has(identity);
      const movedAt = step === steps.at(-1) ? move.movedAt : undefined;
      if (!from || !(isCommit || isReplayed) || !ranCommand(times, step, { ...move, movedAt })) continue;
      identities.add(identity);
      if (isCommit) bases.set(to, bases.get(from) ?? from);
      const run = commits.at(-1)?.to === from ? commits.pop() : undefined;
      commits.push({ from: run?.from ?? from, to, count: (run?.count ?? 0) + 1 });
    }
    for (const delta of (await broughtBy(git, steps, bases)).values()) {
      const file = files.get(delta.path);
      if (file && delta.before !== delta.after) await markBrought(file, delta, move, merger, theirs);
    }
  }
  return commits;
}

async function markBrought(
  { start, chain }: FileHistory,
  delta: Delta,
  { since, seenAt: end }: HeadMove,
  merger: Merger,
  theirs: Blobs,
): Promise<void> {
  const candidates = chain.filter(
    ({ author, changedAt }) => (author ?? 'notAnEdit') === 'notAnEdit' && changedAt >= since && changedAt <= end,
  );
  const step = candidates.find(({ version }) => version === delta.after) ?? candidates.at(-1);
  if (!step) return;
  const index = chain.indexOf(step);
  const previous = chain[index - 1] ?? start;
  let brought: Version = step.version;
  if (previous.version !== delta.before || step.version !== delta.after) {
    const model = previous.version ?? step.version;
    const hasCrlf = !!model && (await merger.blobs.read(contentOf(model))).includes('\r\n');
    // Git may have converted the line endings as it wrote the file.
    const onDisk = async (version: Version): Promise<Version> => {
      const bytes = version && (await theirs.read(contentOf(version)).catch(() => undefined));
      if (!bytes) return null;
      const converts = hasCrlf && !bytes.includes('\r\n') && !bytes.includes(0);
      const written = converts ? Buffer.from(bytes.toString('latin1').replaceAll('\n', '\r\n'), 'latin1') : bytes;
      return versionOf(modeOf(version), await merger.blobs.add(written));
    };
    const merged = await merger.merge(await onDisk(delta.before), previous.version, await onDisk(delta.after));
    if (merged.isClean) brought = merged.version;
  }
  if (brought === step.version) step.author = 'git';
  else if (brought !== previous.version)
    chain.splice(index, 0, { ...step, version: brought, access: step.access ?? previous.access, author: 'git' });
}
