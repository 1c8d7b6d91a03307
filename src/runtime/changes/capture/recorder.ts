// Takes snapshots of one checkout. An index of its own lets git hash only what has changed since the last one.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import { ifExists } from '../../../system/errors';
import { GitError, hasExecutableBit, joinWithNul, splitAtNul, type Git } from '../../../system/process/git';
import { readStored, writeJsonFile } from '../../../system/fs/jsonFile';
import { ignoresCase } from '../../../system/fs/paths';
import type { SnapshotLimits } from '../store/limits';
import { MODES, SnapshotError, type Snapshot } from '../model';
import { EMPTY_CONTENT, EMPTY_TREE, makeGitDir, type ObjectStore } from '../store/objectStore';
import { recorderFolder } from '../store/layout';
import { survey, type Survey } from './survey';
import type { UserRepository } from './userRepository';

/** Git enters a nested repository once the index knows a file in it. This file exists only there. */
const SEED = '.dotcraft-hub-seed';
/** Each round uncovers one more level of nested repositories. */
const MAX_ROUNDS = 12;
/** A change then rewrites a small part of the index. The whole costs half a `git status` each time. */
const SPLIT_INDEX = ['core.splitIndex=true', 'splitIndex.sharedIndexExpire=1.hour.ago'];

const storedCheckout = z.object({ version: z.literal(1), prefix: z.string(), ownerOnly: z.array(z.string()) });

export const isSeed = (file: string): boolean => file.endsWith(`/${SEED}`);

export type Progress = (done: number, total: number) => void;

export class Recorder {
  private readonly gitDir: string;
  private readonly git: Git;
  private readonly indexFile: string;
  private readonly prefix: string;
  private readonly ownerOnly: Set<string>;
  private tree?: string;
  private excludeRules?: string;
  private rulesChanged = true;

  constructor(
    private readonly store: ObjectStore,
    private readonly root: string,
    private readonly repository: UserRepository | undefined,
    private readonly limits: SnapshotLimits,
  ) {
    this.gitDir = makeGitDir(recorderFolder(store.folder, root));
    this.prefix = repository?.prefix ?? '';
    // A git that outlived the last process may still be writing under the index's old name.
    this.indexFile = path.join(this.gitDir, `index-${randomUUID()}`);
    const stored = readStored(path.join(this.gitDir, 'checkout.json'), storedCheckout).value;
    for (const name of fs.readdirSync(this.gitDir).filter(entry => entry.startsWith('index-'))) {
      const old = path.join(this.gitDir, name);
      if (name.endsWith('.lock') || stored?.prefix !== this.prefix) fs.rmSync(old, { force: true });
      else ifExists(() => fs.renameSync(old, this.indexFile));
    }
    this.ownerOnly = new Set(stored?.ownerOnly);
    this.saveCheckout();
    // The repository's top is the work tree, so that the ignore rules above a subfolder hold.
    const top = path.resolve(root, ...this.prefix.split('/').slice(1).fill('..'));
    this.git = store.git.with(top, { GIT_DIR: this.gitDir, GIT_WORK_TREE: top, GIT_INDEX_FILE: this.indexFile }, [
      `core.fileMode=${hasExecutableBit}`,
      `core.ignoreCase=${ignoresCase(root)}`,
      ...SPLIT_INDEX,
    ]);
  }

  /**
   * Also gives the paths that have changed since the last snapshot. Files that have come to be ignored are dropped
   * only when `mayDrop`, so that a turn that ignores a file does not hide what it did to it.
   */
  async snapshot(mayDrop: boolean, onProgress: Progress): Promise<{ snapshot: Snapshot; changed: string[] }> {
    const changed: string[] = [];
    const attempt = (): Promise<Snapshot> => this.take(mayDrop, changed, onProgress);
    // A file can change under git's hands. If it fails twice, the index is the suspect.
    const snapshot = await attempt()
      .catch((error: unknown) => (isWorthRetrying(error) ? attempt() : Promise.reject(error as Error)))
      .catch((error: unknown) => {
        if (!isWorthRetrying(error)) throw error;
        for (const file of [this.indexFile, `${this.indexFile}.lock`, path.join(this.gitDir, 'HEAD')])
          fs.rmSync(file, { force: true });
        makeGitDir(this.gitDir);
        this.excludeRules = undefined;
        return attempt();
      });
    return { snapshot, changed };
  }

  private async take(mayDrop: boolean, changed: string[], onProgress: Progress): Promise<Snapshot> {
    const { git, root, prefix, limits } = this;
    const takenAt = Date.now();
    const known = this.tree;
    this.tree = undefined;
    this.copyExcludeRules();
    const wanted = (await this.repository?.trackedIgnored(this.rulesChanged && mayDrop)) ?? [];
    if (this.rulesChanged && mayDrop) await this.dropIgnored(new Set(wanted));
    let isAhead = false;
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const found = await survey({ git, root, prefix, wanted, maxFileBytes: limits.fileBytes });
      const paths = [...found.remove, ...found.add.map(file => file.path)];
      await this.update(found, onProgress);
      for (const file of paths) changed.push(file);
      this.rulesChanged ||= paths.some(file => path.posix.basename(file) === '.gitignore');
      isAhead ||= found.isAhead || paths.length > 0;
      if (found.isPartial) continue;
      this.tree = isAhead || !known ? await this.commit() : known;
      return { tree: this.tree, takenAt, unrecorded: [...found.unrecorded], ownerOnly: [...this.ownerOnly] };
    }
    throw new SnapshotError('tooLarge', `Repositories are nested more than ${MAX_ROUNDS - 1} deep.`);
  }

  private copyExcludeRules(): void {
    const rules = `${this.repository?.excludeRules ?? ''}\n.craft\n`;
    if (rules === this.excludeRules) return;
    fs.writeFileSync(path.join(this.gitDir, 'info', 'exclude'), rules);
    [this.excludeRules, this.rulesChanged] = [rules, true];
  }

  private async dropIgnored(wanted: Set<string>): Promise<void> {
    const ignored = splitAtNul(await this.git.run(['ls-files', '-z', '--cached', '--ignored', '--exclude-standard']));
    const files = ignored.map(file => file.slice(this.prefix.length));
    await this.updateIndex(
      ['--force-remove'],
      files.filter(file => !wanted.has(file)),
    );
    this.rulesChanged = false;
  }

  private async update({ add, remove, nested }: Survey, onProgress: Progress): Promise<void> {
    const { newFiles, newBytes } = this.limits;
    if (add.length > newFiles || add.reduce((sum, file) => sum + file.bytes, 0) > newBytes) {
      throw new SnapshotError(
        'tooLarge',
        `There are more than ${newFiles} files or ${Math.round(newBytes / 2 ** 20)} MiB to record. List what is not needed in .gitignore.`,
      );
    }
    const ownerOnlyBefore = [...this.ownerOnly].join('\0');
    for (const file of remove) this.ownerOnly.delete(file);
    for (const file of add) this.ownerOnly[file.ownerOnly ? 'add' : 'delete'](file.path);
    if ([...this.ownerOnly].join('\0') !== ownerOnlyBefore) this.saveCheckout();

    await this.updateIndex(['--force-remove'], remove);
    let done = 0;
    await this.updateIndex(
      ['--add', '--remove', '--replace', '--verbose'],
      add.map(file => file.path),
      chunk => onProgress((done += chunk.toString().split('\n').length - 1), add.length),
    );
    if (nested.length === 0) return;
    const seeds = nested.map(folder => folder + SEED);
    await this.store.put(Buffer.alloc(0));
    const entries = seeds.map(seed => `${MODES.file} ${EMPTY_CONTENT}\t${this.prefix}${seed}`);
    await this.git.run(['update-index', '-z', '--index-info'], { input: joinWithNul(entries) });
    await this.updateIndex(['--assume-unchanged'], seeds);
  }

  private async updateIndex(flags: string[], files: string[], onOutput?: (chunk: Buffer) => void): Promise<void> {
    const input = joinWithNul(files.map(file => this.prefix + file));
    if (input) await this.git.run(['update-index', ...flags, '-z', '--stdin'], { input, onOutput });
  }

  /** `HEAD` follows the index, so that `git status` lists only what is new. */
  private async commit(): Promise<string> {
    const tree = await this.git.text(['write-tree']);
    const head = path.join(this.gitDir, 'HEAD');
    fs.writeFileSync(`${head}.tmp`, `${await this.git.text(['commit-tree', tree, '-m', 'snapshot'])}\n`);
    fs.renameSync(`${head}.tmp`, head);
    if (!this.prefix) return tree;
    return (await this.git.tryRun(['rev-parse', '--verify', '--quiet', `${tree}:${this.prefix}`])) ?? EMPTY_TREE;
  }

  private saveCheckout(): void {
    const { root, prefix, ownerOnly } = this;
    writeJsonFile(path.join(this.gitDir, 'checkout.json'), { version: 1, root, prefix, ownerOnly: [...ownerOnly] });
  }
}

export const isDiskFull = (error: unknown): boolean =>
  error instanceof Error && /No space left|ENOSPC|quota exceeded|EDQUOT/i.test(error.message);

const isWorthRetrying = (error: unknown): boolean => error instanceof GitError && !isDiskFull(error);
