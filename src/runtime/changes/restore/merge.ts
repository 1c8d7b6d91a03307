// Three-way merges of files' versions.
import fs from 'node:fs';
import path from 'node:path';
import { diff3Merge } from 'node-diff3';
import { contentOf, modeOf, MODES, versionOf, type Version } from '../../git/diff';
import type { Blobs } from '../../git/blobs';
import type { ObjectStore } from '../store/objectStore';

/** Larger files go to git, whose process costs more than a small merge does but holds nobody up. */
const MAX_IN_PROCESS_BYTES = 128 * 1024;
/** `git merge-file` ends with its count of conflicts. */
const CONFLICT_COUNTS = Array.from({ length: 127 }, (_, index) => index + 1);

/** Where it is not clean, `version` has our side of each clash. */
export interface Merged {
  isClean: boolean;
  version: Version;
}

/** Latin-1 maps bytes to characters one to one, so any encoding comes back as it was. */
export const linesOf = (bytes: Buffer): string[] => bytes.toString('latin1').match(/[^\n]*\n|[^\n]+/g) ?? [];

/** The side that holds both changes, where at most one side has changed. */
const unchangedOr = <T>(base: T, ours: T, theirs: T): [T] | [] =>
  ours === base || ours === theirs ? [theirs] : theirs === base ? [ours] : [];

/** What it makes stays in `blobs` until `flush`. */
export class Merger {
  readonly blobs: Blobs;
  private readonly remembered = new Map<string, string>();

  constructor(private readonly store: ObjectStore) {
    this.blobs = store.blobs();
  }

  /** `ours` with the step from `base` to `theirs` made in it. */
  async merge(base: Version, ours: Version, theirs: Version): Promise<Merged> {
    for (const version of unchangedOr(base, ours, theirs)) return { isClean: true, version };
    if (!base || !ours || !theirs || [base, ours, theirs].some(side => modeOf(side) === MODES.link))
      return { isClean: false, version: ours };
    const [mode = modeOf(ours)] = unchangedOr(modeOf(base), modeOf(ours), modeOf(theirs));
    for (const id of unchangedOr(contentOf(base), contentOf(ours), contentOf(theirs)))
      return { isClean: true, version: versionOf(mode, id) };
    const read = (side: string): Promise<Buffer> => this.blobs.read(contentOf(side));
    const sides = [await read(base), await read(ours), await read(theirs)] as const;
    if (sides.some(bytes => bytes.includes(0))) return { isClean: false, version: ours };
    const isSmall = sides.every(bytes => bytes.length <= MAX_IN_PROCESS_BYTES);
    const { isClean, bytes } = isSmall ? mergeLines(...sides) : await this.mergeWithGit(...sides);
    return { isClean, version: versionOf(mode, await this.blobs.add(bytes)) };
  }

  /** The same, remembered, for totals that are worked out again after each turn. */
  async mergeKeepingOurs(base: Version, ours: Version, theirs: Version): Promise<Version> {
    const key = `${base}${ours}${theirs}`;
    const known = this.store.merges.get(key);
    // It may be an earlier merge's result. Reading one that is not expected would read all that are.
    if (!known && ours) this.blobs.expect([contentOf(ours)]);
    const version = known ?? (await this.merge(base, ours, theirs)).version;
    if (version) this.remembered.set(key, version);
    return version;
  }

  async flush(): Promise<void> {
    await this.blobs.flush();
    for (const [key, version] of this.remembered) this.store.merges.set(key, version);
  }

  private async mergeWithGit(base: Buffer, ours: Buffer, theirs: Buffer): Promise<{ isClean: boolean; bytes: Buffer }> {
    const folder = fs.mkdtempSync(path.join(this.store.scratch, 'merge-'));
    const git = this.store.git.with(folder, {});
    const args = ['merge-file', '--quiet', '--stdout', 'ours', 'base', 'theirs'];
    try {
      for (const [name, bytes] of Object.entries({ base, ours, theirs }))
        fs.writeFileSync(path.join(folder, name), bytes);
      const [clean, bytes] = await Promise.all([
        git.tryRun(args, { expected: CONFLICT_COUNTS, onOutput: () => {} }),
        git.run([...args, '--ours']),
      ]);
      return { isClean: clean !== undefined, bytes };
    } finally {
      fs.rmSync(folder, { recursive: true, force: true });
    }
  }
}

function mergeLines(base: Buffer, ours: Buffer, theirs: Buffer): { isClean: boolean; bytes: Buffer } {
  const regions = diff3Merge(linesOf(ours), linesOf(base), linesOf(theirs));
  const text = regions.map(({ ok, conflict }) => (ok ?? conflict.a).join('')).join('');
  return { isClean: regions.every(region => region.ok), bytes: Buffer.from(text, 'latin1') };
}
