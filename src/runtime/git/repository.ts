// What the user's own git says about one of a repository's working trees.
import fs from 'node:fs';
import path from 'node:path';
import { GitError, type Git } from '../../system/process/git';
import { redact } from '../../system/logging/secrets';
import { Refusal } from '../errors';
import { readFields } from './paths';

const MAX_OUTPUT_LENGTH = 2000;

export interface Repository {
  /** It runs in `top`. */
  git: Git;
  top: string;
  /** The way from `top` to the folder that was asked about. It is empty, or ends with `/`. */
  prefix: string;
  gitDir: string;
  objects: string;
  hooks: string;
}

export async function openRepository(git: Git, folder: string): Promise<Repository> {
  const asked = [
    '--path-format=absolute',
    '--show-toplevel',
    '--git-dir',
    '--git-path',
    'objects',
    '--git-path',
    'hooks',
    '--show-prefix',
  ];
  const answer = await git.text(['rev-parse', ...asked]).catch((error: Error) => {
    throw new Refusal('invalid', `This needs a git repository, and ${folder} is in none. (${error.message})`);
  });
  const [top = '', gitDir = '', objects = '', hooks = '', prefix = ''] = answer.split('\n');
  return { git: git.with(top, {}), top: path.resolve(top), prefix, gitDir, objects, hooks };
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
  const lines = readFields(await git.run(['status', ...format, `--untracked-files=${untracked}`]));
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
  const branch = Buffer.from(header('branch.head'), 'latin1').toString();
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
export const stoppedOperation = ({ gitDir }: Repository): Operation | undefined =>
  Object.entries(OPERATIONS).find(([mark]) => fs.existsSync(path.join(gitDir, mark)))?.[1];

export const resolveCommit = (git: Git, name: string): Promise<string | undefined> =>
  git.tryRun(['rev-parse', '--verify', '--quiet', '--end-of-options', `${name}^{commit}`], { expected: [1, 128] });

export const isAncestor = async (git: Git, ancestor: string, commit: string): Promise<boolean> =>
  (await git.tryRun(['merge-base', '--is-ancestor', ancestor, commit])) !== undefined;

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

/** For a command that runs the user's hooks or reaches a remote. Gives what it printed, which also explains a failure. */
export async function runForUser(git: Git, args: string[], failure: string, input?: string): Promise<string> {
  let printed = '';
  const keep = (text: string | Buffer): void =>
    void (printed = (printed + text.toString()).slice(-2 * MAX_OUTPUT_LENGTH));
  await git.run(args, { input, onOutput: keep, onWarnings: keep }).catch((error: unknown) => {
    if (!(error instanceof GitError)) throw error;
    throw new Refusal('invalid', `${failure}\n${redact(printed).trim().slice(-MAX_OUTPUT_LENGTH)}`.trim());
  });
  return printed;
}
