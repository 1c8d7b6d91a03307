import * as z from 'zod/mini';
import { readStored, writeJsonFile } from '../../system/fs/jsonFile';
import type { Suggestion } from '../../system/fs/suggestions';

const stored = z.object({
  version: z.literal(1),
  command: z.optional(z.string()),
  /** The last suggestion that the user accepted or declined. */
  answered: z.optional(z.string()),
  timeoutSeconds: z.optional(z.number()),
  /** Runs in different checkouts need not take turns. */
  parallel: z.optional(z.boolean()),
});
type Settings = Omit<z.infer<typeof stored>, 'version'>;

/** A command that we run by ourselves. It is the user's own choice, and so is kept outside the workspace. */
export class FolderCommand {
  constructor(private readonly file: string) {}

  get command(): string | undefined {
    return this.read().command;
  }

  read(): Settings {
    return readStored(this.file, stored).value ?? {};
  }

  /** A suggestion is offered once, and again when its text changes, unless the user has a command of their own. */
  isWorthOffering({ command: suggested }: Suggestion): boolean {
    const { command, answered } = this.read();
    return suggested !== answered && suggested !== command && (command === undefined || command === answered);
  }

  set(command: string | undefined, more: Omit<Settings, 'command'> = {}): void {
    const known = this.read();
    const { answered = known.answered, timeoutSeconds = known.timeoutSeconds, parallel = known.parallel } = more;
    writeJsonFile(
      this.file,
      { version: 1, command: command?.trim() || undefined, answered, timeoutSeconds, parallel },
      'durable',
    );
  }
}
