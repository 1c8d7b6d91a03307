import * as z from 'zod/mini';
import { PrivateFile } from '../privateFile';

const stored = z.object({
  version: z.literal(1),
  /** Commands that begin with one of these run in this folder without a question. */
  commandPrefixes: z._default(z.array(z.string()), []),
  /** The mode in which threads start. */
  mode: z.optional(z.string()),
  /** The agent and model that were chosen last. */
  providerId: z.optional(z.string()),
  model: z.optional(z.string()),
});
type Stored = z.infer<typeof stored>;
const NONE: Stored = { version: 1, commandPrefixes: [] };

/** What the user has chosen for one folder. It is kept outside that folder, where a repository cannot supply it. */
export class Preferences {
  private readonly file: PrivateFile<Stored>;

  constructor(path: string) {
    this.file = new PrivateFile(path, stored, NONE);
  }

  /** A file that cannot be read grants nothing. The next change to it names the cause. */
  read(): Stored {
    try {
      return this.file.read();
    } catch {
      return NONE;
    }
  }

  update(change: Partial<Stored>): void {
    this.file.write({ ...this.file.read(), ...change });
  }

  addCommandPrefix(prefix: string): void {
    this.update({ commandPrefixes: [...new Set([...this.read().commandPrefixes, prefix])] });
  }
}
