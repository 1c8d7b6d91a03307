// A checkout of our own, in which the check runs on exactly the files that a base would get. It is a repository of its
// own that borrows the user's objects, so nothing that runs in it can move their branches or replace their hooks.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import { errorMessage, ifExists } from '../../system/errors';
import { readStored, replaceFile, writeJsonFile } from '../../system/fs/jsonFile';
import { makePrivateFolder } from '../../system/fs/paths';
import { namesDependencies } from '../../system/fs/suggestions';
import type { Git } from '../../system/process/git';
import { copyIncluded, includedFiles } from '../checkouts/worktrees/carry';
import { repointHooks } from '../checkouts/worktrees/hooks';
import { ignoredEntries } from '../checkouts/worktrees/notWork';
import { copyCheckout } from '../checks/copyCheckout';
import { Refusal } from '../errors';
import { statWithin } from '../git/paths';
import type { Repository } from '../git/repository';
import { Trees } from '../git/trees';
import { runForUser } from '../git/userCommand';
import type { Job } from '../jobs/job';
import type { Run } from '../jobs/runScript';
import type { Parts } from './model';

const REMOVAL = { recursive: true, force: true, maxRetries: 3 };

const version = z.nullable(z.string());
/** A set-up that has succeeded: what it depended on, and what it wrote that git does not ignore. */
const setUp = z.object({
  version: z.literal(1),
  key: z.string(),
  writes: z.array(z.object({ path: z.string(), before: version, after: version })),
});

export class PrivateCheckout {
  readonly top: string;
  private readonly home: string;
  private readonly id: string;
  private readonly trees: Trees;
  /** The user's settings and filters, on our files. */
  private readonly userGit: Git;
  /** The checkout's own repository. */
  private readonly ownGit: Git;

  constructor(
    private readonly parts: Parts,
    private readonly folder: Repository,
    private readonly job: Job,
  ) {
    this.home = fs.realpathSync(makePrivateFolder(path.join(parts.store.options.folder, 'landing', 'checkout')));
    this.top = path.join(this.home, 'files', path.basename(folder.top));
    this.id = createHash('sha256').update(this.home).digest('hex').slice(0, 16);
    this.trees = new Trees(folder, path.join(this.home, 'trees'));
    const env = { GIT_DIR: folder.gitDir, GIT_WORK_TREE: this.top, GIT_INDEX_FILE: this.index };
    this.userGit = this.trees.git.with(this.top, env, ['submodule.recurse=false']);
    this.ownGit = folder.git.with(this.top, { GIT_DIR: path.join(this.top, '.git'), GIT_WORK_TREE: this.top });
  }

  /** The workspace's place in it. */
  get root(): string {
    return path.resolve(this.top, this.folder.prefix);
  }

  private get index(): string {
    return path.join(this.home, 'index');
  }

  private get setUpFile(): string {
    return path.join(this.home, 'setup.json');
  }

  /** Runs the set-up, unless it has run on the same dependencies. Gives its run if that fails. */
  async prepareWithSetup(commit: string, command: string, isConfined: boolean): Promise<Run | undefined> {
    const { folder, job, trees } = this;
    await this.keepApart(isConfined);
    const included = await includedFiles(folder);
    const known = readStored(this.setUpFile, setUp).value;
    const written = known?.writes.map(write => write.path) ?? [];
    if (known?.key === (await this.keyOf(commit, command, included, written)) && fs.existsSync(this.top)) {
      await this.checkOut(commit, await trees.withChanges(commit, known.writes));
      await copyIncluded(folder, this.top, job.signal);
      return undefined;
    }
    fs.rmSync(this.setUpFile, { force: true });
    await this.checkOut(commit);
    for (const file of included) if (statWithin(this.top, file)) fs.rmSync(path.join(this.top, file), REMOVAL);
    await copyIncluded(folder, this.top, job.signal);
    const run = await this.parts.worktrees.setups.runIn(this.root, this.id, command, job, isConfined);
    await repointHooks(folder, this.top);
    if (run.exitCode !== 0) return run;
    await this.userGit.tryRun(['add', '--all', '--ignore-errors']);
    const writes = await trees.diff(commit, await this.userGit.text(['write-tree']));
    const key = await this.keyOf(
      commit,
      command,
      included,
      writes.map(write => write.path),
    );
    writeJsonFile(this.setUpFile, { version: 1, key, writes });
    return undefined;
  }

  /**
   * The same for a sandboxed thread's work. The first run is on the user's own `base` and is not confined, so that it can
   * fetch submodules and start services, as it did in the worktree.
   */
  async prepareConfined(commit: string, command: string, base: string): Promise<Run | undefined> {
    const isSetUp = fs.existsSync(this.setUpFile) && fs.existsSync(this.top);
    // The work may be what mends a set-up that fails there.
    if (!isSetUp) await this.prepareWithSetup(base, command, false);
    return this.prepareWithSetup(commit, command, true);
  }

  /**
   * With no set-up, the dependencies are copied from worktrees. The files are then written afresh, so that no build
   * output looks newer than its source. Gives whether any were copied.
   */
  async prepareWithCopies(commit: string, lenders: Repository[], isConfined: boolean): Promise<boolean> {
    const { folder, job } = this;
    await this.keepApart(isConfined);
    const sources = new Map<string, string>();
    for (const lender of lenders.toReversed())
      for (const entry of await ignoredEntries(lender)) sources.set(entry, path.join(lender.top, entry));
    for (const file of await includedFiles(folder)) sources.set(file, path.join(folder.top, file));
    if (sources.size > 0 || fs.existsSync(this.setUpFile)) await this.clear();
    for (const [entry, source] of sources) {
      const target = path.join(this.top, entry);
      if (fs.existsSync(target)) continue;
      fs.mkdirSync(path.dirname(target), { recursive: true });
      await copyCheckout(source, target, job.signal).catch((error: unknown) => {
        const cause = `${entry} could not be copied for the check. ${errorMessage(error)} Give the folder a set-up command.`;
        throw new Refusal(job.signal.aborted ? 'cancelled' : 'storageFailed', cause);
      });
    }
    await this.checkOut(commit);
    await copyIncluded(folder, this.top, job.signal);
    return [...sources.keys()].some(entry => entry.endsWith('/'));
  }

  /** A set-up whose services are ended has to run again. */
  async close(): Promise<void> {
    if (await this.parts.worktrees.setups.endServices(this.id)) fs.rmSync(this.setUpFile, { force: true });
  }

  /** What confined work has left among the ignored files must not run unconfined in a later landing. */
  private async keepApart(isConfined: boolean): Promise<void> {
    const marker = path.join(this.home, 'confined');
    if (isConfined) return fs.writeFileSync(marker, '');
    if (fs.existsSync(marker)) await this.clear();
    fs.rmSync(marker, { force: true });
  }

  private async clear(): Promise<void> {
    for (const place of [this.setUpFile, this.index, this.top]) await fs.promises.rm(place, REMOVAL);
  }

  /** It changes with the command, the included files, the files that name dependencies, and those that were rewritten. */
  private async keyOf(commit: string, command: string, included: string[], written: string[]): Promise<string> {
    const rewritten = new Set(written);
    const entries = (await this.trees.git.list(['ls-tree', '-r', '-z', commit])).filter(entry => {
      const file = entry.slice(entry.indexOf('\t') + 1);
      return entry.startsWith('160000') || rewritten.has(file) || namesDependencies(file);
    });
    const stamps = included.map(file => `${file} ${statWithin(this.folder.top, file)?.mtimeMs}`);
    return createHash('sha256')
      .update([command, ...stamps, ...entries].join('\0'))
      .digest('hex');
  }

  /** Afterwards it has `tree`'s files, ignored ones, and no others. */
  private async checkOut(commit: string, tree = commit): Promise<void> {
    const { top, job } = this;
    await this.mirrorRepository(commit);
    fs.rmSync(`${this.index}.lock`, { force: true });
    await runForUser(this.userGit, ['read-tree', '--reset', '-u', tree], {
      job,
      failure: 'Git could not write the files for the check.',
      title: 'git checkout',
    });
    fs.cpSync(this.index, path.join(top, '.git', 'index'), { preserveTimestamps: true });
    await this.ownGit.run(['clean', '--force', '-d', '--quiet']);
    fs.mkdirSync(this.root, { recursive: true });
  }

  /** Checks ask git for the changed files, a version or the top folder. */
  private async mirrorRepository(commit: string): Promise<void> {
    const { git, paths } = this.folder;
    const gitDir = path.join(makePrivateFolder(this.top), '.git');
    if (!fs.existsSync(path.join(gitDir, 'config'))) {
      const format = await git.text(['rev-parse', '--show-object-format']);
      await git.run(['init', '--quiet', `--object-format=${format}`, this.top], {
        env: { GIT_DEFAULT_REF_FORMAT: 'files' },
      });
      // A submodule's address may be relative to it.
      const origin = await git.tryRun(['config', '--get', 'remote.origin.url']);
      if (origin) await this.ownGit.run(['config', 'remote.origin.url', origin]);
    }
    const refs = await git.run([
      'for-each-ref',
      '--format=%(objectname) %(refname)',
      'refs/heads',
      'refs/remotes',
      'refs/tags',
    ]);
    const files = {
      'objects/info/alternates': `${this.trees.objects}\n`,
      'packed-refs': refs,
      HEAD: `${commit}\n`,
      shallow: ifExists(() => fs.readFileSync(paths.shallow)),
      'info/exclude': ifExists(() => fs.readFileSync(paths['info/exclude'])),
    };
    for (const [name, content] of Object.entries(files))
      if (content === undefined) fs.rmSync(path.join(gitDir, name), { force: true });
      else replaceFile(path.join(gitDir, name), content);
  }
}
