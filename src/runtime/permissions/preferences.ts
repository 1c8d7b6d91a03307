import { PrivateFile } from '../privateFile';

interface Stored {
  /** Commands that begin with one of these run in this folder without a question. */
  commandPrefixes: string[];
  /** The mode in which threads start. */
  mode?: string;
  /** The agent and model that were chosen last. */
  providerId?: string;
  model?: string;
}

/** What the user has chosen for one folder. It is kept outside that folder, where a repository cannot supply it. */
export class Preferences {
  private readonly file: PrivateFile<Stored>;

  constructor(path: string) {
    this.file = new PrivateFile<Stored>(path, { commandPrefixes: [] });
  }

  /** A file that cannot be read grants nothing. The next change to it names the cause. */
  read(): Stored {
    try {
      return this.file.read();
    } catch {
      return { commandPrefixes: [] };
    }
  }

  update(change: Partial<Stored>): void {
    this.file.write({ ...this.file.read(), ...change });
  }

  addCommandPrefix(prefix: string): void {
    this.update({ commandPrefixes: [...new Set([...this.read().commandPrefixes, prefix])] });
  }
}
