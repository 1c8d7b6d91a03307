import { isFolder } from '../../system/fs/paths';
import { findRepository } from '../git/repository';
import { deltasOf, pathsOf, type Edit } from './model';
import { ignoredAmong } from '../git/userIndex';
import type { ChangeStore } from './store/changeStore';
import { sumOf } from './timeline/sum';

/** Its paths start at the repository's top, where `git apply` expects them. Ignored files are withheld. */
export async function patchOf(
  store: ChangeStore,
  root: string,
  edits: Edit[],
): Promise<{ bytes: Buffer; withheld: string[] }> {
  const git = await store.readingGit(root);
  return store.use(async objects => {
    // A worktree may have been discarded.
    const [changes, repository] = await Promise.all([
      sumOf(objects, edits),
      isFolder(root) ? findRepository(git) : undefined,
    ]);
    const ignored = repository ? await ignoredAmong(git, changes.flatMap(pathsOf), 'index') : new Set<string>();
    for (const change of changes) if (change.ignored) for (const path of pathsOf(change)) ignored.add(path);
    const deltas = changes.flatMap(deltasOf).filter(({ path }) => !ignored.has(path));
    const bytes = await objects.patch(
      deltas.map(delta => ({ ...delta, path: (repository?.prefix ?? '') + delta.path })),
    );
    return { bytes, withheld: [...ignored] };
  });
}
