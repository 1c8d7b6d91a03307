import type { VNode } from 'preact';
import { commandButton, type Banner, type ChatView } from '../../../state/chatMessages';
import { timeText } from '../../../state/laterTime';
import { Icon } from '../controls';
import { Actions } from '../dock/banner';
import { t } from '../host';

export interface Failure {
  message?: string | null;
  /** The bundled runtime's word for the cause. */
  code?: string;
  providerError?: string | null;
  resetsAt?: string;
}

const isLimit = ({ providerError }: Failure): boolean => /^(rate|usage)LimitExceeded$/.test(providerError ?? '');

function adviceFor(failure: Failure): string {
  const { code = '', providerError } = failure;
  if (isLimit(failure)) return t('The model has reached a limit. Wait, or go on with another one.');
  if (providerError === 'unauthorized' || code === 'notLoggedIn')
    return t('The agent is not signed in, or its key was refused.');
  if (providerError === 'contextWindowExceeded')
    return t('The conversation is too long for the model. Start a new thread.');
  if (/^(serverOverloaded|internalServerError|httpConnection|response)/.test(providerError ?? ''))
    return t("The model's service did not answer properly. Try again in a moment.");
  const advice: Partial<Record<string, string>> = {
    noAgent: t('No agent to run. Choose or install one.'),
    agentCrashed: t('The agent stopped. Retry starts it again.'),
    modelError: t('The model failed. Check its name and its limits.'),
    storageFailed: t('The thread could not be saved. Free some disk space.'),
  };
  return advice[code] ?? t('The turn failed.');
}

function waysToWait({ resetsAt: at }: Failure): Banner['actions'] {
  const later = { title: t('Continue Later…'), message: { type: 'continueLater' } } as const;
  if (!at || Date.parse(at) <= Date.now()) return [later];
  return [{ title: t('Continue at {0}', timeText(at)), message: { type: 'continueLater', at } }, later];
}

function remediesFor(failure: Failure, { isBundled, otherAgents, signIn }: ChatView): Banner['actions'] {
  const { code, providerError } = failure;
  if (isLimit(failure))
    return [
      ...(isBundled ? waysToWait(failure) : []),
      ...otherAgents.map(({ id, name }) => ({
        title: t('Continue with {0}', name),
        message: { type: 'retry', providerId: id } as const,
      })),
    ];
  if (providerError === 'contextWindowExceeded') return [commandButton(t('New Thread'), 'newThread')];
  if (!isBundled) return [];
  if (code === 'noAgent') return [commandButton(t('Choose Agent…'), 'chooseAgent')];
  if (code === 'notLoggedIn' && !signIn) return [commandButton(t('Open Agents File'), 'openAgentsFile')];
  return code === 'agentCrashed' ? [commandButton(t('Show Log'), 'showLog')] : [];
}

/** With a `view` it is the last turn's, and offers the ways forward. */
export function FailureView({ failure, view }: { failure: Failure; view?: ChatView }): VNode {
  const actions: Banner['actions'] = view?.canSend
    ? [{ title: t('Retry'), message: { type: 'retry' } }, ...remediesFor(failure, view)]
    : [];
  return (
    <div class="row banner error">
      <p>
        <Icon name="error" />
        <strong>{adviceFor(failure)}</strong>
      </p>
      {failure.message && <p class="detail">{failure.message}</p>}
      <Actions actions={actions} isQuiet />
    </div>
  );
}
