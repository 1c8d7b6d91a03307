import fs from 'node:fs';
import path from 'node:path';
import { randomUUID } from 'node:crypto';
import { ifExists } from '../../../system/errors';
import type { Git } from '../../../system/process/git';
import { Refusal } from '../../errors';
import { readFields, writeFields } from './paths';
import { resolveCommit, runForUser, stoppedOperation, type Repository } from './repository';

/** The files in which the index differs from a commit. */
const stagedAgainst = async (git: Git, commit: string): Promise<string[]> =>
  readFields(await git.run(['diff-index', '--cached', '--name-only', '-z', commit]));

/**
 * Commits what `stage` adds to `HEAD`, with the user's hooks and signing, and nothing that they have staged themselves.
 * `stage` gets a git with an index of its own. Gives the new commit, if there was anything to commit,
 * and the files that the user had staged, whose entries in the real index are left as they were.
 */
export async function commitOnly(
  repository: Repository,
  message: string,
  stage: (git: Git) => Promise<unknown>,
): Promise<{ commit?: string; staged: string[] }> {
  const { git, gitDir, top } = repository;
  const operation = stoppedOperation(repository);
  if (operation)
    throw new Refusal('invalid', `A ${operation} has stopped half-way in ${top}. Finish or abort it first.`);
  const head = (await resolveCommit(git, 'HEAD')) ?? (await git.text(['hash-object', '-t', 'tree', '--stdin']));
  const index = path.join(gitDir, `index-${randomUUID()}`);
  const own = git.with(top, { GIT_INDEX_FILE: index });
  try {
    // A copy keeps the files' times, without which git would read every file.
    ifExists(() => fs.cpSync(path.join(gitDir, 'index'), index, { preserveTimestamps: true }));
    await own.run(['read-tree', '--reset', head]);
    await stage(own);
    if ((await stagedAgainst(own, head)).length === 0) return { staged: [] };
    await runForUser(own, ['commit', '--quiet', '--file=-'], 'Git did not make the commit.', message);
  } finally {
    fs.rmSync(index, { force: true });
  }
  // The real index follows the commit, except where it holds something of the user's.
  const usersOwn = new Set(await stagedAgainst(git, head));
  const behind = (await stagedAgainst(git, 'HEAD')).filter(file => !usersOwn.has(file));
  if (behind.length > 0) await resetIndex(git, behind);
  return { commit: await git.text(['rev-parse', 'HEAD']), staged: [...usersOwn] };
}

export async function resetIndex(git: Git, files: string[]): Promise<void> {
  const args = ['reset', '--quiet', '--pathspec-from-file=-', '--pathspec-file-nul'];
  await git.run(args, { input: writeFields(files), env: { GIT_LITERAL_PATHSPECS: '1' } });
}

/** A crash just after `commitOnly` has committed leaves entries in the index as they were in the commit before. */
export async function catchUpIndex(git: Git): Promise<void> {
  const staged = await stagedAgainst(git, 'HEAD');
  const parent = staged.length > 0 && (await resolveCommit(git, 'HEAD^'));
  if (!parent) return;
  const newer = new Set(await stagedAgainst(git, parent));
  const behind = staged.filter(file => !newer.has(file));
  if (behind.length > 0) await resetIndex(git, behind);
}
