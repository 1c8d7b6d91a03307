// Makes a set of writes all or nothing. The intent is stored first, so a process that dies half-way is finished by the next.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import * as z from 'zod/mini';
import { errorMessage } from '../../../system/errors';
import { readStored, writeJsonFile } from '../../../system/fs/jsonFile';
import { Refusal } from '../../errors';
import { journalFile } from '../store/layout';
import { contentOf, reversed, type Delta, type LedgerState } from '../model';
import type { ObjectStore } from '../store/objectStore';
import type { WorkTree } from './workTree';

export interface Intent {
  writes: Delta[];
  ownerOnly: string[];
  /** Folders to remove if the writes leave them empty, innermost first. */
  spareFolders: string[];
  /** What a thread's ledger says once the files are written. */
  ledger?: { threadId: string; state: LedgerState };
}

type Entry = Intent & { version: 1; root: string; draftName: string };

export class Journal {
  private readonly file: string;

  constructor(
    private readonly store: ObjectStore,
    readonly tree: WorkTree,
    private readonly saveLedger: (threadId: string, state: LedgerState) => void,
  ) {
    this.file = journalFile(store.folder, tree.root);
  }

  async carryOut(intent: Intent): Promise<void> {
    const entry: Entry = {
      ...intent,
      version: 1,
      root: this.tree.root,
      draftName: `.dotcraft-hub-${randomUUID().slice(0, 8)}.tmp`,
    };
    try {
      writeJsonFile(this.file, entry, 'durable');
    } catch (error) {
      throw new Refusal('storageFailed', `No file was changed: ${errorMessage(error)}`);
    }
    await this.runOrRollBack(entry, 'refuse');
  }

  /** Finishes what an earlier process began. A file that the user has changed since is theirs, and is passed over. */
  async recover(): Promise<void> {
    const entry = readStored(this.file, z.looseObject({ version: z.literal(1) })).value as Entry | undefined;
    if (!entry) return;
    if (!fs.existsSync(entry.root)) return fs.rmSync(this.file);
    const { tree } = this;
    for (const write of entry.writes) tree.removeDraft(write.path, entry.draftName);
    await this.runOrRollBack(entry, 'passOver');
  }

  private async runOrRollBack(entry: Entry, onSurprise: 'refuse' | 'passOver'): Promise<void> {
    try {
      await this.run(entry, onSurprise);
    } catch (error) {
      const back: Entry = { ...entry, writes: entry.writes.map(reversed), spareFolders: [], ledger: undefined };
      try {
        await this.run(back, 'passOver');
      } catch {
        // The journal stays, so the next operation finishes this one.
        throw new Refusal('storageFailed', `Not every file could be written yet: ${errorMessage(error)}`);
      }
      throw new Refusal('storageFailed', `No file was changed: ${errorMessage(error)}`);
    }
  }

  private async run(entry: Entry, onSurprise: 'refuse' | 'passOver'): Promise<void> {
    const { tree } = this;
    const ownerOnly = new Set(entry.ownerOnly);
    const isDue = ({ path: file, before, after }: Delta): boolean => {
      const found = tree.look(file, before);
      const version = found.kind === 'file' ? found.version : found.kind === 'unrecordable' ? undefined : null;
      const hasRoom =
        !after || (tree.blocker(file) === undefined && (found.kind !== 'folder' || tree.holdsOnly(file, () => false)));
      if (version === before && hasRoom) return true;
      const surprise = version === undefined ? 'cannot be read, and may be in use' : 'changed in the meantime';
      if (version !== after && onSurprise === 'refuse') throw new Error(`${file} ${surprise}.`);
      return false;
    };
    // Deletions go first, since they make room for the rest.
    for (const write of entry.writes) if (!write.after && isDue(write)) await tree.remove(write.path);
    const rest = entry.writes.filter((write): write is Delta & { after: string } => write.after !== null);
    let index = 0;
    for await (const bytes of this.store.readEach(rest.map(write => contentOf(write.after)))) {
      const write = rest[index++];
      if (write && isDue(write))
        await tree.write(write.path, write.after, bytes, entry.draftName, ownerOnly.has(write.path));
    }
    for (const folder of entry.spareFolders) tree.removeIfEmpty(folder);
    if (entry.ledger) this.saveLedger(entry.ledger.threadId, entry.ledger.state);
    fs.rmSync(this.file, { force: true });
  }
}
