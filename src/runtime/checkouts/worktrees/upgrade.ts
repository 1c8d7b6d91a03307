// Raises older worktree records when a workspace's worktrees are first opened. Nothing else knows their formats.
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import { errorMessage } from '../../../system/errors';
import { jsonFilesIn, readStored } from '../../../system/fs/jsonFile';
import type { Git } from '../../../system/process/git';
import type { ChangeStore } from '../../changes/store/changeStore';
import { statWithin } from '../../git/paths';
import { openRepository, resolveCommit, type Repository } from '../../git/repository';
import { Trees } from '../../git/trees';
import { includedFiles } from './carry';
import { ignoredEntries } from './notWork';
import { placeFields, worktreeRecord, type WorktreeRecord } from './record';
import type { Records } from './records';
import { withPatch } from './start';

/** It knew no base branch. Its starting point was a snapshot, which moved on with each merge. */
const firstRecord = z.object({ version: z.literal(1), ...placeFields });
/** Its start was what was carried in. `shared` had the carried lines that both the base and the branch had committed. */
const secondRecord = z.extend(z.pick(worktreeRecord, { state: true, base: true, applied: true, setup: true }), {
  version: z.literal(2),
  ...placeFields,
  carried: worktreeRecord.shape.start,
  shared: worktreeRecord.shape.start,
});
type SecondRecord = z.infer<typeof secondRecord>;
type FirstRecord = z.infer<typeof firstRecord>;
const baseline = z.object({ version: z.literal(1), tree: z.string() });

const baselineFile = (store: string, id: string): string => path.join(store, 'baselines', `${id}.json`);

/** The folder's branch if the worktree can have begun there, or else the only other such branch. */
async function guessBase({ git }: Repository, { baseRef, baseHead }: FirstRecord): Promise<string | undefined> {
  const named = await git.tryRun(
    ['rev-parse', '--verify', '--quiet', '--symbolic-full-name', '--end-of-options', baseRef],
    { expected: [1, 128] },
  );
  const holders =
    (
      await git.tryRun(['for-each-ref', '--format=%(refname)', '--contains', baseHead, 'refs/heads', 'refs/remotes'], {
        expected: [129],
      })
    )?.split('\n') ?? [];
  const others = holders.filter(ref => /^refs\/heads\/(?!dotcraft\/)/.test(ref));
  if (named && holders.includes(named)) return named;
  return others.length === 1 ? others[0] : named?.startsWith('refs/heads/') ? named : undefined;
}

/** The snapshot as git would store it. It holds exact bytes, and only those of the workspace's own folder. */
function asGitTree(
  storeGit: Git,
  snapshot: string,
  { prefix }: Repository,
  trees: Trees,
  old: FirstRecord,
): Promise<string> {
  return trees.withIndex(old.baseHead, async (git, root) => {
    const inBase = (await git.list(['ls-files', '-z'])).filter(file => file.startsWith(prefix));
    fs.mkdirSync(path.join(root, prefix), { recursive: true });
    const raw = storeGit.with(root, { GIT_INDEX_FILE: `${root}.index`, GIT_WORK_TREE: path.join(root, prefix) });
    await raw.run(['read-tree', '--reset', '-u', snapshot]);
    const recorded = (await raw.list(['ls-files', '-z'])).map(file => prefix + file);
    // Snapshots left some files out, so one counts as deleted only if the worktree lacks it too.
    const deleted = inBase.filter(file => !statWithin(root, file) && !statWithin(old.path, file));
    return trees.withFiles(await trees.treeOf(old.baseHead), [...recorded, ...deleted], root);
  });
}

async function fromFirstVersion(
  old: FirstRecord,
  store: { folder: string; git: Git },
  folder: Repository,
  trees: Trees,
): Promise<SecondRecord> {
  const record: SecondRecord = { ...old, version: 2, state: 'ready', base: await guessBase(folder, old) };
  const snapshot = readStored(baselineFile(store.folder, old.id), baseline).value?.tree;
  const tip = await resolveCommit(folder.git, `refs/heads/${old.branchName}`);
  if (!snapshot || !fs.existsSync(old.path)) return record;
  const [from, to] = await Promise.all([
    trees.treeOf(old.baseHead),
    asGitTree(store.git, snapshot, folder, trees, old),
  ]);
  // The snapshot mixes what was carried in with what was merged. What the branch has committed is taken for the latter.
  const committed = tip ? await trees.changedPaths(from, tip) : [];
  const carried = { from, to: await trees.take(to, from, committed) };
  return { ...record, carried, applied: { from, to: await trees.take(from, to, committed) } };
}

/** What the folder would include now, and what the worktree ignores, stand in for what was copied and made. */
async function fromSecondVersion(
  { carried, shared, ...old }: SecondRecord,
  folder: Repository,
  trees: Trees,
): Promise<WorktreeRecord> {
  const exists = fs.existsSync(path.join(old.path, '.git'));
  const ignored = exists ? await openRepository(folder.git.with(old.path, {})).then(ignoredEntries, () => []) : [];
  const start = carried && shared ? { ...carried, to: await withPatch(trees, carried.to, shared) } : carried;
  // Git may have pruned some of it already, which must not cost the whole record.
  for (const diff of [start, old.applied]) if (diff) await trees.keep(diff).catch(() => {});
  const localFiles = [...new Set([...(await includedFiles(folder)), ...ignored])];
  return { ...old, version: 3, start, setupFiles: [], localFiles, included: [] };
}

/** A record that cannot be raised now stays as it is, for the next start. */
export async function upgradeRecords(
  records: Records,
  store: ChangeStore,
  openFolder: () => Promise<Repository>,
): Promise<void> {
  const older = jsonFilesIn(records.folder).flatMap(
    file => readStored(file, z.union([firstRecord, secondRecord])).value ?? [],
  );
  for (const old of older) {
    try {
      const folder = await openFolder();
      const trees = new Trees(folder, records.objectsOf(old));
      const second =
        old.version === 2 ? old : await store.use(objects => fromFirstVersion(old, objects, folder, trees));
      records.add(await fromSecondVersion(second, folder, trees));
      fs.rmSync(baselineFile(store.options.folder, old.id), { force: true });
    } catch (error) {
      store.options.log(`The record of ${old.path} was not upgraded: ${errorMessage(error)}`);
    }
  }
}
