// Files what was stored of a moved folder under its new path. Each step can be repeated after a crash.
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import { entriesOf, jsonFilesIn, readStored, writeJsonFile } from '../system/fs/jsonFile';
import { isFile, isFolder, relativeInside } from '../system/fs/paths';
import { ownerFileOf } from '../system/fs/worktreePlaces';
import type { Log } from '../system/logging/logFile';
import type { Git } from '../system/process/git';
import { changesFolder, journalFile, runningTurnFiles, timelineFile } from './changes/store/layout';
import { threadsFolder, ThreadStore } from './history/threadStore';

interface Relocation {
  home: string;
  from: string;
  to: string;
  /** The user's, in the folder. */
  git?: Git;
  log: Log;
}

const unfinishedWork = z.looseObject({ root: z.string() });
const worktreeRecord = z.looseObject({ path: z.string(), checkout: z.string() });

/** The new path may have been used already. Logs are then joined, and any other file is replaced. */
function mergeInto(source: string, target: string): void {
  if (isFolder(source) && isFolder(target)) {
    for (const entry of entriesOf(source)) mergeInto(entry, path.join(target, path.basename(entry)));
    fs.rmdirSync(source);
  } else if (isFile(source) && isFile(target) && source.endsWith('.jsonl')) {
    fs.appendFileSync(target, `\n${fs.readFileSync(source, 'utf8')}`, { flush: true });
    fs.rmSync(source);
  } else if (fs.existsSync(source)) fs.renameSync(source, target);
}

export async function relocate({ home, from, to, git, log }: Relocation): Promise<void> {
  const moved = (place: string): string => {
    const inside = relativeInside(from, place);
    return inside === undefined ? place : path.join(to, inside);
  };
  const [oldThreads, threads] = [
    new ThreadStore(threadsFolder(home, from), log),
    new ThreadStore(threadsFolder(home, to), log),
  ];
  const store = changesFolder(home, to);
  mergeInto(threadsFolder(home, from), threadsFolder(home, to));
  mergeInto(oldThreads.preferencesFile, threads.preferencesFile);
  mergeInto(changesFolder(home, from), store);

  const moveCheckout = (root: string): void => {
    if (moved(root) === root) return;
    mergeInto(timelineFile(store, root), timelineFile(store, moved(root)));
    mergeInto(journalFile(store, root), journalFile(store, moved(root)));
    for (const file of [journalFile(store, moved(root)), ...runningTurnFiles(store)]) {
      const work = readStored(file, unfinishedWork).value;
      if (work?.root !== root) continue;
      // A running turn's file tells by its time when the process died.
      const { atime, mtime } = fs.statSync(file);
      writeJsonFile(file, { ...work, root: moved(root) });
      fs.utimesSync(file, atime, mtime);
    }
  };
  moveCheckout(from);

  // A worktree in `.craft/worktrees/` has moved along. Any other has only lost its repository.
  for (const file of jsonFilesIn(path.join(store, 'worktrees'))) {
    const record = readStored(file, worktreeRecord).value;
    if (!record) continue;
    const place = { path: moved(record.path), checkout: moved(record.checkout) };
    moveCheckout(record.checkout);
    for (const { id, worktree } of threads.summaries())
      if (worktree?.path === record.path && place.path !== record.path)
        threads.open(id).append([{ change: { worktree: { ...worktree, ...place } } }]);
    writeJsonFile(file, { ...record, ...place }, 'durable');
    if (isFile(ownerFileOf(place.path))) fs.writeFileSync(ownerFileOf(place.path), to);
    await git?.tryRun(['worktree', 'repair', place.path], { expected: [1, 128] });
  }
}
