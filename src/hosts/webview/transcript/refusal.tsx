import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { SandboxGrant } from '../../../protocol/sandbox';
import { Button, Icon } from '../controls';
import { post, t } from '../host';
import { placeOf } from '../words';

/** Something that the sandbox has refused, with the click that allows it. */
export function Refusal({ grant }: { grant: SandboxGrant }): VNode {
  const [isAllowed, setAllowed] = useState(false);
  const allow = (): void => {
    post({ type: 'allowInSandbox', grant });
    setAllowed(true);
  };
  return (
    <p class="row note refusal">
      <Icon name="shield" />
      <span>
        {grant.kind === 'write'
          ? t('The sandbox refused a write to {0}.', placeOf(grant))
          : t('The sandbox refused a connection to {0}.', placeOf(grant))}{' '}
        {isAllowed ? (
          t('It is allowed now, so ask the agent to try again.')
        ) : (
          <Button look="link" onClick={allow}>
            {t('Always Allow')}
          </Button>
        )}
      </span>
    </p>
  );
}
