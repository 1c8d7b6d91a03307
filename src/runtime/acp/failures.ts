import { errorMessage, parseJson } from '../../system/errors';
import { redact } from '../../system/secrets';
import { TurnFailure } from '../errors';
import type { WellKnownAgent } from './wellKnown';

const AUTH_REQUIRED = -32000;
const MAX_REASON_LENGTH = 2000;

/** Agents put the reason in the message, in JSON within the message, or in the data. */
function reasonOf(error: unknown): string {
  const message = errorMessage(error);
  const nested = (parseJson(message) as { error?: { message?: unknown } } | undefined)?.error?.message;
  const { details } = (error as { data?: { details?: unknown } }).data ?? {};
  const reason = [nested, details].find(text => typeof text === 'string') ?? message;
  return redact(reason)
    .slice(0, MAX_REASON_LENGTH)
    .replace(/[.\s]+$/, '');
}

/** What an agent's error reply means for the user. */
export function failureFromReply(error: unknown, name: string, known?: WellKnownAgent): TurnFailure {
  const reason = reasonOf(error);
  if ((error as { code?: unknown }).code === AUTH_REQUIRED) {
    const remedy = known ? `Run "${known.login}" in a terminal and log in` : 'Log in with its own command line';
    return new TurnFailure(
      'notLoggedIn',
      `${name} is not logged in (${reason}). ${remedy}, or give it a key in the agents file. Then send again.`,
    );
  }
  return new TurnFailure(
    'modelError',
    `${name} reported an error: ${reason}. Check its model, key and network, then send again.`,
  );
}

export function crashFailure(name: string, exitCode: number | null, stderr: string): TurnFailure {
  const tail = stderr.trim().slice(-MAX_REASON_LENGTH);
  return new TurnFailure(
    'agentCrashed',
    `${name} ended unexpectedly (exit code ${exitCode}). Send again to restart it.${tail && `\n${tail}`}`,
  );
}
