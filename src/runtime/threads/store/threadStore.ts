import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { errorMessage, ifExists } from '../../../system/errors';
import { readStored } from '../../../system/fs/jsonFile';
import type { Log } from '../../../system/logging/logFile';
import { isFile, makePrivateFolder, ownPath, pathKey } from '../../../system/fs/paths';
import { Refusal } from '../../errors';
import type { ThreadHeader, ThreadSummary } from '../../model';
import { storedSummary } from './format';
import { storageRefusal, summaryOf, ThreadLog, type LogRecord } from './threadLog';

const LOG_SUFFIX = '.jsonl';

export const threadsFolder = (home: string, workspace: string): string =>
  ownPath(home, 'threads', createHash('sha256').update(pathKey(workspace)).digest('hex').slice(0, 24));

/** A workspace's threads on disk: a log for each, and beside it a summary so that listing reads no transcript. */
export class ThreadStore {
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
    return ThreadLog.create(...this.files(header.id), header, past);
  }

  open(id: string): ThreadLog {
    return ThreadLog.open(...this.existingFiles(id));
  }

  delete(id: string): void {
    for (const file of this.existingFiles(id)) fs.rmSync(file, { force: true });
  }

  logFile(id: string): string {
    return this.files(id)[0];
  }

  /** Beside the threads' folder, which holds nothing but threads. */
  get preferencesFile(): string {
    return `${this.folder}.preferences.json`;
  }

  summaries(): ThreadSummary[] {
    const names = ifExists(() => fs.readdirSync(this.folder)) ?? [];
    return names
      .filter(name => name.endsWith(LOG_SUFFIX))
      .flatMap(name => this.summary(name.slice(0, -LOG_SUFFIX.length)) ?? []);
  }

  private summary(id: string): ThreadSummary | undefined {
    const stored = readStored(this.files(id)[1], storedSummary).value;
    return stored?.summary ?? this.rebuildSummary(id);
  }

  rebuildSummary(id: string): ThreadSummary | undefined {
    try {
      const log = this.open(id);
      log.writeSummary();
      return summaryOf(log.header);
    } catch (error) {
      this.log(`${id} is left out of the list: ${errorMessage(error)}`);
      return undefined;
    }
  }

  /** Ids come from clients and become file names. */
  private existingFiles(id: string): [log: string, summary: string] {
    if (!/^thread_[\w-]+$/.test(id) || !isFile(this.files(id)[0]))
      throw new Refusal('threadNotFound', 'There is no such thread.');
    return this.files(id);
  }

  private files(id: string): [log: string, summary: string] {
    const base = this.folder + path.sep + id;
    return [base + LOG_SUFFIX, `${base}.json`];
  }
}
