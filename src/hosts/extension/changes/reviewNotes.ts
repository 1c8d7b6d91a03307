import { createHash } from 'node:crypto';
import { EventEmitter } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import { readStored, writeJsonFile } from '../../../system/fs/jsonFile';

const lines = z.array(z.string());
const comment = z.object({
  id: z.string(),
  file: z.string(),
  side: z.enum(['before', 'after']),
  anchor: z.object({ line: z.int(), code: lines, above: lines, below: lines, isUnique: z.boolean() }),
  text: z.string(),
  /** The approval whose proposed edit it was written on. */
  requestKey: z.optional(z.string()),
});
const stored = z.object({
  version: z.literal(1),
  comments: z.array(comment),
  /** The changes that are marked as viewed, each as its path and the content of its two sides. */
  viewed: z.array(z.string()),
  /** Of a reviewer's thread: the thread that it reviews, and its own turn whose findings were sent there. */
  reviewOf: z.optional(z.object({ threadId: z.string(), sentTurnId: z.optional(z.string()) })),
});

export type ReviewComment = z.infer<typeof comment>;
export type Notes = z.infer<typeof stored>;

export interface ThreadAddress {
  path: string;
  threadId: string;
}

const NONE: Notes = { version: 1, comments: [], viewed: [] };

interface Events {
  change: [];
  /** The thread was asked to change its work. */
  sent: [ThreadAddress];
}

/** What the user has noted while reviewing a thread. It is a file for each thread, which all windows share. */
export class ReviewNotes extends EventEmitter<Events> {
  private readonly cache = new Map<string, Notes>();

  constructor(private readonly folder: string) {
    super();
  }

  of(thread: ThreadAddress): Notes {
    const file = this.fileOf(thread);
    const notes = this.cache.get(file) ?? readStored(file, stored).value ?? NONE;
    this.cache.set(file, notes);
    return notes;
  }

  /** Starts from the file, which another window may have written. One that cannot be read is put aside. */
  update(thread: ThreadAddress, change: (notes: Notes) => Partial<Notes>): void {
    const file = this.fileOf(thread);
    const { kind, value = NONE } = readStored(file, stored);
    if (kind === 'invalid') fs.renameSync(file, `${file}.unreadable`);
    const notes = { ...value, ...change(value) };
    if (notes.comments.length > 0 || notes.viewed.length > 0 || notes.reviewOf) writeJsonFile(file, notes);
    else fs.rmSync(file, { force: true });
    this.cache.set(file, notes);
    this.emit('change');
  }

  remove(thread: ThreadAddress): void {
    fs.rmSync(this.fileOf(thread), { force: true });
    this.reload();
  }

  reload(): void {
    this.cache.clear();
    this.emit('change');
  }

  private fileOf({ path: root, threadId }: ThreadAddress): string {
    const name = createHash('sha256').update(`${root}\n${threadId}`).digest('hex').slice(0, 32);
    return path.join(this.folder, `${name}.json`);
  }
}
