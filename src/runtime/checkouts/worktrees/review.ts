// A worktree's work, as something to read.
import { readFields } from '../../git/paths';
import type { Site, Work } from './work';

export interface ReviewedFile {
  path: string;
  oldPath?: string;
  /** The ids of its content. */
  before?: string;
  after?: string;
  binary: boolean;
  additions: number;
  deletions: number;
}

export async function reviewedFiles({ trees }: Site, { from, to }: Work): Promise<ReviewedFile[]> {
  const args = ['diff-tree', '-r', '-z', '--find-renames', '--raw', '--numstat', '--ignore-submodules', from, to];
  const fields = readFields(await trees.git.run(args)).reverse();
  const next = (): string => fields.pop() ?? '';
  const files = [];
  while (fields.at(-1)?.startsWith(':')) {
    const [, , ...rest] = next().split(' ');
    const [before, after] = rest.map(id => (/[^0]/.test(id) ? id : undefined));
    files.push({ oldPath: rest[2]?.startsWith('R') ? next() : undefined, path: next(), before, after });
  }
  return files.map(file => {
    const [added, deleted] = next().split('\t');
    if (file.oldPath !== undefined) fields.length -= 2;
    return { ...file, binary: added === '-', additions: Number(added) || 0, deletions: Number(deleted) || 0 };
  });
}

/** Stores a patch that `git apply` takes, and gives its id. */
export async function storePatch({ trees: { git } }: Site, { from, to }: Work): Promise<string> {
  const input = await git.run(['diff-tree', '-p', '--binary', '--find-renames', from, to]);
  return git.text(['hash-object', '-w', '--stdin'], { input });
}
