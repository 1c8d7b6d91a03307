import type { VNode } from 'preact';
import type { Server } from '../../../protocol/surroundings';
import { serverAddress } from '../../../state/serverAddress';
import { Button, Icon } from '../controls';
import { post, t } from '../host';

/** The editor opens a link itself, and forwards its port from a remote machine. */
export const ServerLine = ({ ports: [port = 0], command }: Server): VNode => (
  <p class="note server" title={command}>
    <Icon name="globe" />
    <span>{t('Still running:')}</span>
    <a href={serverAddress(port)}>localhost:{port}</a>
    <Button
      look="link"
      aria-label={t('Stop the Server on Port {0}', port)}
      onClick={() => post({ type: 'stopServer', port })}
    >
      {t('Stop')}
    </Button>
  </p>
);
