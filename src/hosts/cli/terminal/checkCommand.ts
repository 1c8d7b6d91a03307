import { MAX_CHECK_SECONDS } from '../../../protocol/checks';
import { command, JSON_FLAG, StoppedError, UsageError } from '../command';
import { harmlessLine } from './harmless';
import { runJob } from './jobs';
import { err, out } from './output';
import { refuseInAgentsTree } from './runningWorkspaces';
import { markSeenIfShown } from './seen';
import { warnOfShellsTools } from './shellEnvironment';
import { followTurn } from './turnCommands';
import { checkJson, reportCheck, resultOf } from './turnResult';
import { loadThread, openWorkspace, reachBundledThread, requireBundled, type ThreadLink } from './workspaceLink';

async function runCheck(
  { conversations, client, threadId }: ThreadLink,
  fix?: boolean,
  json?: boolean,
): Promise<number> {
  const thread = await loadThread(conversations, threadId);
  await warnOfShellsTools(client);
  const withoutTurn = resultOf(thread, undefined, 'interrupted');
  const { check, turn } = await runJob(client, 'check/run', { threadId, mend: fix }).catch((error: unknown) => {
    if (json && error instanceof StoppedError) out.json(withoutTurn);
    throw error;
  });
  if (turn) return followTurn(conversations, thread, turn.id, json);
  const result = { ...withoutTurn, status: 'completed', stopReason: 'end_turn', check: checkJson(check) };
  if (json) out.json(result);
  // A terminal is told on stderr.
  else if (check.verdict === 'passed' && !err.isTerminal) out.line('The check passed.');
  await markSeenIfShown(conversations, threadId);
  return reportCheck(result);
}

export const check = command({
  summary: 'Show or set the command that checks each turn which changes files',
  operands: { command: 'optional' },
  flags: {
    off: { help: 'Run none.' },
    timeout: { value: 'SECONDS', help: 'End a run after this long. It is 600 unless you have set it.' },
    parallel: { value: 'on|off', help: "Let several worktrees' checks run at once. By default they take turns." },
    run: { value: 'THREAD', help: "Run it now in this thread's checkout. A failure exits 1." },
    fix: { help: 'With --run, send a failure to the agent.' },
    ...JSON_FLAG,
  },
  details:
    'A failure goes back to the agent, at most twice.\nThe check runs whatever the agent has just written, without asking.\nFor a thread in the sandbox it runs there too.',
  examples: ['check "npm test"', 'check --run 81c2 --fix'],
  async run({ command: given, off, timeout, parallel, run, fix, json }) {
    const isUpdate = given !== undefined || !!off || timeout !== undefined || parallel !== undefined;
    if ((off && given !== undefined) || (isUpdate && run !== undefined))
      throw new UsageError('check takes one of COMMAND, --off and --run.');
    if (fix && run === undefined) throw new UsageError('--fix goes with --run.');
    if (given?.trim() === '') throw new UsageError('The command is empty. To run none, pass --off.');
    if (timeout !== undefined && !(Number(timeout) > 0 && Number(timeout) <= MAX_CHECK_SECONDS))
      throw new UsageError('--timeout takes a positive number of seconds, up to a day.');
    if (!['on', 'off', undefined].includes(parallel)) throw new UsageError('--parallel takes on or off.');
    if (isUpdate) await refuseInAgentsTree('Setting the check');
    if (run !== undefined) return runCheck(await reachBundledThread(run), fix, json);
    const { client } = await openWorkspace();
    requireBundled(client, 'a check');
    if (isUpdate) {
      const kept = off ? undefined : (given ?? (await client.request('check/read', {})).command);
      await client.request('check/update', {
        command: kept,
        timeoutSeconds: timeout ? Number(timeout) : undefined,
        parallel: parallel ? parallel === 'on' : undefined,
      });
    }
    const { command: now, timeoutSeconds, parallel: isParallel, suggestion } = await client.request('check/read', {});
    if (json) out.json({ command: now ?? null, timeoutSeconds, parallel: !!isParallel });
    else if (now) out.line(now);
    else {
      const hint = suggestion && !off && ` ${suggestion.source} suggests: dotcraft-hub check "${suggestion.command}"`;
      err.line(harmlessLine(`This folder has no check.${hint || ''}`));
    }
    return 0;
  },
});
