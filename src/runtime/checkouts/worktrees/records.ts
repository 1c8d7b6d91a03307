// The stored records of a workspace's worktrees. Beside each lies a folder with git objects of its own.
import fs from 'node:fs';
import path from 'node:path';
import { ifExists } from '../../../system/errors';
import { jsonFilesIn, readStored, writeJsonFile } from '../../../system/fs/jsonFile';
import { firstRecord, worktreeRecord, type FirstRecord, type WorktreeRecord } from './record';

export class Records {
  private readonly byId = new Map<string, WorktreeRecord>();
  /** Those that are still stored as version 1. */
  readonly outdated = new Map<string, FirstRecord>();

  constructor(private readonly folder: string) {
    for (const file of jsonFilesIn(folder)) {
      const old = readStored(file, firstRecord).value;
      const record = old ? ({ ...old, version: 2, state: 'ready' } as const) : readStored(file, worktreeRecord).value;
      if (old) this.outdated.set(old.id, old);
      if (!record) continue;
      this.byId.set(record.id, record);
      const objects = this.objectsOf(record);
      for (const name of ifExists(() => fs.readdirSync(objects)) ?? [])
        if (name.startsWith('scratch-')) fs.rmSync(path.join(objects, name), { recursive: true, force: true });
    }
  }

  get all(): WorktreeRecord[] {
    return [...this.byId.values()];
  }

  get(id: string): WorktreeRecord | undefined {
    return this.byId.get(id);
  }

  objectsOf({ id }: WorktreeRecord): string {
    return path.join(this.folder, id);
  }

  /** Changes the record in place, since operations that are under way hold it. */
  save(record: WorktreeRecord, change: Partial<WorktreeRecord> = {}): void {
    writeJsonFile(`${this.objectsOf(record)}.json`, { ...record, ...change }, 'durable');
    this.byId.set(record.id, Object.assign(record, change));
    this.outdated.delete(record.id);
  }

  remove(record: WorktreeRecord): void {
    for (const place of [this.objectsOf(record), `${this.objectsOf(record)}.json`])
      fs.rmSync(place, { recursive: true, force: true });
    this.byId.delete(record.id);
  }
}
