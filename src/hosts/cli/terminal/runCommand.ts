import type { Outgoing } from '../../../client/threads/sendMessage';
import { laterTime, timeText } from '../../../state/laterTime';
import { findRow } from '../../../state/rows';
import { unlessAborted } from '../../../system/async';
import { command, UsageError } from '../command';
import { EventPrinter } from './eventPrinter';
import { Follower, KEYS } from './follower';
import { harmlessLine } from './harmless';
import { err, out } from './output';
import { readMessage } from './runMessage';
import { refuseInAgentsTree } from './runningWorkspaces';
import { threadFor } from './runThread';
import { exactRuleText } from './requestText';
import { markSeenIfShown } from './seen';
import { mentionServers } from './serversCommand';
import { warnOfShellsTools } from './shellEnvironment';
import { TurnPrinter } from './turnPrinter';
import { exitCodeOf, reportChanges, reportEnd, resultOf, type Stop } from './turnResult';
import { currentWorkspace, requireBundled, startWorkspace } from './workspaceLink';
import { checkStartFlags, explainFailure, WORKTREE_FLAGS } from './worktreeStart';

type Flags = Parameters<typeof run.run>[0];

/** A flag, and those that it does not go with. */
const CLASHES: [keyof Flags, ...(keyof Flags)[]][] = [
  ['thread', 'continue', 'worktree', 'ephemeral'],
  ['continue', 'worktree', 'ephemeral'],
  ['ephemeral', 'worktree', 'detach', 'at'],
  ['sandbox', 'no-sandbox'],
  ['timeout', 'detach', 'at'],
  ['stream-json', 'json', 'detach', 'at'],
];

function check(flags: Flags): void {
  const { timeout, at, detach, 'on-request': onRequest = 'wait' } = flags;
  for (const [flag, ...others] of CLASHES) {
    const other = flags[flag] && others.find(name => flags[name]);
    if (other) throw new UsageError(`--${flag} does not go with --${other}.`);
  }
  if (!['wait', 'deny', 'fail'].includes(onRequest)) throw new UsageError('--on-request takes wait, deny or fail.');
  if (onRequest === 'fail' && (detach ?? at))
    throw new UsageError('--on-request fail needs this command to follow the turn.');
  if (timeout !== undefined && !(Number(timeout) > 0 && Number(timeout) * 1000 < 2 ** 31))
    throw new UsageError('--timeout takes a positive number of seconds, up to 24 days.');
  if (at !== undefined && !laterTime(at))
    throw new UsageError('--at takes a time to come, such as 14:30, or a wait, such as 2h or 45m.');
}

async function grantsOf(flags: Flags): Promise<Outgoing['grants']> {
  const { allow: commands, 'allow-edits': edits, mode = 'agent' } = flags;
  const declineOthers = flags['on-request'] === 'deny';
  if (commands || edits || flags.sandbox || flags['no-sandbox'] || !['agent', 'plan'].includes(mode))
    await refuseInAgentsTree('run with --allow, --allow-edits, --sandbox, --no-sandbox or a looser --mode');
  for (const typed of commands ?? []) {
    const { text, exact } = (await import('../../../runtime/permissions/commandRules')).ruleFrom(typed);
    if (exact) err.line(exactRuleText(text), 'yellow');
  }
  return commands || edits || declineOthers ? { commands, edits, declineOthers } : undefined;
}

/** Aborts, with a `Stop` as its reason, when the turn must not go on. */
function stopSignal(timeout: string | undefined): AbortSignal {
  const controller = new AbortController();
  const stop = (reason: Stop) => (): void => controller.abort(reason);
  process.once('SIGTERM', stop('terminated'));
  if (timeout) setTimeout(stop('timeout'), Number(timeout) * 1000);
  return controller.signal;
}

async function runTurn(flags: Flags): Promise<number> {
  check(flags);
  checkStartFlags(flags);
  const [root, stopped, grants] = [currentWorkspace(), stopSignal(flags.timeout), await grantsOf(flags)];
  const text = await unlessAborted(readMessage(flags.prompt), stopped);
  if (!text) {
    err.line('Nothing was sent, because this command was stopped while it waited for stdin.');
    return exitCodeOf(stopped.reason as Stop);
  }
  const { conversations, supervised } = await startWorkspace(root, true);
  const { client } = conversations;
  if (grants ?? flags.at) requireBundled(client, '--allow, --allow-edits, --on-request deny and --at');
  // A new thread's agent starts while a new Hub takes the AppServer over.
  const thread = await threadFor(conversations, flags, text).finally(() => supervised);
  await unlessAborted(warnOfShellsTools(client), stopped);
  const sendAt = flags.at && (laterTime(flags.at) ?? new Date()).toISOString();
  const message = { ...thread.compose([{ type: 'text', text }]), grants, sendAt };
  let started = await thread.send(message);
  const turnId = (): string | undefined =>
    (started ??= findRow(
      thread.transcript?.chunks ?? [],
      ({ items }) => items.userMessage?.payload.clientUserMessageId === message.id,
    )?.turnId);
  if (flags.detach ?? sendAt) {
    if (sendAt) err.line(`The message will be sent at ${timeText(sendAt)}. "interrupt" cancels it.`, 'dim');
    if (flags.json) out.json({ ...resultOf(thread, turnId()), sendAt });
    else out.line(thread.id);
    return 0;
  }

  const worktree = thread.transcript?.thread.worktree?.path;
  if (!started) err.line('The thread is busy, so the message is queued.', 'dim');
  if (worktree && err.isTerminal) err.line(`Working in ${worktree}`, 'dim');
  const printer = flags['stream-json'] ? new EventPrinter() : new TurnPrinter({ answer: !flags.json, message: false });
  const limits = {
    stopped,
    messageId: message.id,
    failsOnRequest: flags['on-request'] === 'fail',
    mayLeave: !flags.ephemeral,
  };
  const follower = new Follower({ root, thread, printer, turnId, ...limits }, conversations);
  const stop = await follower.follow();
  const result = resultOf(thread, turnId(), stop);
  if (result.agent && err.isTerminal) err.line(`Agent: ${harmlessLine(result.agent)}`, 'dim');
  const { client: latest } = follower.conversations;
  await explainFailure(follower, result);
  if (flags.ephemeral) await latest.request('thread/delete', { threadId: thread.id });
  else await markSeenIfShown(follower.conversations, thread.id);
  result.undoable = !flags.ephemeral && (await reportChanges(latest, result));
  if (!flags.ephemeral) await mentionServers(latest, thread.id);
  const exitCode = reportEnd(result, stop);
  if (flags.json ?? flags['stream-json']) out.json(result);
  return exitCode;
}

export const run = command({
  summary: 'Send a message, and stream the answer',
  operands: { prompt: 'optional' },
  flags: {
    thread: { value: 'ID', help: 'Go on in this thread. A busy one queues the message.' },
    continue: { help: 'Go on in the latest thread.' },
    ...WORKTREE_FLAGS,
    ephemeral: { help: 'Delete the thread when the turn ends.' },
    agent: { value: 'NAME', help: 'Use this agent.' },
    model: { value: 'NAME', help: 'Use this model.' },
    mode: { value: 'MODE', help: "Use agent, plan, or one of the agent's own modes." },
    sandbox: { help: 'Work in the sandbox from now on, and ask for nothing that stays inside it.' },
    'no-sandbox': { help: 'Work outside it from now on.' },
    allow: { value: 'RULE', multiple: true, help: 'Allow these commands in this turn. It can be repeated.' },
    'allow-edits': {
      help: "Allow the agent to create, change, move and delete files in the folder, in this turn. It still asks for commands, for files outside the folder, and for those that make code run or grant more, such as .git, .vscode, .envrc and agents' settings.",
    },
    'on-request': {
      value: 'HOW',
      help: 'When the agent asks for more: wait (the default), deny, or fail, which stops the turn.',
    },
    timeout: {
      value: 'SECONDS',
      help: 'Stop the turn after this long, or withdraw the message if it is still queued.',
    },
    detach: { help: 'Return at once, and leave the turn running.' },
    at: { value: 'TIME', help: 'Return at once, and send it at 14:30, say, or in 2h.' },
    json: { help: 'Print {threadId, status, text, stopReason, …} at the end.' },
    'stream-json': { help: 'Print one JSON object a line, and then that one.' },
  },
  details: `What comes on stdin is sent after PROMPT, or in its place.\n${KEYS}\nIn a pipe the answer alone goes to stdout.`,
  examples: [
    'run "Why did this fail?" --ephemeral --mode plan <build.log',
    'run "Fix the tests" --allow-edits --allow "npm test"',
    'run "Upgrade the tests" --worktree --sandbox --detach',
    'run "Lint it" --on-request fail --timeout 600 --stream-json',
    'run "Go on" --continue --model opus --at 14:30',
  ],
  run: (flags): Promise<number> => runTurn(flags),
});
