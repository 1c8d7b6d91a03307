import type { Environment } from '../../system/process/programs';
import type { Enclosure } from '../../system/sandbox/enclosure';
import type { PrivateHome } from '../../system/sandbox/privateHome';
import type { Grant } from '../model';

/** Hears that the sandbox has stood in the way. A connection that `isWaiting` is judged again once this settles. */
export type OnBlocked = (need: Grant, isWaiting: boolean) => Promise<void> | void;

/** What is to be confined: an agent, a check or a set-up. */
export interface Occupant {
  /** The checkout. */
  root: string;
  /** A copy of the checkout, in which it works instead. */
  copy?: string;
  /** The first of the checkout's own ports. */
  port?: number;
  /** What it would get outside. */
  env: Environment;
  onBlocked: OnBlocked;
  isSetup?: boolean;
  agentId?: string;
  /** The secret variables that are its own. */
  owns?: (name: string) => boolean;
  /** Puts its settings into its home, and gives what else it has to read. */
  furnish?: (home: PrivateHome) => string[];
  /** Its vendor's hosts, as patterns. */
  hosts?: string[];
  /** What the user's settings tell it to reach. */
  services?: URL[];
}

/** The workspace's side of one sandbox. */
export interface Site {
  workspace: string;
  /** The user's real one. */
  home: string;
  ownHome: string;
  toolsHome: string;
  checkLogs: string;
  grants: () => Grant[];
  /** The user's own variables, without a project's. */
  environment: () => Promise<Environment>;
  /** Whether this port of the machine leads into a sandbox. */
  isExposed: (port: number) => boolean;
  onClose: () => void;
}

export interface Sandbox {
  enclosure: Enclosure;
  /** For the programs that run in it. */
  env: Environment;
  /** Tells the occupant's listener of the refusals that show in a command's output, or in an edit of these files. */
  explain(output: string, edited?: string[]): void;
  /** Whether a program inside could write this file itself. */
  mayWrite(file: string): boolean;
  close(): void;
}
