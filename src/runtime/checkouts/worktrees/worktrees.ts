// A workspace's worktrees. Each has a record of its own, so that it can be found after its thread is deleted.
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import { SerialQueue } from '../../../system/async';
import { errorMessage, ifExists } from '../../../system/errors';
import { jsonFilesIn, readStored, writeJsonFile } from '../../../system/fs/jsonFile';
import { splitAtNul } from '../../../system/process/git';
import { relativeInside, samePath } from '../../../system/fs/paths';
import { Baseline } from './baselines';
import type { ChangeStore } from '../../changes/store/changeStore';
import type { Outcome, WriteChoices } from '../../changes/model';
import type { Checkouts } from '../checkouts';
import type { Worktree } from '../model';
import { Refusal } from '../../errors';
import { addWorktree, planWorktree, removeWorktree, type WorktreeChoices } from './gitWorktree';

const text = z.string();
const storedWorktree = z.object({
  version: z.literal(1),
  id: text,
  path: text,
  checkout: text,
  branchName: text,
  baseRef: text,
  baseHead: text,
  baseBranch: z.optional(text),
  createdAt: text,
});

export interface WorktreeState {
  exists: boolean;
  head?: string;
  isDirty: boolean;
  aheadCount: number;
  /** Absent when that cannot be told. */
  unmergedFiles?: string[];
}

export class Worktrees {
  /** Git can trip over a worktree that another git is just making. */
  private readonly queue = new SerialQueue();
  private readonly folder: string;

  private readonly workspace: string;

  constructor(
    private readonly checkouts: Checkouts,
    private readonly store: ChangeStore,
    private readonly endAgentsIn: (root: string) => Promise<void>,
  ) {
    this.workspace = checkouts.folder.root;
    this.folder = path.join(store.options.folder, 'worktrees');
  }

  list(): Worktree[] {
    return jsonFilesIn(this.folder).flatMap(file => readStored(file, storedWorktree).value ?? []);
  }

  at(place: string): Worktree {
    const found = this.list().find(worktree => samePath(worktree.path, place));
    if (!found) throw new Refusal('invalid', `${place} is not one of this workspace's worktrees.`);
    return found;
  }

  /** If `use` throws, the worktree is removed again. */
  create<T>(choices: WorktreeChoices, use: (worktree: Worktree) => T): Promise<T> {
    return this.queue.run(async () => {
      const git = await this.store.userGit(this.workspace);
      const worktree = await planWorktree(git, this.workspace, choices);
      const checkout = this.checkouts.of({ worktree });
      checkout.state = 'creating';
      try {
        writeJsonFile(this.fileOf(worktree), { version: 1, ...worktree });
        await addWorktree(git, this.workspace, worktree, choices.copyDirtyChanges ?? true);
        await (await this.baselineOf(worktree)).set();
        checkout.state = 'ready';
        return use(worktree);
      } catch (error) {
        await this.removeNow(worktree).catch(() => {});
        if (error instanceof Refusal) throw error;
        throw new Refusal('storageFailed', `The worktree could not be made: ${errorMessage(error)}`);
      }
    });
  }

  async stateOf(worktree: Worktree): Promise<WorktreeState> {
    const { checkout, baseHead, branchName } = worktree;
    const exists = fs.existsSync(path.join(worktree.path, '.git'));
    const git = await this.store.userGit(exists ? worktree.path : this.workspace);
    const tips = [`refs/heads/${branchName}`, ...(exists ? ['HEAD'] : [])];
    const ahead = await git.tryRun(['rev-list', '--count', '--ignore-missing', ...tips, `^${baseHead}`], {
      expected: [],
    });
    const aheadCount = Number(ahead ?? 0);
    if (!exists) return { exists, isDirty: fs.existsSync(worktree.path), aheadCount };
    const status = ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all'];
    const dirty = (await git.text(status)).split('\0').slice(0, -1);
    const changed = await (await this.baselineOf(worktree)).unmergedFiles().catch(() => {});
    // Merging covers the workspace's own folder, and neither the rest of its repository nor `.craft`.
    const prefix = path.relative(worktree.path, checkout).replaceAll(path.sep, '/');
    const isDifferent = (file: string): boolean => {
      const [ours, theirs] = [checkout, this.workspace].map(root =>
        ifExists(() => fs.readFileSync(path.join(root, file))),
      );
      return ours && theirs ? !ours.equals(theirs) : ours !== theirs;
    };
    const beyond = dirty
      .map(entry => path.posix.relative(prefix, entry.slice(3)))
      .filter(file => /^\.\.\/|\uFFFD/.test(file) || (/(^|\/)\.craft\//.test(file) && isDifferent(file)));
    const unsaved = [...this.checkouts.editors]
      .flatMap(editor => editor.unsavedFiles())
      .flatMap(file => relativeInside(checkout, file) ?? []);
    const unmergedFiles = changed ? [...new Set([...changed, ...beyond, ...unsaved])] : undefined;
    return {
      exists,
      head: await git.tryRun(['rev-parse', '--verify', '--quiet', 'HEAD']),
      isDirty: dirty.length > 0,
      aheadCount,
      unmergedFiles,
    };
  }

  async merge(threadId: string, worktree: Worktree, choices: WriteChoices): Promise<Outcome> {
    this.checkouts.of({ worktree }).requireExists();
    const git = await this.store.userGit(this.workspace);
    const branch = await git.text(['branch', '--show-current']);
    if (worktree.baseBranch && branch !== worktree.baseBranch)
      throw new Refusal(
        'invalid',
        `The worktree began on ${worktree.baseBranch}, and the folder is now on ${branch || 'no branch'}. Switch back first.`,
      );
    const tracked = new Set(splitAtNul(await git.run(['ls-files', '-z'])));
    return (await this.baselineOf(worktree)).merge(threadId, file => tracked.has(file), choices);
  }

  remove(worktree: Worktree): Promise<void> {
    return this.queue.run(() =>
      this.removeNow(worktree).catch((error: unknown) => {
        throw new Refusal('storageFailed', `The worktree could not be removed: ${errorMessage(error)}`);
      }),
    );
  }

  private async removeNow(worktree: Worktree): Promise<void> {
    await this.endAgentsIn(worktree.checkout);
    await removeWorktree(await this.store.userGit(this.workspace), worktree);
    (await this.baselineOf(worktree)).remove();
    this.checkouts.markRemoved(this.checkouts.of({ worktree }));
    fs.rmSync(this.fileOf(worktree), { force: true });
  }

  private async baselineOf({ id, checkout: root }: Worktree): Promise<Baseline> {
    return new Baseline(id, await this.checkouts.at(root).changes(), await this.checkouts.folder.changes());
  }

  private fileOf({ id }: Worktree): string {
    return path.join(this.folder, `${id}.json`);
  }
}
