// Commits what one thread has changed in the folder, and nothing else.
import type { Git } from '../../system/process/git';
import type { Outcome, Snapshot, WriteChoices } from '../changes/model';
import { commitOnly, unstagedFiles } from '../git/commit';
import { openRepository } from '../git/repository';
import type { Job } from '../jobs/job';
import type { Thread } from '../threads/thread';

export async function commitThread(
  { header: { id: threadId }, checkout }: Thread,
  job: Job,
  message: string,
  choices: WriteChoices,
): Promise<Outcome & { commit?: string }> {
  const tracker = await checkout.changes();
  const repository = await openRepository(await tracker.store.userGit(checkout.root));
  let outcome: Outcome = { obstacles: [], written: [], left: [] };
  const stage = async (git: Git): Promise<void> => {
    outcome = await tracker.stage(threadId, choices, git.with(checkout.root, {}));
    const clashes = outcome.obstacles.flatMap(({ path, reason }) => (reason === 'clash' ? path : []));
    if (clashes.length === 0) return;
    // A file that is as `HEAD` has it has nothing to commit, although a hook may have reformatted the thread's lines.
    const changed = await unstagedFiles({ ...repository, git });
    const keep = [...(choices.keep ?? []), ...clashes.filter(file => !changed.has(repository.prefix + file))];
    outcome = await tracker.stage(threadId, { ...choices, keep }, git.with(checkout.root, {}));
  };
  // What a hook has formatted must not pass for the user's lines when the commit is tried again.
  const snapshot = (): Promise<Snapshot | undefined> => tracker.snapshot().catch(() => undefined);
  let last = await snapshot();
  const onRewritten = async (files: string[]): Promise<void> => {
    const before = last;
    const after = files.length > 0 && (await snapshot());
    if (!before || !after) return;
    const changes = await tracker.store.use(objects => objects.compare(before.tree, after.tree));
    tracker.noteLaterWrites(
      threadId,
      changes.filter(({ path }) => files.includes(repository.prefix + path)),
      'turn',
    );
    last = after;
  };
  const { commit, staged } = await commitOnly(repository, { message, job, stage, onRewritten });
  // Where the user has staged something, the index would otherwise take the thread's lines out again.
  const shared = new Set(staged.map(file => file.slice(repository.prefix.length)));
  const others = outcome.written.filter(file => !shared.has(file));
  if (commit && others.length < outcome.written.length)
    await tracker.stage(threadId, {
      ...choices,
      signal: undefined,
      force: false,
      keep: [...(choices.keep ?? []), ...others],
    });
  return { ...outcome, commit };
}
