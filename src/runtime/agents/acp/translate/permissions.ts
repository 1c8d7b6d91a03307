import type { PermissionOption, RequestPermissionRequest, RequestPermissionResponse } from '@agentclientprotocol/sdk';
import type { SessionListener } from '../../agent';
import type { Decision, Reply } from '../../../model';
import type { Launched } from '../../catalog/launch';
import type { Quirks } from '../quirks/quirks';
import { leavesSandbox } from './sandboxed';
import type { TrackedCalls } from './trackedCalls';

export const CANCELLED: RequestPermissionResponse = { outcome: { outcome: 'cancelled' } };

/**
 * The option kinds that carry out each decision, in order of preference.
 * "For this thread" is remembered by us: an agent's "always" may outlast the thread, or stop all its questions.
 */
const optionKinds: Record<Decision, string[]> = {
  accept: ['allow_once', 'allow_always'],
  acceptForSession: ['allow_once', 'allow_always'],
  acceptAlways: ['allow_always', 'allow_once'],
  decline: ['reject_once'],
  cancel: [],
};

/** ACP has one kind for both refusals, so only its wording tells the one that ends the turn. */
const endsTurn = ({ optionId, name }: PermissionOption): boolean =>
  /cancel|abort|stop|interrupt|\bend\b|differently/i.test(`${optionId} ${name}`.replaceAll('_', ' '));

function optionFor({ decision, optionId }: Reply, options: PermissionOption[]): PermissionOption | undefined {
  const named = decision === 'cancel' ? undefined : options.find(option => option.optionId === optionId);
  const fitting = optionKinds[decision].flatMap(kind => options.filter(option => option.kind === kind));
  return named ?? (decision === 'decline' ? fitting.find(option => !endsTurn(option)) : undefined) ?? fitting[0];
}

const selecting = (option?: PermissionOption): RequestPermissionResponse =>
  option ? { outcome: { outcome: 'selected', optionId: option.optionId } } : CANCELLED;

/** Puts an agent's permission request to the user, and gives the answer in the agent's own options. */
export async function approveThrough(
  listener: SessionListener,
  request: RequestPermissionRequest,
  withdrawn: AbortSignal,
  calls: TrackedCalls,
  { quirks, launched }: { quirks?: Quirks; launched: Pick<Launched, 'mcpServers'> },
): Promise<RequestPermissionResponse> {
  const { toolCall, options } = request;
  const asked = quirks?.questionsIn?.(request);
  if (asked) {
    const reply = await listener.ask(asked.questions, withdrawn);
    return { ...selecting(optionFor(reply, options)), ...asked.answer(reply.answers ?? {}) };
  }
  const call = calls.propose(toolCall);
  const offered = options.map(({ optionId, name, kind }) => ({ id: optionId, name, kind }));
  const reply = await listener.approve(
    { ...call, leavesSandbox: leavesSandbox(call, launched.mcpServers) },
    withdrawn,
    offered,
  );
  const option = optionFor(reply, options);
  if (option && reply.decision.startsWith('accept') && !option.kind.startsWith('reject')) calls.approve(call);
  return selecting(option);
}
