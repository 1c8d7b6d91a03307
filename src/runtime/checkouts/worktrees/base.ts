import type { WorktreeRecord } from './record';

export const baseBranchOf = ({ base }: WorktreeRecord): string | undefined =>
  /^refs\/heads\/(.+)/.exec(base ?? '')?.[1];

export const baseName = ({ base, baseHead }: WorktreeRecord): string =>
  base?.replace(/^refs\/(heads|remotes)\//, '') ?? baseHead.slice(0, 8);
