import fs from 'node:fs';
import path from 'node:path';
import { ifExists } from '../../../system/errors';
import { GIT_FATAL, splitAtNul, type Git } from '../../../system/process/git';
import type { Environment } from '../../../system/process/programs';
import type { Snapshot } from '../model';

const GIT_PATHS = ['info/exclude', 'index', 'objects', 'HEAD', 'logs/HEAD', 'reftable/tables.list'];

export const readRules = (file: string): string => new TextDecoder().decode(ifExists(() => fs.readFileSync(file)));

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
  readonly indexFile: string;
  readonly objectsFolder: string;
  private readonly excludeFile: string;
  private readonly headFiles: string[];
  private tracked?: { stamp: string; paths: string[] };
  private lastHead?: { stamp: string; commit?: string };

  private constructor(
    readonly git: Git,
    /** The folder's place in the repository: empty, or ending in `/`. */
    readonly prefix: string,
    [exclude = '', index = '', objects = '', ...headFiles]: string[],
  ) {
    [this.excludeFile, this.indexFile, this.objectsFolder, this.headFiles] = [exclude, index, objects, headFiles];
  }

  /** Undefined outside a repository, and in a folder that its repository ignores. */
  static async containing(root: string, git: Git): Promise<UserRepository | undefined> {
    const args = [
      'rev-parse',
      '--is-inside-work-tree',
      '--show-prefix',
      ...GIT_PATHS.flatMap(name => ['--git-path', name]),
    ];
    const [inside, prefix = '', ...files] = (await git.tryRun(args, { expected: [GIT_FATAL] }))?.split('\n') ?? [];
    if (inside !== 'true') return undefined;
    if (prefix && (await git.tryRun(['check-ignore', '--quiet', '--no-index', '.'])) !== undefined) return undefined;
    return new UserRepository(
      git,
      prefix,
      files.map(file => path.resolve(root, file)),
    );
  }

  get excludeRules(): string {
    return readRules(this.excludeFile);
  }

  /** Files that are tracked although a rule ignores them, relative to the folder. */
  async trackedIgnored(rulesChanged: boolean): Promise<string[]> {
    const stamp = stampOf(this.indexFile);
    if (rulesChanged || this.tracked?.stamp !== stamp) {
      // A repository that is damaged or gone must not keep the folder from being recorded.
      const listed = this.git.run(['ls-files', '-z', '--cached', '--ignored', '--exclude-standard']);
      this.tracked = { stamp, paths: await listed.then(splitAtNul, () => []) };
    }
    return this.tracked.paths;
  }

  /** There is none before the first commit. */
  async head(): Promise<Pick<Snapshot, 'head' | 'headMovedAt'>> {
    const stamp = stampOf(this.indexFile, ...this.headFiles);
    if (this.lastHead?.stamp !== stamp) {
      const commit = await this.git.tryRun(['rev-parse', '--verify', '--quiet', 'HEAD'], { expected: [1, GIT_FATAL] });
      this.lastHead = { stamp, commit };
    }
    const [, reflog = ''] = this.headFiles;
    return { head: this.lastHead.commit, headMovedAt: ifExists(() => fs.statSync(reflog))?.mtimeMs };
  }
}
