// Undo, revert and redo for one thread. Each plans first, and writes only when nothing stands in the way.
import { Refusal } from '../../errors';
import { withoutHunk } from './hunks';
import type { Intent } from './journal';
import type { Ledger, ListedTurn } from '../timeline/ledger';
import { mergeVersions } from './merge';
import {
  contentOf,
  deltasOf,
  modeOf,
  MODES,
  pathsOf,
  reversed,
  versionOf,
  type Change,
  type LedgerState,
  type Move,
  type Obstacle,
  type Outcome,
  type RestoreOperation,
  type WriteChoices,
} from '../model';
import type { ObjectStore } from '../store/objectStore';
import { planWrites } from './plan';
import { sumOf } from '../timeline/sum';
import type { WorkTree } from './workTree';

/** What an operation may use while it has the checkout to itself. */
export interface RestoreContext {
  store: ObjectStore;
  tree: WorkTree;
  carryOut: (intent: Intent) => Promise<void>;
}

export interface ThreadContext extends RestoreContext {
  threadId: string;
  ledger: Ledger;
}

export interface RevertTarget {
  turnId?: string;
  path: string;
  hunk?: { contentId: string; line: number };
}

const invalid = (message: string): Refusal => new Refusal('invalid', message);
const stale = (): Refusal => invalid('That change is no longer listed. Open the review again.');

/** The doubts about what is left of these turns' changes. */
export function doubtsOf(turns: ListedTurn[], keep: string[] = []): Obstacle[] {
  return turns.flatMap(({ changes, doubts }) => {
    const paths = new Set(changes.map(pathsOf).flatMap(files => (files.some(f => keep.includes(f)) ? [] : files)));
    return doubts.filter(([path]) => paths.has(path)).map(([path, reason]) => ({ path, reason }));
  });
}

/** Without `turnIds`, the latest turn that changed files and is not undone. */
export async function undo(
  context: ThreadContext,
  turnIds: string[] | undefined,
  choices: WriteChoices,
): Promise<Outcome & { turnIds: string[] }> {
  const { ledger } = context;
  const named = turnIds ?? [ledger.latest(turn => turn.state !== 'undone')?.turnId ?? ''];
  const touched = named.flatMap(id => (ledger.state.undone.includes(id) ? [] : (ledger.readable(id) ?? [])));
  const turns = touched.filter(turn => turn.changes.length > 0);
  const left = [...new Set(touched.flatMap(turn => turn.unrecorded))];
  if (turns.length === 0) return { obstacles: [], written: [], left, turnIds: [] };
  const ids = turns.map(turn => turn.turnId);
  const moves = turns.toReversed().flatMap(turn => turn.changes.map(reversed));
  const doubts = choices.force ? [] : doubtsOf(turns, choices.keep);
  const state = { ...ledger.state, undone: [...ledger.state.undone, ...ids] };
  const outcome = await restore(context, { action: 'undo', turns, moves, state, doubts }, choices);
  return { ...outcome, left, turnIds: ids };
}

export async function revert(context: ThreadContext, target: RevertTarget, choices: WriteChoices): Promise<Outcome> {
  const { store, ledger } = context;
  if (target.turnId) ledger.readable(target.turnId);
  const scope = ledger.applied.filter(turn => !target.turnId || turn.turnId === target.turnId);
  const change = (await sumOf(store, scope)).find(({ path }) => path === target.path);
  if (!change) throw stale();
  const { moves, revised } = target.hunk
    ? await hunkRevert(store, scope, change, target.hunk)
    : fileRevert(scope, change);
  const turns = scope.filter(turn => turn.turnId in revised);
  const state = { ...ledger.state, revised: { ...ledger.state.revised, ...revised } };
  return restore(context, { action: 'revert', turns, moves, state, doubts: [] }, choices);
}

/** It is never forced, because nothing could bring back what that replaced. */
export async function redo(context: ThreadContext, choices: WriteChoices): Promise<Outcome> {
  const { store, ledger, threadId } = context;
  const { takebacks, undone, revised, untold } = ledger.state;
  const last = takebacks.at(-1);
  if (!last) throw invalid('There is nothing to redo.');
  const { tree } = context;
  const moves = (await store.describe(last.written)).map(reversed);
  const { writes, obstacles, ownerOnly } = await planWrites(store, tree, moves, { ...choices, force: false });
  if (obstacles.length > 0) return { obstacles, written: [], left: [] };
  const written = writes.map(write => write.path);
  const state: LedgerState = {
    ...ledger.state,
    takebacks: takebacks.slice(0, -1),
    undone: last.action === 'undo' ? undone.filter(id => !last.turnIds.includes(id)) : undone,
    revised: { ...revised, ...last.listed },
    // An agent that has not heard of the undo need hear of neither.
    untold:
      untold.at(-1)?.action === last.action ? untold.slice(0, -1) : [...untold, { action: 'redo', paths: written }],
  };
  await context.carryOut({
    writes,
    ownerOnly: [...ownerOnly, ...last.ownerOnly],
    spareFolders: tree.foldersMadeSince(written, last.at),
    ledger: { threadId, state },
  });
  return { obstacles: [], written, left: [] };
}

interface Request {
  action: RestoreOperation['action'];
  turns: ListedTurn[];
  moves: Move[];
  /** The ledger's state afterwards, but for the takeback itself. */
  state: LedgerState;
  doubts: Obstacle[];
}

async function restore(context: ThreadContext, request: Request, choices: WriteChoices): Promise<Outcome> {
  const { action, turns, moves, state, doubts } = request;
  const [first] = turns;
  if (!first) throw stale();
  const { tree } = context;
  const plan = await planWrites(context.store, tree, moves, choices);
  const obstacles = [...new Map([...doubts, ...plan.obstacles].map(obstacle => [obstacle.path, obstacle])).values()];
  if (obstacles.length > 0) return { obstacles, written: [], left: [] };
  const written = plan.writes.map(write => write.path);
  const ownerOnly = [...plan.ownerOnly, ...turns.flatMap(turn => turn.ownerOnly)];
  const takeback: RestoreOperation = {
    action,
    root: first.root,
    at: Date.now(),
    turnIds: turns.map(turn => turn.turnId),
    written: plan.writes,
    ownerOnly,
    listed: action === 'revert' ? Object.fromEntries(turns.map(turn => [turn.turnId, turn.changes])) : {},
  };
  await context.carryOut({
    writes: plan.writes,
    ownerOnly,
    spareFolders: tree.foldersMadeSince(written, first.startedAt),
    ledger: {
      threadId: context.threadId,
      state: {
        ...state,
        takebacks: [...state.takebacks, takeback],
        untold: [...state.untold, { action, paths: written }],
      },
    },
  });
  return { obstacles: [], written, left: [] };
}

interface Revision {
  moves: Move[];
  revised: Record<string, Change[]>;
}

function fileRevert(turns: ListedTurn[], change: Change): Revision {
  const revision: Revision = { moves: [], revised: {} };
  const names = new Set(pathsOf(change));
  for (const { turnId, changes } of turns.toReversed()) {
    const own = changes.filter(other => pathsOf(other).some(file => names.has(file)));
    if (own.length === 0) continue;
    for (const file of own.flatMap(pathsOf)) names.add(file);
    revision.moves.push(...own.map(reversed));
    revision.revised[turnId] = changes.filter(other => !own.includes(other));
  }
  return revision;
}

async function hunkRevert(
  store: ObjectStore,
  turns: ListedTurn[],
  change: Change,
  { contentId, line }: NonNullable<RevertTarget['hunk']>,
): Promise<Revision> {
  const { before, after } = change;
  const side = (['after', 'before'] as const).find(name => contentOf(change[name] ?? '') === contentId);
  if (!side) throw stale();
  if (!before || !after || change.binary || [before, after].some(version => modeOf(version) === MODES.link))
    return fileRevert(turns, change);
  const text = withoutHunk(await store.read(contentOf(before)), await store.read(contentOf(after)), side, line);
  const reduced = versionOf(modeOf(after), await store.put(text));

  // The hunk is taken out of each version, from the newest back to the turn that made it.
  const revised: Revision['revised'] = {};
  let name = change.path;
  for (const { turnId, changes } of turns.toReversed()) {
    const own = changes.find(other => other.path === name);
    if (!own) continue;
    const newAfter = await mergeVersions(store, after, own.after, reduced);
    if (newAfter === undefined) break;
    const isFirst = turnId === turns[0]?.turnId;
    const newBefore = (isFirst ? undefined : await mergeVersions(store, after, own.before, reduced)) ?? own.before;
    const rest = await store.describe(deltasOf({ ...own, before: newBefore, after: newAfter }));
    revised[turnId] = changes.flatMap(other => (other === own ? rest : other));
    if (newBefore === own.before) break;
    name = own.oldPath ?? name;
  }
  return { moves: [{ path: change.path, before: after, after: reduced }], revised };
}
