import fs from 'node:fs';
import path from 'node:path';
import { ifExists } from '../../../system/errors';
import { GIT_FATAL, type Git } from '../../../system/process/git';
import type { Environment } from '../../../system/process/programs';
import type { Snapshot } from '../model';
import { resolveCommit, type Repository } from '../../git/repository';

/** The user's global ignore file, which holds outside a repository too. */
export async function globalIgnoreFile(git: Git, home: string, { XDG_CONFIG_HOME }: Environment): Promise<string> {
  const named = await git.tryRun(['config', '--path', 'core.excludesFile'], { expected: [1, GIT_FATAL] });
  return path.resolve(git.cwd, named ?? path.join(XDG_CONFIG_HOME || path.join(home, '.config'), 'git', 'ignore'));
}

function stampOf(...files: string[]): string {
  const stats = files.map(file => ifExists(() => fs.statSync(file)));
  return stats.map(stat => `${stat?.ino} ${stat?.size} ${stat?.mtimeMs}`).join();
}

/** What the user's repository says about which files are theirs. It is only read. */
export class UserRepository {
  private tracked?: { stamp: string; paths: string[] };
  private lastHead?: { stamp: string; commit?: string };

  /** `git` runs in the checkout, which may lie below the repository's top. */
  constructor(
    readonly git: Git,
    readonly prefix: string,
    readonly paths: Repository['paths'],
  ) {}

  /** Files that are tracked although a rule ignores them, relative to the folder. */
  async trackedIgnored(rulesChanged: boolean): Promise<string[]> {
    const stamp = stampOf(this.paths.index);
    if (rulesChanged || this.tracked?.stamp !== stamp) {
      // A repository that is damaged or gone must not keep the folder from being recorded.
      const listed = this.git.list(['ls-files', '-z', '--cached', '--ignored', '--exclude-standard']);
      this.tracked = { stamp, paths: await listed.catch(() => []) };
    }
    return this.tracked.paths;
  }

  /** There is none before the first commit. */
  async head(): Promise<Pick<Snapshot, 'head' | 'headMovedAt'>> {
    const { index, HEAD, 'logs/HEAD': reflog, 'reftable/tables.list': tables } = this.paths;
    const stamp = stampOf(index, HEAD, reflog, tables);
    if (this.lastHead?.stamp !== stamp) this.lastHead = { stamp, commit: await resolveCommit(this.git, 'HEAD') };
    return { head: this.lastHead.commit, headMovedAt: ifExists(() => fs.statSync(reflog))?.mtimeMs };
  }
}
