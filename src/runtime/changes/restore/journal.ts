// Makes a set of writes all or nothing. Every new file is first written as a draft, which is where a full disk or a
// cancel ends it with nothing changed. Then the intent is marked as committed, and a process that dies among the renames
// is finished by the next. A failure that is reported leaves nothing to be done later.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import * as z from 'zod/mini';
import { errorMessage } from '../../../system/errors';
import { readStored, writeJsonFile } from '../../../system/fs/jsonFile';
import { Refusal } from '../../errors';
import { pathsOf, reversed, type Access, type Delta, type WriteChoices } from '../model';
import { contentOf } from '../../git/diff';
import type { Blobs } from '../../git/blobs';
import { journalFile } from '../store/layout';
import { storedDelta, storedEntry, type RestoreEntry } from '../timeline/entries';
import type { Timeline } from '../timeline/timeline';
import { inSteps } from './progress';
import type { WorkTree } from './workTree';

export interface Intent {
  writes: Delta[];
  /** The access of folders that the writes may have to make. */
  folders: [path: string, Access][];
  /** Folders to remove if the writes leave them empty, innermost first. */
  spareFolders: string[];
  /** What the timeline says once the files are written. */
  entry?: RestoreEntry;
}

type Stored = Intent & { draftName: string; isCommitted?: boolean };
type Watch = Pick<WriteChoices, 'signal' | 'onProgress' | 'beforeReplacing'>;

const storedIntent = z.looseObject({
  version: z.literal(2),
  draftName: z.string().check(z.startsWith('.dotcraft-hub-')),
  writes: z.array(z.looseObject(storedDelta.shape)),
  folders: z.array(z.tuple([z.string(), z.string()])),
  spareFolders: z.array(z.string()),
  entry: z.optional(z.custom<RestoreEntry>(entry => storedEntry.safeParse(entry).success)),
  isCommitted: z.optional(z.boolean()),
});

export class Journal {
  private readonly file: string;

  constructor(
    store: string,
    private readonly blobs: Pick<Blobs, 'expect' | 'read' | 'flush'>,
    private readonly tree: WorkTree,
    private readonly timeline: Timeline,
  ) {
    this.file = journalFile(store, tree.root);
  }

  async carryOut(intent: Intent, watch: Watch): Promise<void> {
    const stored: Stored = { ...intent, draftName: `.dotcraft-hub-${randomUUID().slice(0, 8)}` };
    const save = (isCommitted: boolean): void =>
      writeJsonFile(
        this.file,
        { version: 2, root: this.tree.root, ...stored, isCommitted },
        isCommitted ? 'durable' : undefined,
      );
    const done: Delta[] = [];
    try {
      await this.blobs.flush();
      save(false);
      const drafts = await this.writeDrafts(stored, watch);
      await watch.beforeReplacing?.();
      save(true);
      await this.write(stored, drafts, done, 'refuse', { onProgress: watch.onProgress });
      if (stored.entry) this.timeline.append(stored.entry);
    } catch (error) {
      const stuck = await this.rollBack(stored, done);
      if (stuck.length === 0 && error instanceof Refusal) throw error;
      const result =
        stuck.length === 0
          ? 'No file was changed'
          : `Only ${stuck.length} of ${intent.writes.length} files were changed`;
      throw new Refusal('storageFailed', `${result}: ${errorMessage(error)}`);
    } finally {
      fs.rmSync(this.file, { force: true });
    }
  }

  /** Finishes what an earlier process began. A file that the user has changed since is theirs, and is passed over. */
  async recover(): Promise<void> {
    const stored: Stored | undefined = readStored(this.file, storedIntent).value;
    const { entry } = stored ?? {};
    try {
      if (!stored || !fs.existsSync(this.tree.root)) return;
      this.removeDrafts(stored);
      if (!stored.isCommitted || (entry && this.timeline.of(entry.threadId).restoreIds.has(entry.id))) return;
      try {
        await this.write(stored, await this.writeDrafts(stored, {}), [], 'passOver', {});
        if (entry) this.timeline.append(entry);
      } catch (error) {
        await this.rollBack(stored, stored.writes);
        throw error;
      }
    } finally {
      fs.rmSync(this.file, { force: true });
    }
  }

  private async writeDrafts({ writes, draftName }: Stored, watch: Watch): Promise<Map<Delta, string>> {
    const drafts = new Map<Delta, string>();
    this.blobs.expect(writes.flatMap(({ after }) => (after ? contentOf(after) : [])));
    this.tree.refresh();
    await inSteps(writes, watch, [0.6, 0.85], async (write, index) => {
      const { path, after, afterAccess } = write;
      if (after)
        drafts.set(
          write,
          this.tree.writeDraft(
            path,
            `${draftName}-${index}.tmp`,
            after,
            await this.blobs.read(contentOf(after)),
            afterAccess,
          ),
        );
    });
    return drafts;
  }

  private async write(
    stored: Stored,
    drafts: Map<Delta, string>,
    done: Delta[],
    onSurprise: 'refuse' | 'passOver',
    watch: Watch,
  ): Promise<void> {
    const { tree } = this;
    const folders = new Map(stored.folders);
    const isDue = ({ path: file, before, after }: Delta): boolean => {
      const found = tree.look(file, before);
      const version = found.kind === 'file' ? found.version : null;
      const hasRoom =
        !after || (tree.blocker(file) === undefined && (found.kind !== 'folder' || tree.holdsOnly(file, () => false)));
      if (found.kind !== 'unrecordable' && version === before && hasRoom) return true;
      if (onSurprise === 'passOver' || (found.kind !== 'unrecordable' && version === after)) return false;
      throw new Error(
        `${file} ${found.kind === 'unrecordable' ? 'cannot be read, and may be in use' : 'changed in the meantime'}.`,
      );
    };
    tree.refresh();
    tree.tellApart(stored.writes.map(write => write.path));
    let hasLeftDrafts = false;
    const writeOne = async (write: Delta): Promise<void> => {
      const draft = drafts.get(write);
      if (!isDue(write)) return void (hasLeftDrafts = true);
      await (draft === undefined ? tree.remove(write.path) : tree.replace(write.path, draft, folders));
      done.push(write);
    };
    const deletions = stored.writes.filter(write => !write.after);
    const others = stored.writes.filter(write => write.after);
    // Deletions go first, since they make room for the rest.
    await inSteps(deletions, watch, [0.85, 0.9], writeOne);
    await tree.respellFolders(deletions.flatMap(pathsOf), others.flatMap(pathsOf));
    await inSteps(others, watch, [0.9, 1], writeOne);
    if (hasLeftDrafts) this.removeDrafts(stored);
    for (const folder of stored.spareFolders) tree.removeIfEmpty(folder);
  }

  /** Gives the writes that could not be taken back. The timeline lists them, so that Redo can try again. */
  private async rollBack(stored: Stored, done: Delta[]): Promise<Delta[]> {
    const back: Stored = {
      ...stored,
      writes: done.map(reversed),
      folders: stored.entry?.folders ?? [],
      spareFolders: [],
    };
    try {
      this.removeDrafts(stored);
      await this.write(back, await this.writeDrafts(back, {}), [], 'passOver', {});
      return [];
    } catch {
      this.tree.refresh();
      const stuck = done.filter(({ path, after }) => {
        const found = this.tree.look(path, after);
        return (found.kind === 'file' ? found.version : null) === after;
      });
      this.notePartial(stored, stuck);
      return stuck;
    }
  }

  private notePartial(stored: Stored, writes: Delta[]): void {
    const { entry } = stored;
    const paths = new Set(writes.map(write => write.path));
    try {
      this.removeDrafts(stored);
      if (!entry || writes.length === 0) return;
      const history = this.timeline.of(entry.threadId);
      const revisions = entry.revisions.filter(([turnId, index]) => {
        const edit = history.turn(turnId)?.edits[index];
        return edit && pathsOf(edit).every(path => paths.has(path));
      });
      const kept = [...(entry.kept ?? []), ...stored.writes.flatMap(({ path }) => (paths.has(path) ? [] : path))];
      this.timeline.appendOrKeep({ ...entry, writes, revisions, kept });
    } catch {
      // The caller reports the first cause.
    }
  }

  private removeDrafts({ writes, draftName }: Stored): void {
    this.tree.removeDrafts(
      writes.map(write => write.path),
      draftName,
    );
  }
}
