// What the user's repository still holds of undone work, and taking that back when they ask.
import { errorMessage } from '../../../system/errors';
import type { Git } from '../../../system/process/git';
import { Refusal } from '../../errors';
import { pathsOf, reversed, type GitTraces, type Move, type Outcome } from '../model';
import type { RecordedTurn } from '../timeline/history';
import { editsOf, keptTurns, select } from '../timeline/selection';
import { countCommits, findRepository, isAncestor, resolveCommit } from '../../git/repository';
import type { RestoreContext } from './operations';
import { planStage, stage } from './stage';

/** The commits at the tip of the branch that were made by turns of which nothing stands. */
async function commitsToTakeBack(
  git: Git,
  turns: RecordedTurn[],
): Promise<{ head: string; base: string; count: number } | undefined> {
  const runs = turns.flatMap(turn => (select([turn]).own.length === 0 ? turn.commits : []));
  const head = runs[0] && (await resolveCommit(git, 'HEAD'));
  if (!head) return undefined;
  let [base, count] = [head, 0];
  for (const run of runs.toReversed()) {
    if (run.to !== base) continue;
    const [all, unpushed] = await Promise.all(
      [[], ['--not', '--remotes']].map(more => countCommits(git, run.to, `^${run.from}`, ...more)),
    );
    if (all !== unpushed) break;
    [base, count] = [run.from, count + run.count];
  }
  return count > 0 ? { head, base, count } : undefined;
}

/** What was undone of the files that are staged, as moves that take it out of the index. */
async function stagedMoves(git: Git, turns: RecordedTurn[]): Promise<Move[]> {
  const staged = new Set(
    await git.list(['diff', '--cached', '-z', '--name-only', '--no-renames', '--relative', '--no-ext-diff']),
  );
  return editsOf(select(turns).undone)
    .filter(edit => pathsOf(edit).some(path => staged.has(path)))
    .map(reversed)
    .reverse();
}

/** Undefined when there are none, as outside a repository. `undone` are the turns that were just taken back. */
export async function gitTracesOf(
  context: RestoreContext,
  git: Git,
  undone: RecordedTurn[],
): Promise<GitTraces | undefined> {
  if (!(await findRepository(git))) return undefined;
  const turns = keptTurns(context.history);
  const [moves, movable] = await Promise.all([stagedMoves(git, turns), commitsToTakeBack(git, turns)]);
  const plan =
    moves[0] && (await planStage({ ...context, choices: { isUnsaved: context.choices.isUnsaved } }, git, moves));
  let held = 0;
  for (const { to, count } of undone.flatMap(turn => turn.commits))
    if (await isAncestor(git, to, movable?.base ?? 'HEAD')) held += count;
  const traces = {
    stagedFiles: (plan?.entries.size ?? 0) + (plan?.obstacles.length ?? 0),
    commits: movable?.count ?? 0,
    fixedCommits: held,
  };
  return Object.values(traces).some(Boolean) ? traces : undefined;
}

/** It changes the index and the branch, and no file. The reflog keeps the commits. */
export async function takeBackTraces(
  context: RestoreContext,
  git: Git,
): Promise<Outcome & { commits: number; formerHead?: string }> {
  const turns = keptTurns(context.history);
  const commits = await commitsToTakeBack(git, turns);
  const outcome = await stage(context, git, await stagedMoves(git, turns));
  if (outcome.obstacles.length > 0 || !commits) return { ...outcome, commits: 0 };
  const { head, base, count } = commits;
  try {
    // What else is staged stays so.
    await git.run(['read-tree', '-m', '-i', head, base]);
    await git.run(['update-ref', '-m', 'dotcraft-hub: undo', 'HEAD', base, head]).catch(async (error: unknown) => {
      await git.run(['read-tree', '-m', '-i', base, head]);
      throw error;
    });
  } catch (error) {
    throw new Refusal('invalid', `The commits were not taken back: ${errorMessage(error)}`);
  }
  return { ...outcome, commits: count, formerHead: head };
}
