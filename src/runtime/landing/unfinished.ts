// A step in the user's repository that a crash must not leave half-done is noted first, for the next runtime to find.
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import { entriesOf, jsonFilesIn, readStored, writeJsonFile } from '../../system/fs/jsonFile';
import { endMarked } from '../../system/process/descendants';
import type { Repository } from '../git/repository';

const text = z.string();
/** `HEAD` was at `from`. An advance moves it to `to`, and an update takes `to` in. */
const stored = z.object({
  version: z.literal(1),
  kind: z.enum(['commit', 'advance', 'update']),
  top: text,
  from: text,
  to: z.optional(text),
});

export type StoredStep = z.infer<typeof stored> & { id: string };

/** A step that is under way, or was cut off. */
export interface Step {
  id: string;
  /** Its programs are marked, so that the next runtime can end those that have outlived this one. */
  repository: Repository;
  /** A place for an index of its own. */
  index: string;
  /** A place for other files of its own. */
  folder: string;
}

const markerOf = (id: string): string => `DOTCRAFT_STEP_${id}`;
const REMOVAL = { recursive: true, force: true, maxRetries: 3 };

export class Unfinished {
  constructor(private readonly folder: string) {}

  /** Those of an earlier runtime, if it is asked before this one has begun any. */
  list(): StoredStep[] {
    const steps = jsonFilesIn(this.folder).flatMap(file => {
      const { value } = readStored(file, stored);
      return value ? { ...value, id: path.basename(file, '.json') } : [];
    });
    for (const entry of entriesOf(this.folder))
      if (!steps.some(({ id }) => path.basename(entry).startsWith(id))) fs.rmSync(entry, REMOVAL);
    return steps;
  }

  async during<T>(
    repository: Repository,
    what: Pick<StoredStep, 'kind' | 'from' | 'to'>,
    work: (step: Step) => Promise<T>,
  ): Promise<T> {
    const id = randomBytes(8).toString('hex');
    writeJsonFile(path.join(this.folder, `${id}.json`), { version: 1, top: repository.top, ...what }, 'durable');
    return this.run(id, repository, work);
  }

  async finish(id: string, repository: Repository, work: (step: Step) => Promise<void>): Promise<void> {
    await endMarked(markerOf(id));
    await this.run(id, repository, work);
  }

  forget(id: string): void {
    fs.rmSync(path.join(this.folder, `${id}.json`), { force: true });
  }

  private async run<T>(id: string, repository: Repository, work: (step: Step) => Promise<T>): Promise<T> {
    const { git, top, gitDir } = repository;
    const [index, folder] = [path.join(gitDir, `index-${id}`), path.join(this.folder, id)];
    try {
      return await work({
        id,
        index,
        folder,
        repository: { ...repository, git: git.with(top, { [markerOf(id)]: '1' }) },
      });
    } finally {
      this.forget(id);
      for (const place of [index, folder]) await fs.promises.rm(place, REMOVAL);
    }
  }
}
