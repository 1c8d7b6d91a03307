// Commits what one thread has changed in the folder, and nothing else.
import type { Git } from '../../system/process/git';
import type { Outcome, Snapshot } from '../changes/model';
import { commitOnly } from '../git/commit';
import { unstagedFiles } from '../git/followCommit';
import { openRepository, resolveCommit } from '../git/repository';
import type { Job } from '../jobs/job';
import { writeChoicesFor } from '../threads/restores';
import type { Thread } from '../threads/thread';
import { draftMessage } from './branch';
import type { CommitRequest, Parts } from './model';
import { scratchTrees } from './scratch';

export async function draftForFolder(thread: Thread): Promise<string> {
  const { header, checkout } = thread;
  const tracker = await checkout.changes();
  const files = (await tracker.read(header.id)).map(({ path }) => path);
  return draftMessage(await tracker.store.userGit(checkout.root), 'HEAD', thread, files);
}

export async function commitThread(
  { store, checkouts, unfinished }: Parts,
  thread: Thread,
  job: Job,
  request: CommitRequest,
): Promise<Outcome & { commit?: string }> {
  const { threadId, noVerify } = request;
  const { checkout } = thread;
  const choices = writeChoicesFor(job, request, checkouts);
  const tracker = await checkout.changes();
  const repository = await openRepository(await store.userGit(checkout.root));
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
  const message = request.message ?? (await draftForFolder(thread));
  const trees = scratchTrees(store, repository);
  const from = (await resolveCommit(repository.git, 'HEAD')) ?? (await trees.git.text(['mktree']));
  const commit = await unfinished.during(repository, { kind: 'commit', from }, step =>
    commitOnly(step.repository, { message, noVerify, job, trees, index: step.index, stage, onRewritten }),
  );
  return { ...outcome, commit };
}
