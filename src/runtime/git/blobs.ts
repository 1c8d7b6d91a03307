// Reading and writing many files' bytes with one git process, in our store or in the user's repository.
import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { Git } from '../../system/process/git';
import { Refusal } from '../errors';

/** What one process reads ahead, and what waits in memory to be written. */
const BATCH_BYTES = 32 * 1024 * 1024;

export const contentIdOf = (bytes: Buffer): string =>
  createHash('sha1').update(`blob ${bytes.length}\0`).update(bytes).digest('hex');

export class MissingContent extends Refusal {
  constructor() {
    super('invalid', 'That content is no longer stored, or was damaged on disk. Skip the files that need it.');
  }
}

/** Only one is in memory at a time. It ends at the first that cannot be read. */
async function* readBlobs(git: Git, ids: string[]): AsyncGenerator<Buffer, void> {
  if (ids.length === 0) return;
  const child = git.start(['cat-file', '--batch', '--buffer'], { input: `${ids.join('\n')}\n` });
  child.on('error', () => {});
  let [chunks, length, needed] = [[] as Buffer[], 0, 1];
  try {
    for await (const chunk of child.stdout as AsyncIterable<Buffer>) {
      chunks.push(chunk);
      length += chunk.length;
      if (length < needed) continue;
      let rest = Buffer.concat(chunks);
      for (;;) {
        const start = rest.indexOf('\n') + 1;
        const [, type, size] = rest.toString('latin1', 0, start).split(' ');
        if (start > 0 && type !== 'blob') return;
        needed = start > 0 ? start + Number(size) + 1 : rest.length + 1;
        if (rest.length < needed) break;
        yield rest.subarray(start, needed - 1);
        rest = rest.subarray(needed);
      }
      [chunks, length] = [[rest], rest.length];
    }
  } finally {
    child.kill();
  }
}

/** Gives their ids. They are on the disk, and not only in its cache, when it resolves. */
export async function writeBlobs(git: Git, blobs: Buffer[]): Promise<string[]> {
  if (blobs.length === 0) return [];
  const parts = blobs.flatMap((bytes, index) => [
    Buffer.from(`blob\nmark :${index + 1}\ndata ${bytes.length}\n`),
    bytes,
    Buffer.from(`\nget-mark :${index + 1}\n`),
  ]);
  const durably = git.with(git.cwd, {}, ['core.fsync=objects']);
  return (await durably.text(['fast-import', '--quiet', '--depth=0'], { input: Buffer.concat(parts) })).split('\n');
}

/** One operation's contents. It reads ahead, and holds what is added until `flush`, so that files cost no process each. */
export class Blobs {
  private readonly loaded = new LRUCache<string, Buffer>({
    maxSize: 3 * BATCH_BYTES,
    sizeCalculation: bytes => bytes.length + 1,
  });
  private readonly expected = new Set<string>();
  private readonly added = new Map<string, Buffer>();
  private addedBytes = 0;

  constructor(
    private readonly git: Git,
    private readonly onMissing: () => void = () => {},
  ) {}

  /** These may be read, in about this order. */
  expect(ids: string[]): this {
    for (const id of ids) this.expected.add(id);
    return this;
  }

  async read(id: string): Promise<Buffer> {
    const known = this.added.get(id) ?? this.loaded.get(id);
    if (known) return known;
    const ahead = [...this.expected].filter(other => !this.added.has(other) && !this.loaded.has(other));
    const ids = [id, ...ahead.slice(ahead.indexOf(id) + 1)];
    // A damaged object makes git drop what it had buffered, so the one that is needed is then tried alone.
    const bytes = (await this.load(ids)) ?? (await this.load([id]));
    if (bytes) return bytes;
    this.onMissing();
    throw new MissingContent();
  }

  /** As many as fit, in order, with null for one that is missing. */
  async readWithin(ids: string[], maxBytes: number): Promise<(Buffer | null)[]> {
    this.expect(ids);
    const found: (Buffer | null)[] = [];
    let room = maxBytes;
    for (const id of ids) {
      const bytes = await this.read(id).catch((error: unknown) =>
        error instanceof MissingContent ? null : Promise.reject(error as Error),
      );
      room -= bytes?.length ?? 0;
      if (room < 0) break;
      found.push(bytes);
    }
    return found;
  }

  /** Gives the id. `isStored` says that the store has these bytes already. */
  async add(bytes: Buffer, id = contentIdOf(bytes), isStored = false): Promise<string> {
    if (isStored) this.loaded.set(id, bytes);
    else if (!this.added.has(id)) {
      this.added.set(id, bytes);
      this.addedBytes += bytes.length;
      if (this.addedBytes > BATCH_BYTES) await this.flush();
    }
    return id;
  }

  async flush(): Promise<void> {
    await writeBlobs(this.git, [...this.added.values()]);
    for (const [id, bytes] of this.added) this.loaded.set(id, bytes);
    this.added.clear();
    this.addedBytes = 0;
  }

  private async load(ids: string[]): Promise<Buffer | undefined> {
    let [first, index, total] = [undefined as Buffer | undefined, 0, 0];
    for await (const bytes of readBlobs(this.git, ids)) {
      first ??= bytes;
      this.loaded.set(ids[index++] ?? '', bytes);
      total += bytes.length;
      if (total > BATCH_BYTES) break;
    }
    return first;
  }
}
