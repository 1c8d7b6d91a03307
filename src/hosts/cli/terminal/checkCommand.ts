import { MAX_CHECK_SECONDS } from '../../../protocol/checks';
import { command, JSON_FLAG, UsageError } from '../command';
import { harmlessLine } from './harmless';
import { err, out } from './output';
import { refuseInAgentsTree } from './runningWorkspaces';
import { findThread, loadThread, openWorkspace, requireBundled } from './workspaceLink';

export const check = command({
  summary: 'Show or set the command that checks each turn which changes files',
  operands: { command: 'optional' },
  flags: {
    off: { help: 'Run none.' },
    timeout: { value: 'SECONDS', help: 'End a run after this long. It is 600 unless you have set it.' },
    run: { value: 'THREAD', help: "Run it now in this thread's checkout. A failure exits 1." },
    fix: { help: 'With --run, send a failure to the agent.' },
    ...JSON_FLAG,
  },
  details:
    'A failure goes back to the agent, at most twice.\nThe check runs whatever the agent has just written, without asking.',
  examples: ['check "npm test"', 'check --run 81c2 --fix'],
  async run({ command: given, off, timeout, run, fix, json }) {
    const isUpdate = given !== undefined || !!off || timeout !== undefined;
    if ((off && given !== undefined) || (isUpdate && run !== undefined))
      throw new UsageError('check takes one of COMMAND, --off and --run.');
    if (fix && run === undefined) throw new UsageError('--fix goes with --run.');
    if (given?.trim() === '') throw new UsageError('The command is empty. To run none, pass --off.');
    if (timeout !== undefined && !(Number(timeout) > 0 && Number(timeout) <= MAX_CHECK_SECONDS))
      throw new UsageError('--timeout takes a positive number of seconds, up to a day.');
    if (isUpdate) await refuseInAgentsTree('Setting the check');
    const conversations = await openWorkspace();
    const { client } = conversations;
    requireBundled(client, 'a check');
    if (run !== undefined) {
      const thread = await loadThread(conversations, (await findThread(conversations, run)).id);
      const { check, turn } = await client.request('check/run', { threadId: thread.id, mend: fix });
      if (!turn) return Number(check.status === 'failed');
      const exitCode = await (await import('./turnCommands')).followTurn(conversations, thread, turn.id, json);
      // A terminal has been told already.
      if (thread.transcript?.turns[turn.id]?.check?.status === 'passed' && !json && !err.isTerminal)
        out.line('The check passed.');
      return exitCode;
    }
    if (isUpdate) {
      const kept = off ? undefined : (given ?? (await client.request('check/read', {})).command);
      await client.request('check/update', { command: kept, timeoutSeconds: timeout ? Number(timeout) : undefined });
    }
    const { command: now, timeoutSeconds, suggestion } = await client.request('check/read', {});
    if (json) out.json({ command: now ?? null, timeoutSeconds });
    else if (now) out.line(now);
    else {
      const hint = suggestion && !off && ` ${suggestion.source} suggests: dotcraft-hub check "${suggestion.command}"`;
      err.line(harmlessLine(`This folder has no check.${hint || ''}`));
    }
    return 0;
  },
});
