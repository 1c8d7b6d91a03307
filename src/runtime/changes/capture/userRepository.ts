import fs from 'node:fs';
import path from 'node:path';
import { ifExists } from '../../../system/errors';
import { GIT_FATAL, type Git } from '../../../system/process/git';

/** What the user's repository says about which files are theirs. It is only read. */
export class UserRepository {
  private tracked?: { indexStamp: string; paths: string[] };

  private constructor(
    private readonly git: Git,
    /** The folder's place in the repository: empty, or ending in `/`. */
    readonly prefix: string,
    private readonly excludeFile: string,
    private readonly indexFile: string,
  ) {}

  /** Undefined outside a repository, and in a folder that its repository ignores. */
  static async containing(root: string, git: Git): Promise<UserRepository | undefined> {
    const gitPaths = ['--git-path', 'info/exclude', '--git-path', 'index'];
    const answer = await git.tryRun(['rev-parse', '--is-inside-work-tree', '--show-prefix', ...gitPaths], {
      expected: [GIT_FATAL],
    });
    const [inside, prefix = '', exclude = '', index = ''] = answer?.split('\n') ?? [];
    if (inside !== 'true') return undefined;
    if (prefix && (await git.tryRun(['check-ignore', '--quiet', '--no-index', '.'])) !== undefined) return undefined;
    return new UserRepository(git, prefix, path.resolve(root, exclude), path.resolve(root, index));
  }

  get excludeRules(): string {
    return ifExists(() => fs.readFileSync(this.excludeFile, 'utf8')) ?? '';
  }

  /** Files that are tracked although a rule ignores them, relative to the folder. */
  async trackedIgnored(rulesChanged: boolean): Promise<string[]> {
    const stat = ifExists(() => fs.statSync(this.indexFile));
    const indexStamp = `${stat?.size} ${stat?.mtimeMs}`;
    if (rulesChanged || this.tracked?.indexStamp !== indexStamp) {
      const listed = await this.git.tryRun(['ls-files', '-z', '--cached', '--ignored', '--exclude-standard'], {
        expected: [GIT_FATAL],
      });
      this.tracked = { indexStamp, paths: listed?.split('\0').slice(0, -1) ?? [] };
    }
    return this.tracked.paths;
  }
}
