// Every command, with its help. Each one's code is loaded only when it runs, which keeps the Hub small.
import type { parseArgs } from 'node:util';
import { UsageError } from './usage';

export const options = {
  help: { type: 'boolean', short: 'h' },
  version: { type: 'boolean' },
  init: { type: 'boolean' },
  json: { type: 'boolean' },
  listen: { type: 'string' },
  token: { type: 'string' },
  'idle-seconds': { type: 'string' },
  thread: { type: 'string' },
  agent: { type: 'string' },
  worktree: { type: 'boolean' },
  detach: { type: 'boolean' },
  turn: { type: 'string' },
  force: { type: 'boolean' },
  reason: { type: 'string' },
} as const;

export type Flags = ReturnType<typeof parseArgs<{ options: typeof options }>>['values'];

export interface Command {
  /** Also says what the command takes: `NAME` is an operand, `[NAME]` an optional one, and each `--flag` a flag. */
  usage: string;
  summary: string;
  details?: string;
  run(operand: string | undefined, flags: Flags): Promise<number>;
}

function idleMsFrom({ 'idle-seconds': seconds }: Flags): number {
  const ms = Number(seconds ?? 30 * 60) * 1000;
  if (!(ms > 0 && ms < 2 ** 31)) throw new UsageError('--idle-seconds takes a positive number, up to 24 days.');
  return ms;
}

const KEYS = 'On a terminal, Ctrl-C stops the turn, and Ctrl-D leaves it running.';
const IDS = 'The start of an id is enough.';

export const commands: Record<string, Command> = {
  run: {
    usage: '[PROMPT] [--thread ID] [--agent NAME] [--worktree] [--detach] [--json]',
    summary: 'Send a message, and stream the answer',
    details: `Without PROMPT, or with "-", the message is read from stdin.
${KEYS}
In a pipe the answer alone goes to stdout, and nothing is approved.

  --thread ID   Go on in this thread. If it is busy, the message is queued.
  --agent NAME  Use this agent.
  --worktree    Start the thread on a branch and checkout of its own.
  --detach      Return at once, and leave the turn running.
  --json        Print {threadId, turnId, status, text} at the end.`,
    run: async (prompt, flags) => (await import('./terminal/turnCommands')).run(prompt, flags),
  },
  threads: {
    usage: '[--json]',
    summary: "List this workspace's threads",
    run: async (_, flags) => (await import('./terminal/threadCommands')).threads(flags),
  },
  attach: {
    usage: 'THREAD',
    summary: "Show a thread's last turn, and follow it to its end",
    details: `${IDS}\n${KEYS}`,
    run: async (thread = '') => (await import('./terminal/turnCommands')).attach(thread),
  },
  interrupt: {
    usage: 'THREAD',
    summary: "Stop a thread's running turn",
    details: IDS,
    run: async (thread = '') => (await import('./terminal/turnCommands')).interrupt(thread),
  },
  inbox: {
    usage: '[--json]',
    summary: 'List what waits for you in every running workspace',
    run: async (_, flags) => (await import('./terminal/inboxCommands')).inbox(flags),
  },
  allow: {
    usage: 'REQUEST',
    summary: 'Allow a request from the inbox, once',
    details: `${IDS} An agent cannot run this for you.`,
    run: async (request = '') => (await import('./terminal/inboxCommands')).allow(request),
  },
  deny: {
    usage: 'REQUEST [--reason TEXT]',
    summary: 'Refuse a request from the inbox',
    details: `${IDS} The agent is told the reason.`,
    run: async (request = '', flags) => (await import('./terminal/inboxCommands')).deny(request, flags),
  },
  diff: {
    usage: 'THREAD [--turn ID]',
    summary: 'Print what a turn changed, as a patch for git apply',
    details: 'Without --turn, the last turn that changed files.',
    run: async (thread = '', flags) => (await import('./terminal/changeCommands')).diff(thread, flags),
  },
  undo: {
    usage: 'THREAD [--turn ID] [--force]',
    summary: "Take back a turn's changes, and keep later ones",
    details: `Without --turn, the latest turn that changed files and is not undone.
A clash changes nothing. --force replaces the files, and redo brings them back.`,
    run: async (thread = '', flags) => (await import('./terminal/changeCommands')).undo(thread, flags),
  },
  redo: {
    usage: 'THREAD',
    summary: 'Bring back what the last undo took away',
    run: async (thread = '') => (await import('./terminal/changeCommands')).redo(thread),
  },
  merge: {
    usage: 'THREAD',
    summary: "Bring a worktree thread's work into the folder, uncommitted",
    details: 'A clash changes nothing, and names the files.',
    run: async (thread = '') => (await import('./terminal/changeCommands')).merge(thread),
  },
  discard: {
    usage: 'THREAD [--force]',
    summary: "Remove a thread's worktree and branch, and archive it",
    details: 'It asks before it drops work that is not merged. --force drops it unasked.',
    run: async (thread = '', flags) => (await import('./terminal/changeCommands')).discard(thread, flags),
  },
  alerts: {
    usage: '[on|off]',
    summary: 'Show or set whether the desktop is alerted',
    run: async state => (await import('./alertsCommand')).alerts(state),
  },
  connect: {
    usage: '[FOLDER] [--init] [--json]',
    summary: "Find or launch the Hub, and connect to the folder's AppServer",
    details: '--init sets the folder up first.',
    run: async (folder = '.', flags) => (await import('./clientCommands')).connect(folder, flags),
  },
  list: {
    usage: '[--json]',
    summary: "List the Hub's AppServers",
    run: async (_, flags) => (await import('./clientCommands')).list(flags),
  },
  stop: {
    usage: '[FOLDER]',
    summary: "Stop the folder's AppServer",
    run: async (folder = '.') => (await import('./clientCommands')).stop(folder),
  },
  shutdown: {
    usage: '',
    summary: 'Stop the Hub and everything that it started',
    run: async () => (await import('./clientCommands')).shutdown(),
  },
  hub: {
    usage: '[--idle-seconds N]',
    summary: 'Run the Hub in the foreground',
    run: async (_, flags) => (await import('./hubCommand')).runHub(idleMsFrom(flags)),
  },
  'app-server': {
    usage: '[--listen URL] [--token T] [--idle-seconds N]',
    summary: 'Run an AppServer for the current folder',
    details: 'It serves stdio, or ws://HOST:PORT, or both with ws+stdio://HOST:PORT.',
    run: async (_, flags) => (await import('./appServerCommand')).runAppServer({ ...flags, idleMs: idleMsFrom(flags) }),
  },
};
