import type { ComponentChildren, VNode } from 'preact';
import type { ThreadItem } from '../../../protocol/items';
import { Button, Fold, Icon } from '../controls';
import { post, t } from '../host';

interface Props {
  item: ThreadItem<'subAgent'>;
  /** Its turn is running. */
  active: boolean;
  /** One of its steps waits for the user. */
  isWaiting: boolean;
  /** Draws its steps, given whether they can still be running. */
  children: (isRunning: boolean) => ComponentChildren;
}

function lookOf(state: string | undefined): [icon: string, word?: string] {
  const looks: Partial<Record<string, [string, string?]>> = {
    running: ['loading'],
    waiting: ['shield', t('Waiting')],
    completed: ['hubot', t('Done')],
    failed: ['error', t('Failed')],
    cancelled: ['circle-slash', t('Interrupted')],
  };
  return looks[state ?? ''] ?? ['question'];
}

/** A sub-agent with its own steps, which are on show while it works. */
export function SubAgentStep({ item: { turnId, payload }, active, isWaiting, children }: Props): VNode {
  const { id, name, task, error, canStop } = payload;
  const state = payload.state !== 'running' ? payload.state : !active ? 'cancelled' : isWaiting ? 'waiting' : 'running';
  const isRunning = active && payload.state === 'running';
  const [icon, word] = lookOf(state);
  const summary = (
    <>
      <Icon name={icon} spin={state === 'running'} />
      <span class="name subject" title={t('Sub-agent {0}', name ?? '')}>
        {name ?? t('Sub-agent')}
      </span>
      {word && <span class="aside">{word}</span>}
      {isRunning && canStop && (
        <Button
          look="link"
          aria-label={t('Stop the sub-agent {0}', name ?? '')}
          onClick={({ detail }) => detail <= 1 && post({ type: 'stopSubAgent', turnId, id })}
        >
          {t('Stop')}
        </Button>
      )}
    </>
  );
  return (
    <Fold className="row step sub-agent" summary={summary} startsOpen={isRunning || state === 'failed'}>
      {() => (
        <>
          {task && task !== name && <p class="aside task">{task}</p>}
          {children(isRunning)}
          {error && <p class="row note problem">{error}</p>}
        </>
      )}
    </Fold>
  );
}
