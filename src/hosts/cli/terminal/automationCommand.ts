import type { AppServerClient } from '../../../client/connection/appServerClient';
import { changeAutomation, listAutomations, type ListedAutomation } from '../../../client/threads/automations';
import type { Automation, AutomationSchedule } from '../../../protocol/automations';
import { nextRunText, runText, scheduleFrom, scheduleText } from '../../../state/automationText';
import { waitMsOf } from '../../../state/laterTime';
import { command, JSON_FLAG, UsageError } from '../command';
import { harmlessLine } from './harmless';
import { shortId } from './ids';
import { err, out } from './output';
import { refuseInAgentsTree } from './runningWorkspaces';
import { configFor } from './runThread';
import { openWorkspace, requireBundled } from './workspaceLink';

type Flags = Parameters<typeof automations.run>[0];

const KINDS = ['every', 'daily', 'weekdays', 'weekly'] as const;
const EXPECTED = {
  every: 'a wait such as 2h, 30m or 90s',
  daily: 'a time from 00:00 to 23:59',
  weekdays: 'a time from 00:00 to 23:59',
  weekly: 'days and a time, such as mon,thu 09:00',
};
const ACTIONS = ['add', 'run', 'pause', 'resume', 'remove'];

const headline = (automation: Automation): string =>
  harmlessLine(
    [automation.name, automation.schedule && scheduleText(automation.schedule), nextRunText(automation)].join('  '),
  );

function show({ automation, lastRun }: ListedAutomation): void {
  out.line(headline(automation));
  if (automation.unlandedRuns)
    out.line(`  Merge, discard or archive them, then run: dotcraft-hub automations resume ${automation.id}`, 'yellow');
  if (!lastRun) return;
  const [said] = (lastRun.error ?? lastRun.summary ?? '').trim().split('\n');
  const where = lastRun.threadId ? ` in ${shortId(lastRun.threadId)}` : '';
  out.line(`  ${runText(lastRun)}${where}${said ? `: ${harmlessLine(said)}` : ''}`, 'dim');
}

/** The time of `--weekly mon,thu 09:00` is a word of its own. */
function scheduleOf(flags: Flags): AutomationSchedule {
  const [kind, ...others] = KINDS.filter(name => flags[name] !== undefined);
  if (!kind || others.length > 0)
    throw new UsageError('add takes one of --every 2h, --daily 02:00, --weekdays 09:00 and --weekly mon,thu 09:00.');
  const [typed, more] = [flags[kind], flags.words.slice(1)];
  const schedule = scheduleFrom([kind, typed, ...more].join(' '));
  if (schedule) return schedule;
  if (more.length > 0 && scheduleFrom(`${kind} ${typed}`)) throw new UsageError('Put the whole prompt in quotes.');
  throw new UsageError(`--${kind} takes ${EXPECTED[kind]}, not "${[typed, ...more].join(' ')}".`);
}

async function add(client: AppServerClient, name: string, flags: Flags): Promise<Automation> {
  const { agent, timeout, words } = flags;
  const timeoutSeconds = timeout === undefined ? undefined : Number(timeout) || waitMsOf(timeout) / 1000;
  if (agent ?? flags.model ?? timeout) requireBundled(client, '--agent, --model and --timeout');
  const { providerId, model } = await configFor(client, flags);
  const automation = { name, prompt: words[0], schedule: scheduleOf(flags), providerId, model, timeoutSeconds };
  const made = await client.request('automation/create', { automation });
  const { problem } = client.capabilities.sandbox ? await client.request('sandbox/read', {}) : {};
  if (problem) err.line(`${problem}\nUntil then it can edit, and run only what the folder's rules allow.`, 'yellow');
  return made.automation;
}

async function act(client: AppServerClient, action: string, name: string, flags: Flags): Promise<void> {
  const [found, ...alike] = (await listAutomations(client)).filter(({ automation }) =>
    [automation.name, automation.id].includes(name),
  );
  const report = (value: object, text: string): void => (flags.json ? out.json(value) : out.line(text));
  const reportState = (automation: Automation): void => report(automation, headline(automation));
  if (action === 'add' && found)
    throw new Error(`There is an automation "${name}" already. Remove it, or choose another name.`);
  if (action === 'add') return reportState(await add(client, name, flags));
  if (!found) throw new Error(`There is no automation "${name}". List them with: dotcraft-hub automations`);
  if (alike.length > 0) throw new Error(`Several are named "${name}". Give the id that --json shows.`);
  const automationId = found.automation.id;
  if (action === 'run') report((await client.request('automation/run', { automationId })).run, 'It has been started.');
  else if (action === 'remove')
    report(await client.request('automation/delete', { automationId }), 'It is removed. Its threads stay.');
  else reportState(await changeAutomation(client, automationId, { status: action === 'pause' ? 'paused' : 'active' }));
}

export const automations = command({
  summary: "List, add or change the folder's recurring tasks",
  operands: { action: 'optional', name: 'optional', words: 'many' },
  flags: {
    every: { value: 'WAIT', help: 'Run it after each such wait, such as 2h or 90s.' },
    daily: { value: 'TIME', help: 'Run it each day at this time.' },
    weekdays: { value: 'TIME', help: 'Run it from Monday to Friday.' },
    weekly: { value: 'DAYS TIME', help: 'Run it on these days, such as mon,thu 09:00.' },
    agent: { value: 'NAME', help: 'Use this agent.' },
    model: { value: 'NAME', help: 'Use this model.' },
    timeout: { value: 'SECONDS', help: 'End a run after this long. The default is an hour.' },
    ...JSON_FLAG,
  },
  details: `ACTION is "add NAME PROMPT", or run, pause, resume or remove with a NAME.
Each run is a thread in a new worktree. It never waits for you, and never lands
by itself.`,
  examples: ['automations add deps "Update the patch versions" --daily 02:00', 'automations run deps'],
  async run(flags): Promise<number> {
    const { action, name, words, json } = flags;
    const isAdding = action === 'add';
    const setsUp = [...KINDS, 'agent', 'model', 'timeout'].some(flag => flag in flags);
    if (action && (!ACTIONS.includes(action) || !name || isAdding === (words.length === 0)))
      throw new UsageError('automations takes "add NAME PROMPT", or run, pause, resume or remove with a NAME.');
    if (setsUp && !isAdding) throw new UsageError('Those flags go with add.');
    if (isAdding) scheduleOf(flags);
    if (action && action !== 'pause') await refuseInAgentsTree(`automations ${action}`);
    const { client } = await openWorkspace();
    if (!client.capabilities.automations) throw new Error("This workspace's runtime has no automations. Update it.");
    if (action && name) await act(client, action, name, flags);
    else {
      const all = await listAutomations(client);
      if (json) out.json(all.map(({ automation, lastRun }) => ({ ...automation, lastRun })));
      else if (all.length === 0) out.line('This folder has no automations.');
      else all.forEach(show);
    }
    return 0;
  },
});
