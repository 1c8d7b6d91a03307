import { isFolder } from '../../system/fs/paths';
import { GIT_FATAL } from '../../system/process/git';
import { deltasOf, pathsOf, type Edit } from './model';
import { ignoredAmong } from './restore/userIndex';
import type { WorkTree } from './restore/workTree';
import type { ChangeStore } from './store/changeStore';
import { sumOf } from './timeline/sum';

/** Its paths start at the repository's top, where `git apply` expects them. Ignored files are withheld. */
export async function patchOf(
  store: ChangeStore,
  root: string,
  tree: WorkTree,
  edits: Edit[],
): Promise<{ bytes: Buffer; withheld: string[] }> {
  const git = await store.readingGit(root);
  return store.use(async objects => {
    const [changes, prefix] = await Promise.all([
      sumOf(objects, edits),
      // A worktree may have been discarded.
      isFolder(root) ? git.tryRun(['rev-parse', '--show-prefix'], { expected: [GIT_FATAL] }) : undefined,
    ]);
    // A folder that its repository ignores is recorded as if it were in none.
    const isTracked =
      prefix !== undefined &&
      (!prefix || (await git.tryRun(['check-ignore', '--quiet', '--no-index', '.'])) === undefined);
    const ignored = isTracked ? await ignoredAmong(git, tree, changes.flatMap(pathsOf), 'index') : new Set<string>();
    for (const change of changes) if (change.ignored) for (const path of pathsOf(change)) ignored.add(path);
    const deltas = changes.flatMap(deltasOf).filter(({ path }) => !ignored.has(path));
    const bytes = await objects.patch(deltas.map(delta => ({ ...delta, path: (prefix ?? '') + delta.path })));
    return { bytes, withheld: [...ignored] };
  });
}
