import type { VNode } from 'preact';
import type { ChatView } from '../../state/chatMessages';
import { Icon } from './controls';
import { post, runCommand } from './host';

/** One line about the other threads, away from this one's own next step. */
export function Elsewhere({ view: { waitingElsewhere, endedElsewhere: ended } }: { view: ChatView }): VNode | null {
  if (waitingElsewhere)
    return (
      <button type="button" class="line elsewhere" onClick={() => runCommand('showApproval')}>
        <Icon name="bell-dot" />
        <span class="name">{waitingElsewhere}</span>
      </button>
    );
  if (!ended) return null;
  return (
    <button
      type="button"
      class={`line ended${ended.hasFailed ? '' : ' ready'}`}
      onClick={() => post({ type: 'openThread', id: ended.id })}
    >
      <Icon name={ended.hasFailed ? 'error' : 'circle-filled'} />
      <span class="name">{ended.text}</span>
    </button>
  );
}
