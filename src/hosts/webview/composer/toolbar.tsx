import type { VNode } from 'preact';
import type { ContextUsage } from '../../../protocol/threads';
import type { ChatView, Picker } from '../../../state/chatMessages';
import { Icon, IconButton, Path } from '../controls';
import { post, t } from '../host';

/** Agents summarise or fail at around nine tenths. */
const NEARLY_FULL_PERCENT = 80;

export function Chips({ view: { attachments, activeFile } }: { view: ChatView }): VNode {
  return (
    <div class="context">
      <ul class="chips" aria-label={t('Attachments')}>
        {attachments.map(({ id, icon, label, preview }) => (
          <li key={id} title={preview}>
            <Icon name={icon} />
            {icon === 'warning' ? <span class="name">{label}</span> : <Path path={label} />}
            <IconButton
              icon="close"
              title={t('Remove {0}', label)}
              onClick={() => post({ type: 'removeAttachment', id })}
            />
          </li>
        ))}
      </ul>
      {activeFile && (
        <button
          type="button"
          class="quiet suggested"
          title={t('Add {0}', activeFile)}
          aria-label={t('Add {0}', activeFile)}
          onClick={() => post({ type: 'attachActiveFile' })}
        >
          <Icon name="add" />
          <span class="name">{activeFile.split('/').at(-1)}</span>
        </button>
      )}
    </div>
  );
}

export function PickerButton({ picker: { id, title, label, icon, note } }: { picker: Picker }): VNode {
  return (
    <button
      type="button"
      class={`quiet ${id}-picker`}
      title={[title, note].filter(Boolean).join('\n')}
      aria-label={label ? `${title}: ${label}` : title}
      onClick={() => post({ type: 'pick', picker: id })}
    >
      {icon && <Icon name={icon} />}
      {label && <span class="name">{label}</span>}
      {label && <Icon name="chevron-down" />}
    </button>
  );
}

const percentUsed = ({ percentLeft }: ContextUsage): number =>
  Math.round(100 - Math.max(0, Math.min(1, percentLeft)) * 100);

export const isNearlyFull = (usage: ContextUsage | null | undefined): boolean =>
  !!usage && percentUsed(usage) >= NEARLY_FULL_PERCENT;

function costText({ amount, currency }: NonNullable<ContextUsage['cost']>): string {
  const isKnown = /^[A-Za-z]{3}$/.test(currency);
  return isKnown
    ? amount.toLocaleString(document.documentElement.lang, { style: 'currency', currency })
    : `${amount} ${currency}`;
}

export function ContextMeter({ usage }: { usage: ContextUsage }): VNode {
  const { tokens, contextWindow, cost } = usage;
  const percent = percentUsed(usage);
  const title = t('Context: {0} of {1} tokens', tokens.toLocaleString(), contextWindow.toLocaleString());
  return (
    <span
      class={`meter${isNearlyFull(usage) ? ' full' : ''}`}
      role="meter"
      aria-valuenow={percent}
      aria-label={title}
      title={title}
    >
      <svg viewBox="0 0 16 16" aria-hidden="true">
        <circle cx="8" cy="8" r="6" />
        <circle cx="8" cy="8" r="6" pathLength={100} stroke-dasharray={`${percent} 100`} />
      </svg>
      {percent}%{cost && ` · ${costText(cost)}`}
    </span>
  );
}
