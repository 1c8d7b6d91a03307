// When a conflict counts as resolved. The absence of markers proves nothing, since a merge editor writes the base's text there.
import fs from 'node:fs';
import path from 'node:path';
import { Refusal } from '../../errors';
import { contentIdOf } from '../../git/blobs';
import { contentOf, diffTrees, type Version } from '../../git/diff';
import { diskPath, statWithin } from '../../git/paths';
import { pathsOfKind, readStatus, stoppedOperation, type Repository, type Status } from '../../git/repository';
import { runOnFiles } from '../../git/userIndex';
import { nameSome } from '../../text';
import { pathInCheckout } from '../model';
import type { Work } from './work';
import type { OpenWorktree } from './openWorktree';

/** Narrows a diff to the files that gain or lose what may be a marker. The attribute `conflict-marker-size` sets their length. */
const MAY_HOLD_MARKERS = ['--pickaxe-regex', '-S^<{3,} '];

function hasMarkers(bytes: Buffer | undefined): boolean {
  const text = bytes?.toString('latin1') ?? '';
  return [...text.matchAll(/^<{3,}(?= )/gm)].some(([{ length }]) => new RegExp(`^>{${length}} `, 'm').test(text));
}

const onDisk = ({ top }: Repository, file: string): Buffer | undefined =>
  statWithin(top, file)?.isFile() ? fs.readFileSync(diskPath(top, file)) : undefined;

/** The unmerged files in which an agent has replaced git's markers, and that are still as it left them. */
async function resolvedByAgent({ record, repository, tracker }: OpenWorktree, unmerged: string[]): Promise<string[]> {
  if (unmerged.length === 0) return [];
  const mergedAt = fs.statSync(path.join(repository.gitDir, 'MERGE_HEAD')).mtimeMs;
  const edits = tracker.timeline.editsSince(mergedAt).filter(({ state }) => state === 'applied');
  const blobs = await tracker.store.blobs();
  const stored = (version: Version): Promise<Buffer | undefined> =>
    blobs.read(contentOf(version ?? '')).catch(() => undefined);
  const resolved: string[] = [];
  for (const file of unmerged) {
    const bytes = onDisk(repository, file);
    const all = edits.filter(edit => edit.path === pathInCheckout(record, file));
    // Its edits since anybody else's, but for what the check has formatted.
    const [first] = all.slice(all.findLastIndex(({ author }) => author !== 'turn' && author !== 'duringCheck') + 1);
    if (!bytes || hasMarkers(bytes) || first?.author !== 'turn' || !first.before) continue;
    if (contentOf(all.at(-1)?.after ?? '') === contentIdOf(bytes) && hasMarkers(await stored(first.before)))
      resolved.push(file);
  }
  return resolved;
}

/** The files of a merge that were added with markers that neither side has. */
async function stagedWithMarkers(repository: Repository): Promise<string[]> {
  const against = (side: string): Promise<string[]> =>
    repository.git.list(['diff-index', '--cached', '--name-only', '-z', '--diff-filter=AM', ...MAY_HOLD_MARKERS, side]);
  const [ours, theirs] = await Promise.all([against('HEAD'), against('MERGE_HEAD')]);
  const marked: string[] = [];
  for (const file of ours.filter(name => theirs.includes(name)))
    if (hasMarkers(await repository.git.run(['cat-file', 'blob', `:0:${file}`]))) marked.push(file);
  return marked;
}

/** What keeps a merge or a rebase from being concluded. */
export async function openConflicts(
  worktree: OpenWorktree,
  status: Status,
): Promise<{ open: string[]; resolved: string[] }> {
  const { repository } = worktree;
  const unmerged = pathsOfKind(status, 'unmerged');
  if ((await stoppedOperation(repository)) !== 'merge') return { open: unmerged, resolved: [] };
  const resolved = await resolvedByAgent(worktree, unmerged);
  return {
    open: [...unmerged.filter(file => !resolved.includes(file)), ...(await stagedWithMarkers(repository))],
    resolved,
  };
}

/** Work is committed only from a worktree in which no conflict is open. Gives whether a merge waits for its commit. */
export async function requireResolved(worktree: OpenWorktree, { status, from, to }: Work): Promise<boolean> {
  const { repository, trees, record } = worktree;
  const operation = await stoppedOperation(repository);
  const { open } = await openConflicts(worktree, status);
  if ((operation && operation !== 'merge') || open.length > 0) {
    const where = open.length > 0 ? ` at conflicts in ${nameSome(open)}` : ' half-way';
    const next =
      operation && operation !== 'merge'
        ? `git add each file that is resolved, and finish with git ${operation} --continue`
        : 'resolve each file and git add it';
    throw new Refusal(
      'invalid',
      `A ${operation ?? 'merge'} in the worktree has stopped${where}. In ${record.path}, ${next}. Or abort it.`,
    );
  }
  // A new file has nothing to conflict with, and one that had markers before is a fixture.
  const holdsMarkers = async (version: Version): Promise<boolean> =>
    hasMarkers(await trees.git.run(['cat-file', 'blob', contentOf(version ?? '')]));
  const marked: string[] = [];
  for (const { path: file, before, after } of await diffTrees(
    trees.git,
    from,
    to,
    '--find-renames',
    '--diff-filter=MR',
    ...MAY_HOLD_MARKERS,
  ))
    if ((await holdsMarkers(after)) && !(await holdsMarkers(before))) marked.push(file);
  if (marked.length > 0)
    throw new Refusal('invalid', `The worktree still has conflict markers in ${nameSome(marked)}.`);
  return operation === 'merge';
}

/** Where one side has deleted a file, there is nothing to edit, and the user's word decides. */
export async function resolveDeleted({ repository }: OpenWorktree, file: string, keep: boolean): Promise<void> {
  if (!pathsOfKind(await readStatus(repository, 'no'), 'unmerged').includes(file))
    throw new Refusal('invalid', `${file} is in no conflict.`);
  await runOnFiles(repository.git, keep ? ['add'] : ['rm', '--quiet', '--force'], [file]);
}
