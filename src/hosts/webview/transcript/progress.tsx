import type { ComponentChildren, VNode } from 'preact';
import type { Job, JobUpdate } from '../../../protocol/jobs';
import { splitPath } from '../../../state/fileSearch';
import { jobText } from '../../../state/jobText';
import type { Row } from '../../../state/rows';
import { summarizeTool } from '../../../state/toolSummary';
import type { Transcript } from '../../../state/transcript';
import { Button, Icon } from '../controls';
import { runCommand, t } from '../host';
import { useNow } from '../signals';
import { duration } from '../words';
import { Output } from './output';

function activityOf(row: Row | undefined): string {
  if ((row?.items.agentMessage ?? row?.items.subAgentMessage)?.completed === false) return t('Writing');
  if (row?.kind === 'ownCommand') return t('Checking');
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

function doing({ chunks, holdUp, lastTurnId }: Transcript): string {
  if (holdUp && 'total' in holdUp) return t('Recording files for undo: {0} of {1}', holdUp.done, holdUp.total);
  if (holdUp?.kind === 'compacting') return t('Summarising earlier messages');
  if (holdUp) return holdUp.text ? t('Retrying: {0}', holdUp.text) : t('Retrying');
  return activityOf(chunks.at(-1)?.findLast(({ turnId }) => turnId === lastTurnId));
}

function Working({
  text,
  since = '',
  children,
}: {
  text: string;
  since?: string;
  children?: ComponentChildren;
}): VNode {
  const elapsedMs = useNow(1000) - Date.parse(since);
  return (
    <p class="note working">
      <Icon name="loading" spin />
      <span class="name" title={text}>
        {text}
      </span>
      {elapsedMs >= 1000 && <span class="elapsed">{duration(elapsedMs)}</span>}
      {children}
    </p>
  );
}

export const TurnProgress = ({ transcript }: { transcript: Transcript }): VNode => (
  <Working text={doing(transcript)} since={transcript.turns[transcript.lastTurnId ?? '']?.startedAt} />
);

export const CompactionProgress = (): VNode => <Working text={t('Summarising earlier messages')} />;

/** Stop would also stop the message that waits for a set-up, and Skip lets that go on. */
export const JobProgress = ({ job, update }: { job: Job; update?: JobUpdate }): VNode => (
  <section class="job">
    <Working text={jobText(job.kind, update, t)} since={job.startedAt}>
      {job.kind === 'setup' && (
        <Button look="link" onClick={({ detail }) => detail <= 1 && runCommand('skipSetup')}>
          {t('Skip')}
        </Button>
      )}
    </Working>
    {update?.output && <Output text={update.output} followsEnd />}
  </section>
);
