import type { PromptResponse } from '@agentclientprotocol/sdk';
import type { TurnOutcome } from '../../agent';

const earlyStops: Record<string, string> = {
  max_tokens: 'The answer was cut off at the token limit.',
  max_turn_requests: 'The agent reached its limit of steps for one turn.',
  refusal: 'The model refused to go on.',
};

export function outcomeOf({ stopReason, ...rest }: PromptResponse): TurnOutcome {
  const { usage } = rest as Pick<TurnOutcome, 'usage'>;
  const counted = usage && {
    inputTokens: usage.inputTokens,
    outputTokens: usage.outputTokens,
    totalTokens: usage.totalTokens,
  };
  const stoppedEarly = earlyStops[stopReason];
  return {
    cancelled: stopReason === 'cancelled',
    stoppedEarly,
    stopReason: stoppedEarly && stopReason,
    usage: counted ?? undefined,
  };
}
