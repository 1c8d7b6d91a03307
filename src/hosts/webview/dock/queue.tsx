import type { VNode } from 'preact';
import type { QueuedInput } from '../../../protocol/threads';
import { timeText } from '../../../state/laterTime';
import { Button, Icon, IconButton } from '../controls';
import { post, t } from '../host';

function Entry({ entry: { id, displayText = '', status, sendAt } }: { entry: QueuedInput }): VNode {
  // The next entry moves up under the pointer, where the second click of two would land.
  const on = (type: 'sendQueuedNow' | 'editQueued' | 'removeQueued') => (event: MouseEvent) =>
    event.detail <= 1 && post({ type, id });
  const isOnItsWay = status === 'guidancePending';
  return (
    <li title={displayText}>
      <Icon name={isOnItsWay ? 'loading' : 'watch'} spin={isOnItsWay} />
      <span class="name">{displayText || t('Attached image')}</span>
      {sendAt && <span class="aside">{t('at {0}', timeText(sendAt))}</span>}
      {!isOnItsWay && (
        <>
          <Button look="link" onClick={on('sendQueuedNow')}>
            {t('Send Now')}
          </Button>
          <IconButton icon="edit" title={t('Edit')} onClick={on('editQueued')} />
        </>
      )}
      <IconButton icon="close" title={t('Remove from the queue')} onClick={on('removeQueued')} />
    </li>
  );
}

/** After a stop or a failure nothing runs, and the queue waits for the user. */
export function Queue({ queue, isIdle }: { queue: QueuedInput[]; isIdle: boolean }): VNode | null {
  if (queue.length === 0) return null;
  const waitsForUser = isIdle && queue.some(({ sendAt }) => !sendAt);
  return (
    <section class="queue" aria-label={t('Queued messages')}>
      {(waitsForUser || queue.length > 1) && (
        <header>
          <span class="aside">{t('{0} queued', queue.length)}</span>
          {waitsForUser && <Button onClick={() => post({ type: 'startQueue' })}>{t('Send Queued Messages')}</Button>}
        </header>
      )}
      <ul>
        {queue.map(entry => (
          <Entry key={entry.id} entry={entry} />
        ))}
      </ul>
    </section>
  );
}
