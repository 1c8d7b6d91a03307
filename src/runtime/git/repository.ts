// What the user's own git says about one of a repository's working trees.
import fs from 'node:fs';
import path from 'node:path';
import { GIT_FATAL, GitError, type Git } from '../../system/process/git';
import { Refusal } from '../errors';

const GIT_PATHS = [
  'objects',
  'hooks',
  'index',
  'info/exclude',
  'shallow',
  'HEAD',
  'logs/HEAD',
  'reftable/tables.list',
] as const;

export interface Repository {
  /** It runs in `top`. */
  git: Git;
  top: string;
  /** The way from `top` to the folder that was asked about. It is empty, or ends with `/`. */
  prefix: string;
  gitDir: string;
  /** Where git keeps these, which settings and worktrees move. */
  paths: Record<(typeof GIT_PATHS)[number], string>;
}

/** The repository around the folder in which `git` runs. Refuses with git's own reason. */
export async function openRepository(git: Git): Promise<Repository> {
  const asked = ['--show-toplevel', '--git-dir', '--show-prefix', ...GIT_PATHS.flatMap(name => ['--git-path', name])];
  const answer = await git.text(['rev-parse', ...asked]).catch((error: unknown) => {
    if (!(error instanceof GitError)) throw error;
    const reason = error.message.replace(/^git rev-parse failed: (fatal: )?/, '');
    throw new Refusal('invalid', `This needs a git repository. Git refuses this folder: ${reason}`);
  });
  const [top = '', gitDir = '', prefix = '', ...found] = answer.split('\n');
  const absolute = (file = ''): string => path.resolve(git.cwd, file);
  const paths = Object.fromEntries(GIT_PATHS.map((name, index) => [name, absolute(found[index])]));
  return {
    git: git.with(top, {}),
    top: absolute(top),
    prefix,
    gitDir: absolute(gitDir),
    paths: paths as Repository['paths'],
  };
}

/** Whether the repository ignores the folder that it was opened from. */
export const ignoresFolder = async ({ git, top, prefix }: Repository): Promise<boolean> =>
  !!prefix &&
  (await git.with(path.join(top, prefix), {}).tryRun(['check-ignore', '--quiet', '--no-index', '.'])) !== undefined;

/** Undefined outside a repository, and in a folder that its repository ignores. */
export async function findRepository(git: Git): Promise<Repository | undefined> {
  try {
    const repository = await openRepository(git);
    return (await ignoresFolder(repository)) ? undefined : repository;
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

export interface StatusEntry {
  path: string;
  /** As in `git status --short`, with `.` for no change: the index's letter, and then the working tree's. */
  code: string;
  kind: 'tracked' | 'untracked' | 'unmerged' | 'repository';
}

export interface Status {
  head: string;
  /** Absent while `HEAD` is detached. */
  branch?: string;
  entries: StatusEntry[];
}

/** The user's settings hide nothing from it. */
export async function readStatus({ git }: Repository, untracked: 'all' | 'no' = 'all'): Promise<Status> {
  const format = ['--porcelain=v2', '-z', '--branch', '--no-ahead-behind', '--no-renames', '--ignore-submodules=none'];
  const lines = await git.list(['status', ...format, `--untracked-files=${untracked}`]);
  const header = (name: string): string => lines.find(line => line.startsWith(`# ${name} `))?.split(' ')[2] ?? '';
  const entries = lines.flatMap((line): StatusEntry[] => {
    if (line.startsWith('? '))
      return [{ path: line.slice(2), code: '??', kind: line.endsWith('/') ? 'repository' : 'untracked' }];
    const [type, code = '', submodule, ...rest] = line.split(' ');
    if (type === 'u') return [{ path: rest.slice(7).join(' '), code, kind: 'unmerged' }];
    return type === '1'
      ? [{ path: rest.slice(5).join(' '), code, kind: submodule?.startsWith('S') ? 'repository' : 'tracked' }]
      : [];
  });
  const branch = header('branch.head');
  return { head: header('branch.oid'), branch: branch === '(detached)' ? undefined : branch, entries };
}

export const pathsOfKind = ({ entries }: Status, ...kinds: StatusEntry['kind'][]): string[] =>
  entries.flatMap(({ path, kind }) => (kinds.includes(kind) ? path : []));

const OPERATIONS = {
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
} as const;

export type Operation = (typeof OPERATIONS)[keyof typeof OPERATIONS];

/** The git command that has stopped half-way, if one has. */
export async function stoppedOperation({ git, gitDir }: Repository): Promise<Operation | undefined> {
  const has = (name: string): boolean => fs.existsSync(path.join(gitDir, name));
  for (const [mark, operation] of Object.entries(OPERATIONS)) {
    // With reftable, these two are no files.
    const isRef = (operation === 'cherry-pick' || operation === 'revert') && has('reftable');
    if (isRef ? await resolveCommit(git, mark) : has(mark)) return operation;
  }
  return undefined;
}

export async function requireNoOperation(repository: Repository): Promise<void> {
  const operation = await stoppedOperation(repository);
  if (operation)
    throw new Refusal('invalid', `A ${operation} has stopped half-way in ${repository.top}. Finish or abort it first.`);
}

export const linesOf = async (git: Git, ...args: string[]): Promise<string[]> =>
  (await git.text(args)).split('\n').filter(Boolean);

/** A setting as `true` or `false` however it is spelled, or else its text. */
export const readSetting = (git: Git, key: string): Promise<string | undefined> =>
  git.tryRun(['config', '--type=bool-or-str', '--get', key]);

/** The best common ancestors of `commit` and any of the others. */
export const mergeBases = async (git: Git, commit: string, ...others: string[]): Promise<string[]> =>
  (await git.tryRun(['merge-base', '--all', commit, ...others]))?.split('\n') ?? [];

export interface Upstream {
  /** The remote-tracking ref's full name. */
  ref: string;
  remote: string;
  /** The branch's full name on the remote. */
  remoteRef: string;
}

/** Where a branch is, and the remote's branch that it follows. A branch that does not exist has neither. */
export async function readBranch(git: Git, ref: string): Promise<{ tip?: string; upstream?: Upstream }> {
  const format = '--format=%(refname) %(objectname) %(upstream) %(upstream:remotename) %(upstream:remoteref)';
  const line = (await linesOf(git, 'for-each-ref', format, ref)).find(found => found.startsWith(`${ref} `));
  const [, tip, tracking = '', remote = '', remoteRef = ''] = line?.split(' ') ?? [];
  return { tip, upstream: tracking.startsWith('refs/remotes/') ? { ref: tracking, remote, remoteRef } : undefined };
}

export const shortName = (ref: string): string => ref.replace(/^refs\/(heads|remotes)\//, '');

export const resolveCommit = (git: Git, name: string): Promise<string | undefined> =>
  git.tryRun(['rev-parse', '--verify', '--quiet', '--end-of-options', `${name}^{commit}`], {
    expected: [1, GIT_FATAL],
  });

export const isAncestor = async (git: Git, ancestor: string, commit: string): Promise<boolean> =>
  (await git.tryRun(['merge-base', '--is-ancestor', ancestor, commit], { expected: [1, GIT_FATAL] })) !== undefined;

export const countCommits = async (git: Git, ...selection: string[]): Promise<number> =>
  Number(await git.text(['rev-list', '--count', '--ignore-missing', ...selection]));

export interface WorktreeListing {
  path: string;
  branch?: string;
  /** The reason, which may be empty. */
  locked?: string;
}

export async function listWorktrees(git: Git): Promise<WorktreeListing[]> {
  return (await git.text(['worktree', 'list', '--porcelain']))
    .split('\n\n')
    .map(block => ({
      path: /^worktree (.*)/m.exec(block)?.[1] ?? '',
      branch: /^branch refs\/heads\/(.*)/m.exec(block)?.[1],
      locked: /^locked ?(.*)/m.exec(block)?.[1],
    }));
}
