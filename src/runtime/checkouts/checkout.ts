import { isFolder } from '../../system/fs/paths';
import { Refusal } from '../errors';

/** A real `git worktree` on a branch of its own. */
export interface Worktree {
  id: string;
  path: string;
  /** Where the thread works: `path`, or the workspace's place in it when the workspace is a repository's subfolder. */
  checkout: string;
  branchName: string;
  baseRef: string;
  baseHead: string;
  /** The branch that the folder was on. */
  baseBranch?: string;
  createdAt: string;
}

/** The folder that a thread's agent, files and snapshots are about. */
export const checkoutOf = ({ worktree }: { worktree?: Worktree }, workspace: string): string =>
  worktree?.checkout ?? workspace;

export function requireCheckout({ worktree }: { worktree?: Worktree }): void {
  if (worktree && !isFolder(worktree.checkout))
    throw new Refusal('invalid', "This thread's worktree has been removed. Start a new thread.");
}
