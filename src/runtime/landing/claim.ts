import { withMessageInReach } from '../checkouts/worktrees/hooks';
import type { WorktreeRecord } from '../checkouts/worktrees/record';
import { Refusal } from '../errors';
import type { Job } from '../jobs/job';
import type { Thread } from '../threads/thread';
import type { CommitRequest, Landing, Parts } from './model';

/** Opens a worktree for its job. */
export const claim = <T>(
  { worktrees, unfinished }: Parts,
  thread: Thread,
  record: WorktreeRecord,
  { message, noVerify }: CommitRequest,
  job: Job,
  work: (landing: Landing) => Promise<T>,
): Promise<T> =>
  worktrees.use(record, worktree =>
    withMessageInReach(worktree.repository, job, () =>
      work({ ...worktree, thread, job, unfinished, message, noVerify }),
    ),
  );

/** A commit takes the files on disk, and would leave an editor's unsaved text behind. */
export async function requireSaved(
  { checkouts }: Parts,
  { record }: Landing,
  { unsaved }: CommitRequest,
): Promise<void> {
  const [file] = await checkouts.unsavedWithin(record.path, unsaved);
  if (file) throw new Refusal('invalid', `${file} has unsaved changes in an editor. Save or revert it first.`);
}
