import type { VNode } from 'preact';
import type { Banner } from '../../../state/chatMessages';
import { Button, Icon } from '../controls';
import { post } from '../host';
import { Output } from '../transcript/output';

export function Actions({ actions, isQuiet }: Pick<Banner, 'actions' | 'isQuiet'>): VNode | null {
  if (actions.length === 0) return null;
  return (
    <div class="actions">
      {actions.map(({ title, message }, index) => (
        <Button
          key={title}
          look={index === 0 && !isQuiet ? 'primary' : 'secondary'}
          onClick={({ detail }) => detail <= 1 && post(message)}
        >
          {title}
        </Button>
      ))}
    </div>
  );
}

export function BannerView({ tone, text, output, isQuiet, actions }: Banner): VNode {
  return (
    <div class={`banner ${tone}`} role={tone === 'error' ? 'alert' : 'status'}>
      {text && (
        <p>
          <Icon name={tone} />
          <span>{text}</span>
        </p>
      )}
      {output && <Output text={output} followsEnd />}
      <Actions actions={actions} isQuiet={isQuiet} />
    </div>
  );
}
