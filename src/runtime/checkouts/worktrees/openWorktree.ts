// A worktree that is open for git's work.
import type { ChangeTracker } from '../../changes/changeTracker';
import type { Repository } from '../../git/repository';
import type { Trees } from '../../git/trees';
import type { WorktreeRecord } from './record';

export interface OpenWorktree {
  record: WorktreeRecord;
  save: (change: Partial<WorktreeRecord>) => void;
  /** The worktree's own working tree. */
  repository: Repository;
  /** The workspace's own working tree. */
  folder: Repository;
  trees: Trees;
  tracker: ChangeTracker;
}
