// What is known of the thread's work: its check, and the editor's new errors.
import type { VNode } from 'preact';
import type { Thread } from '../../../protocol/threads';
import type { ChatCommand, NewProblems } from '../../../state/chatMessages';
import { noteText } from '../../../state/fileNotes';
import { Button, Fold, Icon } from '../controls';
import { post, runCommand, t } from '../host';

const OPEN_ERRORS = 4;

function lookOf({ check }: Thread): [icon: string, text: string] {
  if (!check) return ['circle-large-outline', t('Not checked')];
  if (check.changedDuringRun) return ['history', t('The files changed while the check ran')];
  if (check.isStale)
    return [
      'history',
      check.status === 'passed' ? t('Passed, but the files have changed') : t('Failed, but the files have changed'),
    ];
  if (check.flaky)
    return check.status === 'passed'
      ? ['warning', t('Flaky: failed, then passed on the same files')]
      : ['error', t('Flaky: passed, then failed on the same files')];
  if (check.verdict === 'doubtful') return ['warning', t('Passed, but tests were changed')];
  if (check.status === 'passed') return ['pass', t('Check passed')];
  if (check.hasNewFailures) return ['error', t('Check failed before, and has new failures')];
  return ['error', check.failedBefore ? t('Check fails without this turn too') : t('Check failed')];
}

const action = (title: string, command: ChatCommand, look: 'link' | 'primary' = 'link'): VNode => (
  <Button look={look} onClick={({ detail }) => detail <= 1 && runCommand(command)}>
    {title}
  </Button>
);

export function CheckLine({ thread, command }: { thread: Thread; command: string }): VNode | null {
  if (!thread.check && !thread.totals?.fileCount) return null;
  const [icon, text] = lookOf(thread);
  const tests = thread.check?.testsChanged;
  const isFreshPass = thread.check?.status === 'passed' && !thread.check.isStale && !thread.check.flaky;
  return (
    <p class="verdict check-result" title={command}>
      <Icon name={icon} />
      <span class="name">{text}</span>
      <span class="end">
        {thread.check?.status === 'failed' && action(t('Ask to Fix'), 'fixCheck', 'primary')}
        {!isFreshPass && action(t('Run Check'), 'runCheck')}
      </span>
      {tests && (
        <span class="tests aside" title={tests.join('\n')}>
          {noteText({ heading: t('Changed tests:'), files: tests }, t)}
        </span>
      )}
    </p>
  );
}

/** It never says that there are none, since an editor that has not looked is silent too. */
export function Problems({ errors, errorCount, unsureCount }: NewProblems): VNode | null {
  const unsure = unsureCount > 0 && t('Errors that may be older than this turn: {0}', unsureCount);
  if (errorCount === 0)
    return unsure ? (
      <p class="verdict aside">
        <Icon name="question" />
        <span class="name">{unsure}</span>
      </p>
    ) : null;
  const summary = (
    <>
      <Icon name="error" />
      <span class="name">{errorCount === 1 ? t('1 new error') : t('{0} new errors', errorCount)}</span>
      <span class="end">
        <Button look="link" onClick={({ detail }) => detail <= 1 && post({ type: 'sendProblems' })}>
          {t('Send to Agent')}
        </Button>
      </span>
    </>
  );
  return (
    <Fold className="totals problems" summary={summary} startsOpen={errorCount <= OPEN_ERRORS}>
      {() => (
        <ul>
          {errors.map(({ path, line, message }, index) => (
            <li key={index}>
              <button
                type="button"
                class="line"
                title={`${path}:${line}\n${message}`}
                onClick={() => post({ type: 'openFile', path: `${path}:${line}` })}
              >
                <span class="place">{`${path.split('/').at(-1)}:${line}`}</span>
                <span class="name">{message}</span>
              </button>
            </li>
          ))}
          {errorCount > errors.length && <li class="aside">{t('and {0} more', errorCount - errors.length)}</li>}
          {unsure && <li class="aside">{unsure}</li>}
        </ul>
      )}
    </Fold>
  );
}
