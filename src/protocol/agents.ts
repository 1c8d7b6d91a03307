// Wire shapes around a conversation: an agent's set-up and commands, standing permissions and search.
import type { ThreadSummary } from './threads';

export interface Command {
  /** With its slash. */
  name: string;
  description?: string;
  fallbackDescription?: string;
  /** What to type after the name. Sent by the bundled AppServer only. */
  hint?: string;
}

/** A program for the client to run in a visible terminal, with `env` on top of the terminal's own. */
export interface TerminalCommand {
  command: string;
  args: string[];
  env: Record<string, string>;
}

export interface InstallCommand extends TerminalCommand {
  /** Each as `name@version`. */
  packages: string[];
}

/** `provider/signIn` takes a `key` method's key, follows a `terminal` method's command, and carries out an `agent` one. */
export type SignInMethod = { id: string; name: string; description?: string } & (
  { kind: 'key' | 'agent' } | ({ kind: 'terminal' } & TerminalCommand)
);

export interface Permission {
  id: string;
  kind: 'commandPrefix' | 'exactCommand' | 'threadEdits' | 'threadScope' | 'agentChoice' | 'sandboxGrant';
  /** The prefix, or what was allowed. Empty for `threadEdits`. */
  text: string;
  /** A prefix from an older release that is too wide, and covers nothing. */
  switchedOff?: boolean;
  threadId?: string;
  threadName?: string;
}

/** Null stands for a file that does not exist. */
export interface ProposedFile {
  path: string;
  before: string | null;
  after: string | null;
}

export interface SearchHit {
  thread: ThreadSummary;
  snippet: string;
  /** Where the match is. Sent by the bundled AppServer only, and not for a title. */
  turnId?: string;
  itemId?: string;
}
