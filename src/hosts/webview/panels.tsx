import type { VNode } from 'preact';
import type { Plan, QueuedInput } from '../../protocol/threads';
import { Button, Icon, IconButton } from './controls';
import { post, t } from './host';
import { Markdown } from './markdown';

export function PlanPanel({ plan: { title, overview, content, todos = [] } }: { plan: Plan }): VNode | null {
  const looks: Record<string, [icon: string, word: string]> = {
    completed: ['pass-filled', t('Done')],
    in_progress: ['circle-large-filled', t('Working')],
    cancelled: ['circle-slash', t('Interrupted')],
  };
  const done = todos.filter(todo => todo.status === 'completed').length;
  if (todos.length === 0 && !content && !overview) return null;
  return (
    <details class="panel plan" open={done < todos.length}>
      <summary>
        <Icon name="chevron-right" />
        <span class="name">{title || t('Plan')}</span>
        {todos.length > 0 && (
          <span class="aside">
            {done}/{todos.length}
          </span>
        )}
      </summary>
      {(content || overview) && <Markdown text={content || overview || ''} />}
      <ul>
        {todos.map(({ id, content: step, status }) => (
          <li key={id} class={status}>
            <Icon name={looks[status]?.[0] ?? 'circle-large-outline'} />
            <span>{step}</span>
            <span class="for-screen-readers">{looks[status]?.[1]}</span>
          </li>
        ))}
      </ul>
    </details>
  );
}

export function QueuePanel({ queue, paused }: { queue: QueuedInput[]; paused: boolean }): VNode | null {
  if (queue.length === 0) return null;
  return (
    <section class="panel queue" aria-label={t('Queued messages')}>
      <ul>
        {queue.map(({ id, displayText = '' }) => (
          <li key={id} title={displayText}>
            <Icon name="watch" />
            <span class="name">{displayText}</span>
            <IconButton
              icon="close"
              title={t('Remove from the queue')}
              onClick={() => post({ type: 'removeQueued', id })}
            />
          </li>
        ))}
      </ul>
      {paused && (
        <div class="actions">
          <Button onClick={() => post({ type: 'startQueue' })}>{t('Send Queued Messages')}</Button>
        </div>
      )}
    </section>
  );
}
