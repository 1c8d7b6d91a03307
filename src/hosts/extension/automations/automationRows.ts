import { env, l10n } from 'vscode';
import type { ListedAutomation } from '../../../client/threads/automations';
import { nextRunText, runText, scheduleText } from '../../../state/automationText';
import { shorten } from '../../../state/toastRules';
import type { Folder } from '../folder';
import type { TreeNode } from '../tree';

const { t } = l10n;
/** It leaves room for the next run in a side bar of the usual width. */
const MAX_LABEL_LENGTH = 16;
const MAX_TOOLTIP_TEXT = 300;

function lookOf({ automation, lastRun }: ListedAutomation): Pick<TreeNode, 'icon' | 'color'> {
  if (lastRun?.status === 'queued' || lastRun?.status === 'running') return { icon: 'loading~spin' };
  if (automation.unlandedRuns) return { icon: 'debug-pause', color: 'list.warningForeground' };
  if (automation.status !== 'active') return { icon: 'debug-pause' };
  if (!lastRun) return { icon: 'history' };
  return lastRun.status === 'succeeded' ? { icon: 'pass' } : { icon: 'error', color: 'list.errorForeground' };
}

/** A click opens the thread of its last run. */
function rowOf({ root, workspaceFolder, threads }: Folder, listed: ListedAutomation): TreeNode {
  const { automation, lastRun } = listed;
  const { id, name, prompt, schedule, status } = automation;
  const [next, last] = [nextRunText(automation, t, env.language), lastRun && runText(lastRun, t)];
  const texts = [prompt, lastRun?.error ?? lastRun?.summary].map(text => text && shorten(text, MAX_TOOLTIP_TEXT));
  return {
    ...lookOf(listed),
    id: `${workspaceFolder.index} automation ${id}`,
    label: shorten(name, MAX_LABEL_LENGTH),
    description: [next, last].filter(Boolean).join(' · '),
    tooltip: [name, texts[0], schedule && scheduleText(schedule), next, last, texts[1]].filter(Boolean).join('\n'),
    path: root,
    automationId: id,
    offers: ['automation', status === 'active' && 'repeats', status === 'paused' && 'resumes'],
    command: threads.list.has(lastRun?.threadId ?? '') ? 'dotcraft.openLastRun' : undefined,
  };
}

export const automationsGroup = (folder: Folder): TreeNode => ({
  id: `${folder.workspaceFolder.index} automations`,
  label: t('Automations'),
  expanded: true,
  children: folder.threads.conversations?.catalog.automations.map(listed => rowOf(folder, listed)),
});
