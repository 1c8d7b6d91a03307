// Finishes or takes back the steps that an earlier runtime was cut off in.
import { errorMessage } from '../../system/errors';
import { followCommit } from '../git/followCommit';
import { openRepository, resolveCommit } from '../git/repository';
import type { Job } from '../jobs/job';
import { finishAdvance } from './advance';
import type { Parts } from './model';
import { scratchTrees } from './scratch';
import { undoCutOffUpdate } from './takeIn';
import type { Step, StoredStep } from './unfinished';

async function finish(parts: Parts, { kind, from, to = from }: StoredStep, step: Step, job: Job): Promise<void> {
  const { repository } = step;
  const trees = scratchTrees(parts.store, repository);
  const [head, parent] = await Promise.all(['HEAD', 'HEAD^'].map(name => resolveCommit(repository.git, name)));
  if (kind === 'advance') await finishAdvance(parts, step, { from, to }, job);
  else if (kind === 'update') await undoCutOffUpdate(step, trees, { from, to });
  else if (head && head !== from) await followCommit(repository, trees, parent ?? from, head);
}

/** Each is a job, for which a worktree's turns wait. */
export async function recover(parts: Parts): Promise<void> {
  const { unfinished, checkouts, worktrees, store } = parts;
  const finishing = unfinished.list().map(async stored => {
    const record = worktrees.list().find(({ path }) => path === stored.top);
    const { jobs } = record ? checkouts.at(record.checkout) : checkouts.folder;
    try {
      await jobs.run('restore', {}, async job => {
        const repository = await openRepository(await store.userGit(stored.top));
        await unfinished.finish(stored.id, repository, step => finish(parts, stored, step, job));
      });
    } catch (error) {
      store.options.log(`A cut-off ${stored.kind} in ${stored.top} was not finished: ${errorMessage(error)}`);
      unfinished.forget(stored.id);
    }
  });
  await Promise.all(finishing);
}
