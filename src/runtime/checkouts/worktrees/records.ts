// The stored records of a workspace's worktrees. Beside each lies a folder with git objects of its own.
import fs from 'node:fs';
import path from 'node:path';
import { entriesOf, jsonFilesIn, readStored, writeJsonFile } from '../../../system/fs/jsonFile';
import { worktreeRecord, type WorktreeRecord } from './record';

export class Records {
  private readonly byId = new Map<string, WorktreeRecord>();

  constructor(readonly folder: string) {
    for (const record of jsonFilesIn(folder).flatMap(file => readStored(file, worktreeRecord).value ?? [])) {
      this.byId.set(record.id, record);
      for (const entry of entriesOf(this.objectsOf(record)))
        if (path.basename(entry).startsWith('scratch-')) fs.rmSync(entry, { recursive: true, force: true });
    }
  }

  get all(): WorktreeRecord[] {
    return [...this.byId.values()];
  }

  get(id: string): WorktreeRecord | undefined {
    return this.byId.get(id);
  }

  objectsOf({ id }: Pick<WorktreeRecord, 'id'>): string {
    return path.join(this.folder, id);
  }

  add(record: WorktreeRecord): void {
    writeJsonFile(`${this.objectsOf(record)}.json`, record, 'durable');
    this.byId.set(record.id, record);
  }

  /** Changes the record in place, since operations that are under way hold it. One that was removed meanwhile stays so. */
  save(record: WorktreeRecord, change: Partial<WorktreeRecord> = {}): void {
    if (this.byId.has(record.id)) writeJsonFile(`${this.objectsOf(record)}.json`, { ...record, ...change }, 'durable');
    Object.assign(record, change);
  }

  remove(record: WorktreeRecord): void {
    for (const place of [this.objectsOf(record), `${this.objectsOf(record)}.json`])
      fs.rmSync(place, { recursive: true, force: true, maxRetries: 3 });
    this.byId.delete(record.id);
  }
}
