import * as z from 'zod/mini';
import type { CommandRule } from '../model';
import { PrivateFile } from '../privateFile';
import { isSwitchedOff } from './commandRules';

const stored = z.object({
  version: z.literal(1),
  /** Commands that begin with one of these run in this folder without a question. */
  commandPrefixes: z._default(z.array(z.string()), []),
  /** And so do exactly these. */
  exactCommands: z._default(z.array(z.string()), []),
  toldOfSwitchedOff: z.optional(z.boolean()),
  /** The mode in which threads start. */
  mode: z.optional(z.string()),
  /** The agent and model that were chosen last. */
  providerId: z.optional(z.string()),
  model: z.optional(z.string()),
});
type Stored = z.infer<typeof stored>;
const NONE: Stored = { version: 1, commandPrefixes: [], exactCommands: [] };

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

  get rules(): CommandRule[] {
    const { commandPrefixes, exactCommands } = this.read();
    return [
      ...commandPrefixes.map(text => ({ text, exact: false })),
      ...exactCommands.map(text => ({ text, exact: true })),
    ];
  }

  addRules(rules: CommandRule[]): void {
    this.setRules([...this.rules, ...rules]);
  }

  removeRule({ text, exact }: CommandRule): void {
    this.setRules(this.rules.filter(rule => rule.text !== text || rule.exact !== exact));
  }

  /** Gives the rules that are switched off, the first time that it is asked. */
  takeUntoldSwitchedOff(): CommandRule[] {
    const untold = this.read().toldOfSwitchedOff ? [] : this.rules.filter(rule => isSwitchedOff(rule));
    try {
      if (untold.length > 0) this.update({ toldOfSwitchedOff: true });
    } catch {
      // The user then hears it again.
    }
    return untold;
  }

  private setRules(rules: CommandRule[]): void {
    const texts = (exact: boolean): string[] => [
      ...new Set(rules.flatMap(rule => (rule.exact === exact ? rule.text : []))),
    ];
    this.update({ commandPrefixes: texts(false), exactCommands: texts(true) });
  }
}
