import type { VNode } from 'preact';
import type { ChatView } from '../../../state/chatMessages';
import { splitPath } from '../../../state/fileSearch';
import type { Row } from '../../../state/rows';
import { summarizeTool } from '../../../state/toolSummary';
import type { Transcript } from '../../../state/transcript';
import { Icon } from '../controls';
import { t } from '../host';
import { useNow } from '../signals';
import { duration } from '../words';

function activityOf(row: Row | undefined): string {
  if (row?.items.agentMessage?.completed === false) return t('Writing');
  if (row?.kind === 'check') return t('Checking');
  const tool = row?.kind === 'tool' ? summarizeTool(row, {}) : undefined;
  if (tool?.outcome !== 'open') return t('Thinking');
  const { name } = splitPath(tool.path ?? '');
  return {
    command: t('Running {0}', tool.title),
    read: t('Reading {0}', name),
    edit: t('Editing {0}', name),
    search: t('Searching for {0}', tool.title),
    todos: t('Planning'),
    other: t('Using {0}', tool.title),
  }[tool.kind];
}

function doing({ chunks, holdUp, lastTurnId }: Transcript, { awaitsSetup }: ChatView): string {
  if (awaitsSetup) return t('Waiting for the set-up');
  if (holdUp && 'total' in holdUp) return t('Recording files for undo: {0} of {1}', holdUp.done, holdUp.total);
  if (holdUp?.kind === 'compacting') return t('Summarising earlier messages');
  if (holdUp) return holdUp.text ? t('Retrying: {0}', holdUp.text) : t('Retrying');
  return activityOf(chunks.at(-1)?.findLast(({ turnId }) => turnId === lastTurnId));
}

/** What the running turn is doing, and for how long it has run. */
export function Progress({ transcript, view }: { transcript: Transcript; view: ChatView }): VNode {
  const now = useNow(1000);
  const startedAt = Date.parse(transcript.turns[transcript.lastTurnId ?? '']?.startedAt ?? '');
  const text = doing(transcript, view);
  return (
    <p class="note working">
      <Icon name="loading" spin />
      <span class="name" title={text}>
        {text}
      </span>
      {now - startedAt >= 1000 && <span class="elapsed">{duration(now - startedAt)}</span>}
    </p>
  );
}
