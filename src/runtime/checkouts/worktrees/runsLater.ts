// The files of a thread's work that make code run once it has landed, with nobody calling it.
import path from 'node:path';
import { parseJson } from '../../../system/errors';
import { contentOf, type TreeChange, type Version } from '../../git/diff';
import type { TreeDiff } from '../../git/trees';
import { isGuardedName } from '../../permissions/places';
import type { OpenWorktree } from './openWorktree';

const FOLDERS =
  /(^|\/)(\.github\/(workflows|actions)|\.githooks|\.circleci|\.buildkite|\.mvn|\.cargo|gradle\/wrapper)\//;
const FILES =
  /^(\.?lefthook.*|\.pre-commit-config\.yaml|\.lintstagedrc.*|lint-staged\.config\..*|\.gitlab-ci\.yml|azure-pipelines\.yml|Jenkinsfile|\.gitmodules|\.npmrc|\.yarnrc.*|\.pnpmfile\.cjs|setup\.py|build\.rs|mvnw|gradlew|\.?mise\.toml)$/;
const MANIFEST_FIELDS = ['scripts', 'lint-staged', 'simple-git-hooks', 'husky', 'gitHooks'];
/** Any more are named unread. */
const MAX_MANIFESTS = 50;

export async function runsLater({ trees, repository }: OpenWorktree, { from, to }: TreeDiff): Promise<string[]> {
  const hooks = `${path.relative(repository.top, repository.paths.hooks).replaceAll(path.sep, '/')}/`;
  const scriptsOf = async (version: Version): Promise<string> => {
    const text = version ? await trees.git.tryRun(['cat-file', 'blob', contentOf(version)]) : '';
    const manifest = Object(parseJson(text?.trim())) as Record<string, unknown>;
    return JSON.stringify(MANIFEST_FIELDS.map(field => manifest[field]));
  };
  let manifests = 0;
  const matters = async ({ path: file, before, after }: TreeChange): Promise<boolean> => {
    const name = path.posix.basename(file);
    if (name === 'package.json')
      return !!after && (++manifests > MAX_MANIFESTS || (await scriptsOf(before)) !== (await scriptsOf(after)));
    return file.startsWith(hooks) || FOLDERS.test(file) || FILES.test(name) || file.split('/').some(isGuardedName);
  };
  const files: string[] = [];
  for (const change of await trees.diff(from, to)) if (await matters(change)) files.push(change.path);
  return files;
}
