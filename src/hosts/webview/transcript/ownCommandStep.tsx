import type { VNode } from 'preact';
import type { ThreadItem } from '../../../protocol/items';
import { jobTitle } from '../../../state/jobText';
import type { Row } from '../../../state/rows';
import { summarizeTool } from '../../../state/toolSummary';
import { Fold, Icon } from '../controls';
import { t } from '../host';
import { useLive } from '../signals';
import { Output } from './output';

const PEEK_LINES = 6;

/** A worktree's long path would push the file's name out of view. */
const withoutFolder = (output: string, folder?: string): string =>
  folder ? output.replaceAll(`file://${folder}/`, '').replaceAll(`${folder}/`, '') : output;

/** A run of the folder's check, or a job's program that failed or was stopped. Checks in a copy only tell whose failure it is, and so are quiet. */
export function OwnCommandStep({ row, active }: { row: Row; active: boolean }): VNode {
  const item = row.items.commandExecution;
  const { title, output, outcome, exitCode } = summarizeTool(row, useLive(!item?.completed));
  const state = outcome === 'open' && !active ? 'cancelled' : outcome;
  const purpose = item?.payload.purpose ?? '';
  const isCheck = purpose.startsWith('check');
  const inCopy = {
    checkWithoutTurn: t("Without this turn's changes:"),
    checkOfCopy: t("In a copy with this turn's changes:"),
  }[purpose];
  const failure = isCheck && exitCode === undefined ? t('timed out') : t('failed');
  const word = { open: undefined, done: t('passed'), failed: failure }[state as string];
  const icon = { open: 'loading', done: 'pass', failed: 'error' }[state as string] ?? 'circle-slash';
  const summary = (
    <>
      <Icon name={inCopy && state !== 'open' ? 'history' : icon} spin={state === 'open'} />
      <span class={inCopy ? 'name' : 'verb'}>{inCopy ?? (isCheck ? t('Check') : jobTitle(purpose, t))}</span>
      {!inCopy && (
        <span class="name subject" title={title}>
          {title}
        </span>
      )}
      {state !== 'open' && <span class="aside">{word ?? t('Interrupted')}</span>}
    </>
  );
  const hasPeek = output && !inCopy && (state === 'failed' || state === 'open');
  const peek = hasPeek && (
    <Output
      text={withoutFolder(output, item?.payload.workingDirectory)}
      lastLines={PEEK_LINES}
      hasFailed={state === 'failed'}
    />
  );
  return (
    <Fold className={`row step tool command ${isCheck ? 'check' : 'ended-job'} ${state}`} summary={summary} peek={peek}>
      {() => (output ? <Output text={output} followsEnd /> : <p class="aside">{t('No output.')}</p>)}
    </Fold>
  );
}

export function CheckMessage({ item }: { item: ThreadItem<'userMessage'> }): VNode {
  const summary = (
    <>
      <Icon name="reply" />
      <span class="name">{t('The failure was sent to the agent')}</span>
    </>
  );
  return (
    <Fold className="row step sent-back" summary={summary}>
      {() => <Output text={item.payload.text ?? ''} />}
    </Fold>
  );
}
