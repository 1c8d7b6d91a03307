import type { VNode } from 'preact';
import type { Banner } from '../../../state/chatMessages';
import { Button, Icon } from '../controls';
import { post } from '../host';

export function BannerView({ tone, text, actions }: Banner): VNode {
  return (
    <div class={`banner ${tone}`} role={tone === 'error' ? 'alert' : 'status'}>
      <p>
        <Icon name={tone} />
        <span>{text}</span>
      </p>
      {actions.length > 0 && (
        <div class="actions">
          {actions.map(({ title, message }, index) => (
            <Button key={title} look={index === 0 ? 'primary' : 'secondary'} onClick={() => post(message)}>
              {title}
            </Button>
          ))}
        </div>
      )}
    </div>
  );
}
