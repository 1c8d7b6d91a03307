// A workspace's worktrees. Each has a record of its own, so that it can be found after its thread is deleted.
import fs from 'node:fs';
import path from 'node:path';
import { SerialQueue } from '../../../system/async';
import { errorMessage, ifExists } from '../../../system/errors';
import { readJsonFile, writeJsonFile } from '../../../system/fs/jsonFile';
import { splitAtNul } from '../../../system/process/git';
import { relativeInside, samePath } from '../../../system/fs/paths';
import { unmergedFiles as unmergedSince, mergeSinceBaseline, removeBaseline, setBaseline } from './baselines';
import type { ChangeTracker } from '../../changes/changeTracker';
import type { Outcome, WriteChoices } from '../../changes/model';
import { requireCheckout, type Worktree } from '../checkout';
import { Refusal } from '../../errors';
import { addWorktree, planWorktree, removeWorktree, type WorktreeChoices } from './gitWorktree';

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

  constructor(
    private readonly workspace: string,
    private readonly tracker: ChangeTracker,
    private readonly endAgentsIn: (checkout: string) => Promise<void>,
    private readonly unsavedFiles: () => string[],
  ) {
    this.folder = path.join(tracker.folder, 'worktrees');
  }

  list(): Worktree[] {
    const names = (ifExists(() => fs.readdirSync(this.folder)) ?? []).filter(name => name.endsWith('.json'));
    return names.flatMap(name => (readJsonFile(path.join(this.folder, name)) as Worktree | undefined) ?? []);
  }

  at(place: string): Worktree {
    const found = this.list().find(worktree => samePath(worktree.path, place));
    if (!found) throw new Refusal('invalid', `${place} is not one of this workspace's worktrees.`);
    return found;
  }

  /** If `use` throws, the worktree is removed again. */
  create<T>(choices: WorktreeChoices, use: (worktree: Worktree) => T): Promise<T> {
    return this.queue.run(async () => {
      const git = await this.tracker.userGit(this.workspace);
      const worktree = await planWorktree(git, this.workspace, choices);
      try {
        writeJsonFile(this.fileOf(worktree), { version: 1, ...worktree });
        await addWorktree(git, this.workspace, worktree, choices.copyDirtyChanges ?? true);
        await this.tracker.withTools(tools => setBaseline(tools, worktree.id, worktree.checkout));
        return use(worktree);
      } catch (error) {
        await this.removeNow(worktree).catch(() => {});
        if (error instanceof Refusal) throw error;
        throw new Refusal('storageFailed', `The worktree could not be made: ${errorMessage(error)}`);
      }
    });
  }

  async stateOf(worktree: Worktree): Promise<WorktreeState> {
    const { id, checkout, baseHead, branchName } = worktree;
    const exists = fs.existsSync(path.join(worktree.path, '.git'));
    const git = await this.tracker.userGit(exists ? worktree.path : this.workspace);
    const tips = [`refs/heads/${branchName}`, ...(exists ? ['HEAD'] : [])];
    const ahead = await git.ask(['rev-list', '--count', '--ignore-missing', ...tips, `^${baseHead}`]);
    const aheadCount = Number(ahead ?? 0);
    if (!exists) return { exists, isDirty: fs.existsSync(worktree.path), aheadCount };
    const status = ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all'];
    const dirty = (await git.text(status)).split('\0').slice(0, -1);
    const places = { from: checkout, into: this.workspace };
    const changed = await this.tracker.withTools(tools => unmergedSince(tools, id, places)).catch(() => {});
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
    const unsaved = this.unsavedFiles().flatMap(file => relativeInside(checkout, file) ?? []);
    const unmergedFiles = changed ? [...new Set([...changed, ...beyond, ...unsaved])] : undefined;
    return { exists, head: await git.ask(['rev-parse', 'HEAD']), isDirty: dirty.length > 0, aheadCount, unmergedFiles };
  }

  async merge(worktree: Worktree, choices: WriteChoices): Promise<Outcome> {
    requireCheckout({ worktree });
    const git = await this.tracker.userGit(this.workspace);
    const branch = await git.text(['branch', '--show-current']);
    if (worktree.baseBranch && branch !== worktree.baseBranch)
      throw new Refusal(
        'invalid',
        `The worktree began on ${worktree.baseBranch}, and the folder is now on ${branch || 'no branch'}. Switch back first.`,
      );
    const tracked = new Set(splitAtNul(await git.run(['ls-files', '-z'])));
    const places = { from: worktree.checkout, into: this.workspace };
    return this.tracker.withTools(tools =>
      mergeSinceBaseline(tools, worktree.id, places, file => tracked.has(file), choices),
    );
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
    await removeWorktree(await this.tracker.userGit(this.workspace), worktree);
    removeBaseline(this.tracker.folder, worktree.id);
    fs.rmSync(this.fileOf(worktree), { force: true });
  }

  private fileOf({ id }: Worktree): string {
    return path.join(this.folder, `${id}.json`);
  }
}
