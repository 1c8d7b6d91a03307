// Takes snapshots of one checkout. An index of its own lets git hash only what has changed since the last one.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import { pacer } from '../../../system/async';
import { errorMessage, ifExists } from '../../../system/errors';
import { readStored, readText, writeJsonFile } from '../../../system/fs/jsonFile';
import { diskSpelling, foldCase, ignoresCase } from '../../../system/fs/letterCase';
import { GIT_FATAL, GitError, hasExecutableBit, type Git } from '../../../system/process/git';
import { SnapshotError, type Snapshot, type SnapshotFailure } from '../model';
import { foldersOf } from '../../git/paths';
import { MODES } from '../../git/diff';
import { lastTreeFile, recorderFolder, staleMarker } from '../store/layout';
import type { SnapshotLimits } from '../store/limits';
import { EMPTY_CONTENT, EMPTY_TREE, makeGitDir, type ObjectStore } from '../store/objectStore';
import { AccessTable } from './access';
import { borrow } from './borrow';
import { LEFT_OUT, statOf, survey, type Survey } from './survey';
import { type UserRepository } from './userRepository';

/** Git enters a nested repository once the index knows a file in it. This file exists only there. */
const SEED = '.dotcraft-hub-seed';
/** Each round uncovers one more level of nested repositories. */
const MAX_ROUNDS = 12;
/** A change then rewrites a small part of the index. The whole costs half a `git status` each time. */
const SPLIT_INDEX = ['core.splitIndex=true', 'splitIndex.sharedIndexExpire=1.hour.ago'];
const SAMPLE_SIZE = 100;
/** Git reads files again and again that were written in the index's own second, until the index is written anew. */
const MANY_RECENT_FILES = 100;
/** Some file systems date a change this much too early. */
const COARSE_CLOCK_MS = 2000;

const storedCheckout = z.object({ version: z.literal(1), prefix: z.string() });

export const isSeed = (file: string): boolean => file.endsWith(`/${SEED}`);

const holdsRules = (file: string): boolean => path.posix.basename(file) === '.gitignore';

const isDiskFull = (error: unknown): boolean => /No space left|ENOSPC|quota exceeded|EDQUOT/i.test(errorMessage(error));

export function failureOf(error: unknown): SnapshotFailure {
  if (error instanceof SnapshotError) return { kind: error.kind, message: error.message };
  return isDiskFull(error)
    ? { kind: 'diskFull', message: 'The disk is full.' }
    : { kind: 'failed', message: errorMessage(error) };
}

/** A snapshot, with how its new and changed files looked just before they were read. */
export interface Capture {
  snapshot: Snapshot;
  stats: Map<string, { stat: fs.Stats; seenAt: number }>;
  /** When git had listed the changes. */
  listedAt: number;
}

export interface RecorderOptions {
  root: string;
  repository?: UserRepository;
  globalIgnoreFile: string;
  limits: SnapshotLimits;
  onProgress: (done: number, total: number) => void;
}

export class Recorder {
  private readonly gitDir: string;
  private readonly git: Git;
  private readonly indexFile: string;
  private readonly prefix: string;
  private readonly ignoresCase: boolean;
  private readonly knownIgnored = new Set<string>();
  /** The ignored files that are recorded all the same. */
  private kept = new Set<string>();
  private folders = new Set<string>();
  private access?: AccessTable;
  private tree?: string;
  private excludeRules?: string;
  private rulesChanged = true;
  private mayHoldIgnored = true;
  /** The rules changed during a turn, and what they now ignore is still in the index. */
  private hasNewlyIgnored = false;

  constructor(
    private readonly store: ObjectStore,
    readonly options: RecorderOptions,
  ) {
    const { root, repository } = options;
    this.gitDir = makeGitDir(recorderFolder(store.folder, root));
    this.prefix = repository?.prefix ?? '';
    this.ignoresCase = ignoresCase(root);
    // A git that outlived the last process may still be writing under the index's old name.
    this.indexFile = path.join(this.gitDir, `index-${randomUUID()}`);
    const checkoutFile = path.join(this.gitDir, 'checkout.json');
    const isSamePlace = readStored(checkoutFile, storedCheckout).value?.prefix === this.prefix;
    for (const name of fs.readdirSync(this.gitDir).filter(entry => entry.startsWith('index-'))) {
      const old = path.join(this.gitDir, name);
      if (name.includes('.') || !isSamePlace) fs.rmSync(old, { force: true });
      else ifExists(() => fs.renameSync(old, this.indexFile));
    }
    writeJsonFile(checkoutFile, { version: 1, root, prefix: this.prefix });
    // The repository's top is the work tree, so that the ignore rules above a subfolder hold.
    const top = path.resolve(root, ...this.prefix.split('/').slice(1).fill('..'));
    const env = { GIT_DIR: this.gitDir, GIT_WORK_TREE: top, GIT_INDEX_FILE: this.indexFile };
    // Told to ignore case, git would not see a name change its case.
    this.git = store.git.with(top, env, [`core.fileMode=${hasExecutableBit}`, 'core.ignoreCase=false', ...SPLIT_INDEX]);
  }

  /**
   * Files that have come to be ignored are dropped only `betweenTurns`, so that a turn that ignores a file does not hide
   * what it did to it.
   */
  async capture(betweenTurns: boolean): Promise<Capture> {
    await this.store.repaired();
    const isStale = fs.existsSync(staleMarker(this.gitDir));
    if (isStale) this.reset();
    // A file can change under git's hands. If it fails twice, the index is the suspect.
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.take(betweenTurns, attempt === 1 && !isStale);
      } catch (error) {
        if (!(error instanceof GitError) || isDiskFull(error) || attempt === 3) throw error;
        if (attempt === 2) {
          await this.store.removeDamaged();
          this.reset();
        }
      }
    }
  }

  private reset(): void {
    for (const file of [this.indexFile, `${this.indexFile}.lock`, staleMarker(this.gitDir)])
      fs.rmSync(file, { force: true });
    makeGitDir(this.gitDir);
    this.excludeRules = this.tree = this.access = undefined;
  }

  private async take(betweenTurns: boolean, mayBorrow: boolean): Promise<Capture> {
    const { git, prefix, knownIgnored } = this;
    const { root, repository, limits } = this.options;
    const takenAt = Date.now();
    let { tree } = this;
    this.tree = undefined;
    this.copyExcludeRules();
    const isFirst = !this.access;
    const access = this.access ?? (await this.start(mayBorrow));
    const stats: Capture['stats'] = new Map();
    const recent = access.recent.size;
    const rulesSeen = new Map<string, number>();
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const rulesReadAt = this.rulesChanged ? Date.now() - COARSE_CLOCK_MS : -Infinity;
      const tracked = await this.applyRules(betweenTurns);
      // Git is at work while we look at what it cannot see.
      const again = round > 0 || isFirst ? [] : [...access.recent, ...(betweenTurns ? this.folders : [])];
      const [found] = await Promise.all([
        survey({ git, root, prefix, limits, tracked, kept: this.kept, knownIgnored }),
        this.noteAccess(access, again),
      ]);
      const seenAt = Date.now();
      for (const { path: file, stat } of found.add) stats.set(file, { stat, seenAt });
      await this.update(found, access);
      if (found.remove.length + found.add.length > 0) tree = undefined;
      // A file of rules that ignores itself is dropped and found again in every round.
      const rules = found.add.filter(file => holdsRules(file.path) && rulesSeen.get(file.path) !== file.stat.ctimeMs);
      for (const { path: file, stat } of rules) rulesSeen.set(file, stat.ctimeMs);
      this.rulesChanged = rules.some(({ stat }) => stat.ctimeMs > rulesReadAt) || found.remove.some(holdsRules);
      if (found.isPartial || this.rulesChanged) continue;
      if (recent > MANY_RECENT_FILES && access.recent.size < recent)
        await git.run(['update-index', '--force-write-index']);
      const [written, head] = await Promise.all([tree ?? this.writeTree(), repository?.head()]);
      this.tree = written;
      this.access = access;
      const snapshot = {
        tree: written,
        takenAt,
        usualAccess: { ...access.usual },
        unusualAccess: [...access.unusual],
        unrecorded: [...found.unrecorded],
        ignored: [...this.kept],
        ...head,
      };
      return { snapshot, stats, listedAt: seenAt };
    }
    throw new SnapshotError('tooLarge', `Repositories are nested more than ${MAX_ROUNDS - 1} deep.`);
  }

  /** Takes up the index of an earlier process, or else the user's, and looks at each of its files once. */
  private async start(mayBorrow: boolean): Promise<AccessTable> {
    const { indexFile, git } = this;
    const { root, repository, limits } = this.options;
    const access = new AccessTable();
    const onListed = async (files: string[]): Promise<void> => {
      this.folders = new Set();
      for (const file of files) this.addFoldersOf(file);
      const all = [...files, ...this.folders];
      const sample = all.filter((_, index) => index % Math.ceil(all.length / SAMPLE_SIZE) === 0);
      access.learn(sample.map(file => statOf(root, file)).filter(stat => typeof stat === 'object'));
      await this.noteAccess(access, all);
    };
    if (fs.existsSync(indexFile)) {
      await onListed(await this.indexed());
    } else {
      // What cannot be borrowed is read.
      const where = { indexFile, objects: this.store.objects, maxFileBytes: limits.fileBytes };
      if (repository && mayBorrow) await borrow(repository, git, where, onListed).catch(() => {});
      // The user's index holds only ignored files that are tracked.
      this.mayHoldIgnored = false;
      this.kept = new Set();
    }
    return access;
  }

  private async noteAccess(access: AccessTable, paths: string[]): Promise<void> {
    const [pace, now] = [pacer(), Date.now()];
    for (const file of hasExecutableBit ? paths : []) {
      const stat = statOf(this.options.root, file);
      access.note(file, typeof stat === 'object' ? stat : undefined, now);
      if (stat === 'missing') this.folders.delete(file);
      if (pace.isDue()) await pace.pause();
    }
  }

  /** Gives those that are new. */
  private addFoldersOf(file: string): string[] {
    if (this.folders.has(file.slice(0, file.lastIndexOf('/') + 1))) return [];
    const added = foldersOf(file).map(folder => `${folder}/`);
    for (const folder of added) this.folders.add(folder);
    return added;
  }

  private copyExcludeRules(): void {
    const { repository, globalIgnoreFile } = this.options;
    const rules = [
      readText(globalIgnoreFile),
      repository && readText(repository.paths['info/exclude']),
      ...LEFT_OUT.map(name => `**/${name}`),
      '',
    ].join('\n');
    if (rules === this.excludeRules) return;
    fs.writeFileSync(path.join(this.gitDir, 'info', 'exclude'), rules);
    this.excludeRules = rules;
    this.rulesChanged = true;
  }

  /** Brings what is known of ignored files up to date. Gives those that the user's repository tracks. */
  private async applyRules(betweenTurns: boolean): Promise<string[]> {
    const { rulesChanged, mayHoldIgnored } = this;
    const mustList = (rulesChanged && mayHoldIgnored) || (betweenTurns && this.hasNewlyIgnored);
    const [tracked = [], indexed] = await Promise.all([
      this.options.repository?.trackedIgnored(rulesChanged),
      mustList ? this.indexed('--cached', '--ignored', '--exclude-standard') : undefined,
    ]);
    if (rulesChanged) this.knownIgnored.clear();
    if (indexed) {
      const isTracked = new Set(tracked);
      const ignored = indexed.filter(file => !isTracked.has(file));
      // Those that are to be kept come back with the survey.
      if (betweenTurns) await this.updateIndex(['--force-remove'], ignored);
      this.kept = new Set(betweenTurns ? [] : ignored);
      this.hasNewlyIgnored = !betweenTurns;
    }
    for (const file of tracked) this.kept.delete(file);
    this.rulesChanged = false;
    this.mayHoldIgnored = true;
    return tracked;
  }

  private async update({ add, remove, nested }: Survey, access: AccessTable): Promise<void> {
    const { limits, onProgress } = this.options;
    const { newFiles, newBytes } = limits;
    if (add.length > newFiles || add.reduce((sum, file) => sum + file.stat.size, 0) > newBytes) {
      throw new SnapshotError(
        'tooLarge',
        `There are more than ${newFiles} files or ${Math.round(newBytes / 2 ** 20)} MiB to record. List what is not needed in .gitignore.`,
      );
    }
    const misspelled = await this.formerSpellingsOf(add.map(file => file.path));
    const present = add.filter(file => !misspelled.has(file.path));
    const added = present.map(file => file.path);
    const removed = [...remove, ...misspelled];
    const now = Date.now();
    for (const file of removed) {
      access.note(file, undefined, now);
      this.kept.delete(file);
    }
    for (const { path: file, stat, isIgnored } of present) {
      access.note(file, stat, now);
      if (isIgnored) this.kept.add(file);
    }
    await this.noteAccess(
      access,
      added.flatMap(file => this.addFoldersOf(file)),
    );

    await this.updateIndex(['--force-remove'], removed);
    let done = 0;
    await this.updateIndex(['--add', '--remove', '--replace', '--verbose'], added, chunk =>
      onProgress((done += chunk.toString().split('\n').length - 1), added.length),
    );
    if (nested.length === 0) return;
    const seeds = nested.map(folder => folder + SEED);
    await this.store.putAll([Buffer.alloc(0)]);
    const entries = seeds.map(seed => `${MODES.file} ${EMPTY_CONTENT}\t${this.prefix}${seed}`);
    await this.git.run(['update-index', '-z', '--index-info'], { input: entries });
    await this.updateIndex(['--assume-unchanged'], seeds);
  }

  /** Where case is ignored, git still finds a renamed file by its old name, and may even report that as changed. */
  private async formerSpellingsOf(files: string[]): Promise<Set<string>> {
    if (!this.ignoresCase || files.length === 0) return new Set();
    const folded = new Set(files.map(foldCase));
    const onDisk = diskSpelling(this.options.root);
    const indexed = await this.indexed();
    return new Set(indexed.filter(file => folded.has(foldCase(file)) && onDisk(file) !== file));
  }

  private async indexed(...flags: string[]): Promise<string[]> {
    return (await this.git.list(['ls-files', '-z', ...flags])).map(file => file.slice(this.prefix.length));
  }

  private async updateIndex(flags: string[], files: string[], onOutput?: (chunk: Buffer) => void): Promise<void> {
    const input = files.map(file => this.prefix + file);
    if (input.length > 0) await this.git.run(['update-index', ...flags, '-z', '--stdin'], { input, onOutput });
  }

  private async writeTree(): Promise<string> {
    let tree = await this.git.text(['write-tree']);
    if (this.prefix)
      tree =
        (await this.git.tryRun(['rev-parse', '--verify', '--quiet', `${tree}:${this.prefix}`], {
          expected: [1, GIT_FATAL],
        })) ?? EMPTY_TREE;
    fs.writeFileSync(lastTreeFile(this.gitDir), tree);
    return tree;
  }
}
