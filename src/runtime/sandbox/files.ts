// Which of the project's files a sandbox can read and write.
import fs from 'node:fs';
import path from 'node:path';
import { attempt } from '../../system/errors';
import { readText } from '../../system/fs/jsonFile';
import { canonicalPath, craftFolder, relativeInside } from '../../system/fs/paths';
import { findGit, Git, GIT_FATAL } from '../../system/process/git';
import { isWithin, type FilePolicy } from '../../system/sandbox/policy';
import type { Grant } from '../model';
import { guardedIn } from './guard';
import type { Occupant, Site } from './model';

/** A set-up may have linked these into a worktree. */
const DEPENDENCIES = ['node_modules', '.venv', 'venv', 'vendor'];
const MAX_BORROWINGS = 5;

export interface RepositoryLayout {
  top: string;
  gitDir?: string;
  hooks?: string;
  /** The committed `.npmrc`, which nothing confined can change. */
  npmrc: string;
}

/** It is read in the folder, since a worktree's `.git` is a file that says what it likes. */
export async function layoutOf({ workspace, home, environment }: Site): Promise<RepositoryLayout> {
  const env = await environment();
  const program = findGit(env, home);
  const git = program ? Git.forUser(program, workspace, env) : undefined;
  const refusal = { expected: [GIT_FATAL] };
  const [places, npmrc = ''] = await Promise.all([
    git?.tryRun(['rev-parse', '--show-toplevel', '--git-common-dir', '--git-path', 'hooks'], refusal),
    fs.existsSync(path.join(workspace, '.npmrc')) ? git?.tryRun(['show', 'HEAD:./.npmrc'], refusal) : undefined,
  ]);
  const [top, gitDir, hooks] = places?.split('\n').map(place => path.resolve(workspace, place)) ?? [];
  // A repository of dotfiles is no project.
  return top && !isWithin(canonicalPath(home), [top]) ? { top, gitDir, hooks, npmrc } : { top: workspace, npmrc };
}

/** The object folders that a repository borrows from. */
function borrowedBy(objects: string, depth = 0): string[] {
  const listed = attempt(() => readText(path.join(objects, 'info', 'alternates')))?.split('\n') ?? [];
  const folders = listed.map(line => canonicalPath(path.resolve(objects, line)));
  return folders
    .filter(folder => folder !== objects && path.basename(folder) === 'objects' && depth < MAX_BORROWINGS)
    .flatMap(folder => [folder, ...borrowedBy(folder, depth + 1)]);
}

/** Git outside runs what a submodule's `.git` leads it to. */
const submodulesIn = (top: string): string[] =>
  [...(attempt(() => readText(path.join(top, '.gitmodules'))) ?? '').matchAll(/^\s*path\s*=\s*(.*?)\s*$/gm)].map(
    ([, name = '']) => path.join(top, name, '.git'),
  );

const topOf = (root: string, workspace: string, { top }: RepositoryLayout): string =>
  path.resolve(root, path.relative(workspace, top));

/** `git submodule update` writes to each one's repository even where it has nothing to do, so a set-up gets copies. */
export async function submoduleCopies(
  root: string,
  workspace: string,
  layout: RepositoryLayout,
  into: string,
): Promise<FilePolicy['standIns']> {
  const top = topOf(root, workspace, layout);
  const repositories = submodulesIn(top)
    .map(link =>
      path.resolve(
        link,
        '..',
        attempt(() => readText(link))
          ?.replace('gitdir:', '')
          .trim() ?? '',
      ),
    )
    .map(canonicalPath)
    .filter(at => isWithin(at, [path.join(top, '.git'), layout.gitDir ?? []].flat()) && fs.existsSync(at));
  const standIns = repositories.map((at, index) => ({ folder: path.join(into, String(index)), at }));
  for (const { folder, at } of standIns) await fs.promises.cp(at, folder, { recursive: true });
  return standIns;
}

/** One that has become a link since is not the place that the user chose. */
export const grantedPlaces = (grants: Grant[], kind: 'read' | 'write'): string[] =>
  grants
    .flatMap(grant => (grant.kind === kind ? grant.value : []))
    .filter(place => canonicalPath(place) === place && fs.existsSync(place));

/** A repository can bring a link along, and an agent in the folder can make one. Neither can replace `.git`. */
export const leadsOut = (place: string, { top, gitDir }: RepositoryLayout): boolean =>
  isWithin(place, [top]) && !isWithin(place, gitDir ? [gitDir] : []) && !isWithin(canonicalPath(place), [top]);

export function projectFiles(
  { root, copy, agentId }: Occupant,
  { workspace, home, checkLogs, grants }: Site,
  layout: RepositoryLayout,
): Omit<FilePolicy, 'standIns'> {
  const { top: foldersTop, gitDir, hooks } = layout;
  const top = topOf(root, workspace, layout);
  const isWorktree = root !== workspace;
  const own = copy ?? (isWorktree ? top : root);
  const granted = grantedPlaces(grants(), 'write');
  const writable = [own, ...granted];
  const hooksWithin = hooks && relativeInside(foldersTop, hooks);
  const guarded = [
    ...[own, root, ...granted].flatMap(guardedIn),
    ...submodulesIn(top),
    ...(hooksWithin ? [path.join(top, hooksWithin), path.join(foldersTop, hooksWithin)] : []),
    ...(gitDir ? [gitDir] : []),
  ].map(canonicalPath);
  const repositories = [path.join(top, '.git'), ...(gitDir ? [gitDir] : [])];
  // A check or a set-up is the user's own command, and may name the folder.
  const ofFolder = agentId ? DEPENDENCIES.map(name => path.join(workspace, name)) : [foldersTop];
  const borrowed = repositories.flatMap(repository => borrowedBy(path.join(repository, 'objects')));
  return {
    writable,
    guarded: guarded.filter(file => fs.existsSync(file) && isWithin(file, writable) && !granted.includes(file)),
    readable: [top, ...repositories, ...borrowed, ...ofFolder, checkLogs, ...grantedPlaces(grants(), 'read')],
    // Our own folder may be a link that leaves the home, and it holds a socket that needs no token.
    hidden: [
      ...[home, craftFolder(home)].map(canonicalPath),
      ...(isWorktree && agentId && !isWithin(foldersTop, writable) ? [foldersTop] : []),
    ],
  };
}
