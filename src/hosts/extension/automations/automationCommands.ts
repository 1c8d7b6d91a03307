import * as vscode from 'vscode';
import { changeAutomation } from '../../../client/threads/automations';
import type { Automation, AutomationInput, AutomationSchedule } from '../../../protocol/automations';
import { parseItem } from '../../../protocol/items';
import { nextRunText, scheduleFrom, scheduleText } from '../../../state/automationText';
import { shorten } from '../../../state/toastRules';
import { typedTextOf } from '../../../state/userMessages';
import type { App } from '../app';
import type { Panels } from '../chat/panels/panels';
import { onRow, registerCommands, targetFolder } from '../commands';
import type { Folder } from '../folder';
import { onThread, registerOnThreads, type ThreadInvocation } from '../threads/invocation';
import { threadName } from '../threads/threadText';
import { asText, commandAction, confirm, toast, winsToast } from '../toasts';

const { t } = vscode.l10n;
const MAX_NAME_LENGTH = 60;

async function askSchedule(title: string, value: string): Promise<AutomationSchedule | undefined> {
  const prompt = t('For example: daily 02:00, weekdays 09:00, weekly mon,thu 09:00, or every 2h.');
  const validateInput = (text: string): string | undefined => (scheduleFrom(text) ? undefined : prompt);
  return scheduleFrom((await vscode.window.showInputBox({ title: asText(title), value, prompt, validateInput })) ?? '');
}

/** A box has one line, so a prompt that is left as it was keeps its own. */
async function askPrompt(title: string, prompt: string): Promise<string | undefined> {
  const value = prompt.replace(/\s*\n\s*/g, ' ');
  const typed = await vscode.window.showInputBox({
    title: asText(title),
    value,
    prompt: t('Each run is a new thread with this message. It never waits for you, and never lands by itself.'),
  });
  return typed === value ? prompt : typed?.trim();
}

async function repeatTask({ folder, threadId }: ThreadInvocation): Promise<void> {
  const { client, isBundled } = folder;
  const [{ thread }, { data }] = await Promise.all([
    client.request('thread/read', { threadId }),
    client.request('thread/items/list', { threadId, sortDirection: 'ascending', limit: 10 }),
  ]);
  const first = data.map(({ item, turnId }) => parseItem(item, turnId)).find(item => item.type === 'userMessage');
  const title = t('Repeat This Task');
  const prompt = await askPrompt(title, first ? typedTextOf(first) : '');
  const schedule = prompt && (await askSchedule(title, 'daily 02:00'));
  if (!schedule) return;
  const { providerId, model } = isBundled ? (thread.configuration ?? {}) : {};
  const name = shorten(threadName(thread), MAX_NAME_LENGTH);
  const made = await client.request('automation/create', { automation: { name, prompt, schedule, providerId, model } });
  const { problem } = client.capabilities.sandbox ? await client.request('sandbox/read', {}) : {};
  const state = t('{0}: {1}', name, nextRunText(made.automation, t, vscode.env.language));
  if (problem)
    toast('warning', `${problem} ${t("Until then it can edit, and run only what the folder's rules allow.")}`);
  else toast('info', state);
}

async function askChange({ name, prompt, schedule }: Automation): Promise<AutomationInput | undefined> {
  const when = schedule ? scheduleText(schedule) : '';
  const items = [
    { label: t('Schedule'), description: when, ask: async () => ({ schedule: await askSchedule(name, when) }) },
    {
      label: t('Message'),
      description: asText(prompt ?? ''),
      ask: async () => ({ prompt: await askPrompt(name, prompt ?? '') }),
    },
    {
      label: t('Name'),
      description: asText(name),
      ask: async () => ({ name: await vscode.window.showInputBox({ value: name }) }),
    },
  ];
  const change = await (await vscode.window.showQuickPick(items, { title: asText(name) }))?.ask();
  return change && Object.values(change).every(Boolean) ? change : undefined;
}

async function tellOfPause({ home }: App, { root }: Folder, automation: Automation): Promise<void> {
  const { id, name, version, unlandedRuns } = automation;
  if (unlandedRuns && (await winsToast(home, `paused ${root} ${id} ${version}`, true)))
    toast(
      'warning',
      t('{0}: {1}', name, nextRunText(automation, t)),
      commandAction(t('Show Threads'), 'dotcraft.threads.focus'),
    );
}

export function registerAutomations(app: App, panels: Panels): void {
  const onAutomation = (run: (folder: Folder, automationId: string) => unknown): ReturnType<typeof onRow> =>
    onRow(target => run(targetFolder(app, target), target.automationId ?? ''));
  const read = async ({ client }: Folder, automationId: string): Promise<Automation> =>
    (await client.request('automation/read', { automationId })).automation;
  registerOnThreads(app, panels, { repeatTask: onThread(repeatTask) });
  registerCommands(app, {
    runAutomation: onAutomation(({ client }, automationId) => client.request('automation/run', { automationId })),
    pauseAutomation: onAutomation(({ client }, id) => changeAutomation(client, id, { status: 'paused' })),
    resumeAutomation: onAutomation(({ client }, id) => changeAutomation(client, id, { status: 'active' })),
    editAutomation: onAutomation(async (folder, id) => {
      const change = await askChange(await read(folder, id));
      if (change) await changeAutomation(folder.client, id, change);
    }),
    removeAutomation: onAutomation(async (folder, automationId) => {
      const { name } = await read(folder, automationId);
      if (await confirm(t('Delete "{0}"?', name), t('The threads of its runs stay.'), t('Delete')))
        await folder.client.request('automation/delete', { automationId });
    }),
    openLastRun: onAutomation(async (folder, automationId) => {
      const { runs } = await folder.client.request('automation/runs/list', { automationId });
      if (runs[0]?.threadId) await panels.reveal(folder, runs[0].threadId);
    }),
  });
  app.folders.on('notification', (folder, { method, params }) => {
    if (method === 'automation/updated' && params.automation) void tellOfPause(app, folder, params.automation);
  });
}
