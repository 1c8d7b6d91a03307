import fs from 'node:fs';
import path from 'node:path';
import { errorMessage, ifExists } from '../../system/errors';
import { readStored } from '../../system/fs/jsonFile';
import type { Log } from '../../system/logging/logFile';
import { isFile, makePrivateFolder, ownPath, workspaceKey } from '../../system/fs/paths';
import { Refusal } from '../errors';
import type { ThreadHeader, ThreadSummary } from './model';
import { storedSummary } from './format';
import { storageRefusal, summaryOf, ThreadLog, type LogRecord } from './threadLog';

const LOG_SUFFIX = '.jsonl';
const SUMMARY_VERSION = 1;
/** The coarsest clock that a file system keeps. */
const CLOCK_STEP_MS = 2000;

export const threadsFolder = (home: string, workspace: string): string =>
  ownPath(home, 'threads', workspaceKey(workspace));

/** A workspace's threads on disk: a log for each, and beside it a summary from which the index is read. */
export class ThreadStore {
  private readonly index = new Map<string, ThreadSummary>();
  private isScanned = false;
  /** When the folder had last changed as it was scanned, once a further change could not have the same time. */
  private scannedAsOf?: number;

  constructor(
    private readonly folder: string,
    private readonly log: Log,
  ) {}

  create(header: ThreadHeader, past: LogRecord[]): ThreadLog {
    try {
      makePrivateFolder(this.folder);
    } catch (error) {
      throw storageRefusal(error);
    }
    return ThreadLog.create(this.logFile(header.id), summary => this.remember(summary), header, past);
  }

  open(id: string): ThreadLog {
    return ThreadLog.open(this.existingLog(id), summary => this.remember(summary));
  }

  delete(id: string): void {
    for (const file of [this.existingLog(id), this.summaryFile(id)]) fs.rmSync(file, { force: true });
    this.index.delete(id);
  }

  logFile(id: string): string {
    return this.folder + path.sep + id + LOG_SUFFIX;
  }

  /** Beside the threads' folder, which holds nothing but threads. */
  get preferencesFile(): string {
    return `${this.folder}.preferences.json`;
  }

  summaries(): ThreadSummary[] {
    if (!this.isScanned) this.rescan();
    return [...this.index.values()];
  }

  newestFirst(): ThreadSummary[] {
    const isNewer = (a: ThreadSummary, b: ThreadSummary): boolean =>
      a.lastActiveAt === b.lastActiveAt ? a.id > b.id : a.lastActiveAt > b.lastActiveAt;
    return this.summaries().sort((a, b) => (isNewer(a, b) ? -1 : 1));
  }

  /** Notices logs that have come or gone behind our back. */
  rescan(): void {
    const changedAt = ifExists(() => fs.statSync(this.folder).ctimeMs);
    if (changedAt && changedAt === this.scannedAsOf) return;
    this.scannedAsOf = changedAt && Date.now() - changedAt > CLOCK_STEP_MS ? changedAt : undefined;
    const names = ifExists(() => fs.readdirSync(this.folder)) ?? [];
    const ids = new Set(names.flatMap(name => (name.endsWith(LOG_SUFFIX) ? path.basename(name, LOG_SUFFIX) : [])));
    for (const id of this.index.keys()) if (!ids.has(id)) this.index.delete(id);
    for (const id of ids) if (!this.index.has(id)) this.readSummary(id);
    this.isScanned = true;
  }

  /** One that is missing, torn or from an older release is made again from the log. */
  private readSummary(id: string): void {
    try {
      const stored = readStored(this.summaryFile(id), storedSummary).value;
      if (stored) this.index.set(id, stored.summary);
      else this.remember(summaryOf(this.open(id).header));
    } catch (error) {
      this.scannedAsOf = undefined;
      this.log(`${id} is left out of the list: ${errorMessage(error)}`);
    }
  }

  private remember(summary: ThreadSummary): void {
    this.index.set(summary.id, summary);
    try {
      const content = JSON.stringify({ version: SUMMARY_VERSION, summary });
      fs.writeFileSync(this.summaryFile(summary.id), content, { mode: 0o600 });
    } catch {
      // It is only a copy.
    }
  }

  /** Ids come from clients and become file names. */
  private existingLog(id: string): string {
    if (!/^thread_[\w-]+$/.test(id) || !isFile(this.logFile(id)))
      throw new Refusal('threadNotFound', 'There is no such thread.');
    return this.logFile(id);
  }

  private summaryFile(id: string): string {
    return `${this.folder}${path.sep}${id}.json`;
  }
}
