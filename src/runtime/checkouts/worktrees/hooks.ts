// All of a repository's worktrees share its hooks.
import fs from 'node:fs';
import path from 'node:path';
import { entriesOf } from '../../../system/fs/jsonFile';
import { isFolder, relativeInside } from '../../../system/fs/paths';
import type { Repository } from '../../git/repository';

const MAX_SCRIPT_BYTES = 1024 * 1024;

/** An installer such as lefthook writes its checkout's path into them. The folder's commits must not depend on `place`. */
export async function repointHooks({ git, top, paths }: Repository, place: string): Promise<void> {
  const setting = await git.tryRun(['config', '--local', '--get', 'core.hooksPath']);
  const inside = setting && path.isAbsolute(setting) ? relativeInside(place, setting) : undefined;
  if (inside) await git.run(['config', '--local', 'core.hooksPath', path.join(top, inside)]);
  for (const hook of entriesOf(paths.hooks)) {
    const stat = fs.lstatSync(hook);
    if (stat.isDirectory() || stat.size > MAX_SCRIPT_BYTES) continue;
    const bytes = stat.isSymbolicLink() ? fs.readlinkSync(hook, 'buffer') : fs.readFileSync(hook);
    if (!bytes.includes(place)) continue;
    const repointed = bytes.toString().replaceAll(place, () => top);
    if (stat.isFile()) fs.writeFileSync(hook, repointed);
    else {
      fs.rmSync(hook);
      fs.symlinkSync(repointed, hook);
    }
  }
}

/** An ignored hooks folder, such as Husky's, is not checked out, and git would run no hook for the agent. Gives it. */
export function copyHooks({ top, gitDir, paths }: Repository, place: string): string[] {
  const folder = relativeInside(gitDir, paths.hooks) ? undefined : relativeInside(top, paths.hooks);
  if (!folder || !isFolder(paths.hooks) || fs.existsSync(path.join(place, folder))) return [];
  fs.cpSync(paths.hooks, path.join(place, folder), { recursive: true });
  return [`${folder.replaceAll(path.sep, '/')}/`];
}
