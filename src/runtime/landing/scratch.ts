import path from 'node:path';
import type { ChangeStore } from '../changes/store/changeStore';
import type { Repository } from '../git/repository';
import { Trees } from '../git/trees';

/** It is emptied when a runtime first lands anything. */
export const scratchFolder = (store: ChangeStore): string => path.join(store.options.folder, 'landing', 'scratch');

/** For trees that belong to no thread's worktree, and are soon of no use. */
export const scratchTrees = (store: ChangeStore, repository: Repository): Trees =>
  new Trees(repository, scratchFolder(store));
