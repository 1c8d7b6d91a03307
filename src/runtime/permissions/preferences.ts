import * as z from 'zod/mini';
import { attempt } from '../../system/errors';
import { GRANT_KINDS, type CommandRule, type Grant } from '../model';
import { PrivateFile } from '../privateFile';
import { wordsOf } from './commandRules';
import { findStart, ordinaryPrefix } from './ordinaryCommands';

const storedRule = z.object({ text: z.string(), exact: z.boolean(), switchedOff: z.optional(z.boolean()) });
export type StoredRule = z.infer<typeof storedRule>;

/** What new threads start with. */
const defaults = { mode: z.optional(z.string()), providerId: z.optional(z.string()), model: z.optional(z.string()) };
const current = z.object({
  version: z.literal(2),
  rules: z.array(storedRule),
  squash: z.optional(z.boolean()),
  /** Whether new worktree threads work in the sandbox. */
  sandbox: z.optional(z.boolean()),
  grants: z.optional(z.array(z.object({ kind: z.enum(GRANT_KINDS), value: z.string() }))),
  ...defaults,
});
type Stored = z.infer<typeof current>;
const NONE: Stored = { version: 2, rules: [] };

const texts = z._default(z.array(z.string()), []);
const firstFormat = z.object({ version: z.literal(1), commandPrefixes: texts, exactCommands: texts, ...defaults });

/** Version 1 may hold prefixes that are wider than the table allows, or that have arguments which it does not know. */
function upgrade({ commandPrefixes, exactCommands, ...rest }: z.infer<typeof firstFormat>): Stored {
  const prefixes = commandPrefixes.map((text): StoredRule => {
    const words = wordsOf(text);
    return findStart(words) ? { text, exact: !ordinaryPrefix(words) } : { text, exact: false, switchedOff: true };
  });
  return { ...rest, version: 2, rules: [...prefixes, ...exactCommands.map(text => ({ text, exact: true }))] };
}

const stored = z.union([current, z.pipe(firstFormat, z.transform(upgrade))]);

const isSame = (a: CommandRule, b: CommandRule): boolean => a.text === b.text && a.exact === b.exact;

/** What the user has chosen for one folder. It is kept outside that folder, where a repository cannot supply it. */
export class Preferences {
  private readonly file: PrivateFile<Stored>;

  constructor(path: string) {
    this.file = new PrivateFile(path, stored, NONE);
  }

  /** A file that cannot be read grants nothing. The next change to it names the cause. */
  read(): Stored {
    return attempt(() => this.file.read()) ?? NONE;
  }

  update(change: Partial<Stored>): void {
    this.file.write({ ...this.file.read(), ...change });
  }

  /** Those that are in force. */
  get rules(): CommandRule[] {
    return this.read().rules.filter(rule => !rule.switchedOff);
  }

  isGranted({ kind, value }: Grant): boolean {
    return !!this.read().grants?.some(other => other.kind === kind && other.value === value);
  }

  addRules(added: CommandRule[]): void {
    const others = this.read().rules.filter(rule => !added.some(other => isSame(rule, other)));
    this.update({ rules: [...others, ...added] });
  }

  removeRule(removed: CommandRule): void {
    this.update({ rules: this.read().rules.filter(rule => !isSame(rule, removed)) });
  }
}
