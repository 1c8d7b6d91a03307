import type { VNode } from 'preact';
import type { Banner } from '../../../state/chatMessages';
import { Button, Icon } from '../controls';
import { post } from '../host';
import { Output } from '../transcript/output';

export function BannerView({ tone, text, output, isQuiet, actions }: Banner): VNode {
  return (
    <div class={`banner ${tone}`} role={tone === 'error' ? 'alert' : 'status'}>
      <p>
        <Icon name={tone} />
        <span>{text}</span>
      </p>
      {output && <Output text={output} followsEnd />}
      {actions.length > 0 && (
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
      )}
    </div>
  );
}
