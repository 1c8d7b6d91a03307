import type { Conversations } from '../../../client/threads/conversations';
import type { OpenThread } from '../../../client/threads/openThread';
import { MAX_CLIENT_MESSAGE_BYTES, MessageTooLargeError } from '../../../protocol/rpcErrors';
import { findRow } from '../../../state/rows';
import { meanwhileText } from '../../../state/meanwhile';
import { command, UsageError } from '../command';
import { Follower } from './follower';
import { harmlessLine } from './harmless';
import { shortId } from './ids';
import { hasKeyboard } from './keyboard';
import { counted, err, out } from './output';
import { answerOf, TurnPrinter } from './turnPrinter';
import { currentWorkspace, findThread, loadThread, openWorkspace } from './workspaceLink';

/** What a shell reports for a command that Ctrl-C ended. */
const INTERRUPTED = 130;
const KEYS = 'On a terminal, Ctrl-C stops the turn, and Ctrl-D leaves it running.';

type RunArguments = Parameters<typeof run.run>[0];

async function readPrompt(operand: string | undefined): Promise<string> {
  if (operand !== undefined && operand !== '-') return operand;
  if (process.stdin.isTTY && operand === undefined) throw new UsageError('run needs a PROMPT, or one on stdin.');
  let text = '';
  for await (const chunk of process.stdin.setEncoding('utf8')) {
    text += chunk as string;
    if (text.length > MAX_CLIENT_MESSAGE_BYTES) throw new MessageTooLargeError();
  }
  return text.replace(/\r?\n$/, '');
}

async function threadFor(conversations: Conversations, { thread, agent, worktree }: RunArguments): Promise<OpenThread> {
  const { client, identity } = conversations;
  const config = agent ? { providerId: agent } : {};
  if (agent && client.server.capabilities.acpAgents) {
    const names = (await client.request('provider/list', {})).providers?.map(({ id }) => id) ?? [];
    if (!names.includes(agent))
      throw new Error(`There is no agent "${agent}". There are: ${names.join(', ') || 'none'}.`);
  }
  if (thread) {
    const open = await loadThread(conversations, (await findThread(conversations, thread)).id);
    if (agent && open.transcript?.thread.configuration?.providerId !== agent)
      await open.configure({ ...config, model: undefined });
    return open;
  }
  if (!worktree) return loadThread(conversations, (await conversations.create(config)).id);
  if (!client.server.capabilities.gitWorktrees) throw new Error("This workspace's runtime has no worktrees.");
  return loadThread(conversations, (await client.request('worktree/createAndStart', { identity, config })).thread.id);
}

export const run = command({
  summary: 'Send a message, and stream the answer',
  operands: { prompt: 'optional' },
  flags: {
    thread: { value: 'ID', help: 'Go on in this thread. A busy one queues the message.' },
    agent: { value: 'NAME', help: 'Use this agent.' },
    worktree: { help: 'Start the thread on a branch and checkout of its own.' },
    detach: { help: 'Return at once, and leave the turn running.' },
    json: { help: 'Print {threadId, turnId, status, text} at the end.' },
  },
  details: `Without PROMPT, or with "-", the message is read from stdin.\n${KEYS}
In a pipe the answer alone goes to stdout, and nothing is approved.`,
  async run(flags): Promise<number> {
    if (flags.thread && flags.worktree)
      throw new UsageError('--worktree starts a new thread, so it does not go with --thread.');
    const root = currentWorkspace();
    const text = await readPrompt(flags.prompt);
    if (!text.trim()) throw new UsageError('The message is empty.');
    const conversations = await openWorkspace(root);
    const thread = await threadFor(conversations, flags);
    const message = thread.compose([{ type: 'text', text }]);
    let started = await thread.send(message);
    const turnId = (): string | undefined =>
      (started ??= findRow(
        thread.transcript?.chunks ?? [],
        ({ items }) => items.userMessage?.payload.clientUserMessageId === message.id,
      )?.turnId);
    const worktree = thread.transcript?.thread.worktree?.path;
    const printJson = (): void => {
      const [id, { transcript }] = [turnId(), thread];
      const { status = id ? 'running' : 'queued', error } = transcript?.turns[id ?? ''] ?? {};
      const answer = transcript && id ? answerOf(transcript, id) : '';
      out.json({ threadId: thread.id, turnId: id ?? null, status, text: answer, error: error ?? undefined, worktree });
    };
    if (flags.detach) {
      if (flags.json) printJson();
      else out.line(thread.id);
      return 0;
    }
    if (!started) err.line('The thread is busy, so the message is queued.', 'dim');
    if (worktree && err.isTerminal) err.line(`Working in ${worktree}`, 'dim');
    const printer = new TurnPrinter({ answer: !flags.json, message: false });
    const code = await followTurn(conversations, { root, thread, printer, turnId });
    if (flags.json) printJson();
    return code;
  },
});

export const attach = command({
  summary: "Show a thread's last turn, and follow it to its end",
  operands: { thread: 'required' },
  details: KEYS,
  async run({ thread: prefix }) {
    const root = currentWorkspace();
    const conversations = await openWorkspace(root);
    const thread = await loadThread(conversations, (await findThread(conversations, prefix)).id);
    const turnId = thread.transcript?.lastTurnId;
    if (!turnId) throw new Error('The thread has no turn yet.');
    while (thread.transcript?.hasOlder && thread.transcript.chunks[0]?.[0]?.turnId === turnId) await thread.loadOlder();
    const printer = new TurnPrinter({ answer: true, message: true });
    return followTurn(conversations, { root, thread, printer, turnId: () => turnId });
  },
});

export const interrupt = command({
  summary: "Stop a thread's running turn",
  operands: { thread: 'required' },
  async run({ thread: prefix }) {
    const conversations = await openWorkspace();
    const thread = await loadThread(conversations, (await findThread(conversations, prefix)).id);
    const wasRunning = !!thread.runningTurnId;
    await thread.interrupt();
    out.line(wasRunning ? 'The turn was told to stop.' : 'No turn is running in that thread.');
    return 0;
  },
});

async function followTurn(
  conversations: Conversations,
  subject: ConstructorParameters<typeof Follower>[0],
): Promise<number> {
  const { thread } = subject;
  const name = shortId(thread.id);
  if (hasKeyboard() && thread.runningTurnId)
    err.line(`Thread ${name}. Ctrl-C stops the turn, Ctrl-D leaves it running.`, 'dim');
  const follower = new Follower(subject, conversations);
  const outcome = await follower.follow().finally(() => out.endLine());
  const turnId = subject.turnId();
  if (!turnId) {
    err.line(`The message stays queued in thread ${name}.`);
    return 1;
  }
  if (outcome === 'left') {
    err.line(`The turn goes on. Come back with: dotcraft-hub attach ${name}`);
    return 0;
  }
  if (err.isTerminal) await printChanges(follower.conversations, thread.id, turnId);
  const { status, error } = thread.transcript?.turns[turnId] ?? {};
  if (status === 'failed') err.line(`The turn failed: ${error ?? 'no reason was given.'}`, 'red');
  if (status === 'cancelled') err.line('The turn was stopped.', 'yellow');
  return status === 'failed' ? 1 : status === 'cancelled' ? INTERRUPTED : 0;
}

async function printChanges({ client }: Conversations, threadId: string, turnId: string): Promise<void> {
  if (!client.server.capabilities.turnChanges) return;
  const turn = (await client.request('changes/list', { threadId })).turns.find(other => other.turnId === turnId);
  if (turn?.failure) err.line(`This turn cannot be undone. ${turn.failure.message}`, 'yellow');
  for (const { path, reason } of turn?.meanwhile?.files.slice(0, 10) ?? [])
    if (reason) err.line(`Changed meanwhile: ${harmlessLine(path)}: ${meanwhileText(reason)}`, 'dim');
  if (!turn?.fileCount) return;
  const totals = `${counted(turn.fileCount, 'file')} changed, +${turn.additions} -${turn.deletions}`;
  err.line(`${totals}. See them with: dotcraft-hub diff ${shortId(threadId)}`, 'dim');
}
