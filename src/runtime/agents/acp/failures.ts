import { errorMessage, parseJson } from '../../../system/errors';
import { redact } from '../../../system/logging/secrets';
import { SessionHeld, TurnFailure } from '../../errors';
import type { Failure } from '../../model';
import { asText, at } from './loose';
import type { Quirks } from './quirks/quirks';
import { resetTimeIn } from './resetTime';

export const AUTH_REQUIRED = -32000;
export const METHOD_NOT_FOUND = -32601;
const RESOURCE_NOT_FOUND = -32002;
const INTERNAL_ERROR = -32603;
const MAX_REASON_LENGTH = 2000;

/** Agents pass on their model's status as a code, in JSON or in words, or only its message. The first match counts. */
const causes: [Failure['cause'] | 'unauthorized', RegExp][] = [
  [
    'rateLimitExceeded',
    /\b429\b|rate.?limit|too many requests|usage limit|quota (is )?exceeded|exceeded.{0,30}quota|resource.?exhausted/i,
  ],
  [
    'unauthorized',
    /\b401\b|unauthori[sz]ed|unauthenticated|authentication.(failed|error|required)|(invalid|incorrect|missing).{0,20}api.?key|api.?key.{0,20}(not valid|invalid|missing|expired)/i,
  ],
  ['contextWindowExceeded', /context.(window|length)|prompt is too long|maximum number of tokens/i],
  ['serverOverloaded', /\b(503|529)\b|overloaded/i],
  ['badRequest', /\b400\b|invalid.request/i],
];

/** Numbers that only look like a status: a place in a file, a count, or a part of a name or of a longer number. */
const NO_STATUS = new RegExp(
  [
    /\b(lines?|col(umn)?|char(acter)?|pos(ition)?|offset|row|index|port|pid|byte|version)\W{1,4}\d+/,
    /\.\w+(:\d+)+|\w[-/.,#]\d+|\d+[-/.,]\d+/,
    /\b\d+ ?(ms|s|seconds|tokens|bytes|lines|files|characters|[KM]i?B)\b/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gi',
);

const advice: Record<NonNullable<Failure['cause']>, string> = {
  rateLimitExceeded: 'Its model has reached a rate or usage limit. Wait and send again, or go on with another agent.',
  contextWindowExceeded: 'The conversation no longer fits its model. Compact it, or start a new thread.',
  serverOverloaded: 'Its model is overloaded. Wait and send again.',
  badRequest: 'Its model refused the request. Check the chosen model and the attachments, then send again.',
};

/** A model's own error is often passed on as JSON. */
function unwrapped(text: string): string {
  const start = text.indexOf('{');
  const json = start < 0 ? undefined : parseJson(text.slice(start, text.lastIndexOf('}') + 1));
  const inner = asText(at(json, 'error', 'message') ?? at(json, 'message'));
  return inner ? text.slice(0, start) + unwrapped(inner) : text;
}

/** Agents put the reason in the message or in the data. */
export function reasonOf(error: unknown): string {
  const data = at(error, 'data');
  const detail =
    asText(data) ?? asText(at(data, 'details')) ?? asText(at(data, 'message')) ?? asText(at(data, 'error', 'message'));
  const message = errorMessage(error).replace(/^Internal error(: |$)/, '');
  const parts = detail?.includes(message)
    ? [detail]
    : detail && !message.includes(detail)
      ? [message, detail]
      : [message];
  return redact(parts.map(unwrapped).join(': ') || 'Internal error')
    .slice(0, MAX_REASON_LENGTH)
    .replace(/[.\s]+$/, '');
}

function causeOf(error: unknown): (typeof causes)[number][0] {
  if (at(error, 'code') === AUTH_REQUIRED) return 'unauthorized';
  const all = `${String(at(error, 'code'))} ${errorMessage(error)} ${JSON.stringify(at(error, 'data'))}`
    .slice(0, 4 * MAX_REASON_LENGTH)
    .replace(NO_STATUS, ' ');
  return causes.find(([, sign]) => sign.test(all))?.[0];
}

/** What an agent's error means for the user. */
export function failureFrom(error: unknown, name: string, quirks?: Quirks): TurnFailure {
  const [reason, cause] = [reasonOf(error), causeOf(error)];
  if (cause === 'unauthorized') {
    const remedy = quirks ? `Sign in, or run "${quirks.login}" in a terminal` : 'Log in with its own command line';
    return new TurnFailure(
      'notLoggedIn',
      `${name} is not logged in (${reason}). ${remedy}, or give it a key in the agents file. Then send again.`,
    );
  }
  const resetsAt = cause === 'rateLimitExceeded' ? resetTimeIn(reason) : undefined;
  const next = cause ? advice[cause] : 'Check its model, key and network, then send again.';
  return new TurnFailure('modelError', `${name} reported an error: ${reason}. ${next}`, cause, resetsAt);
}

/** Whether the agent says that it has no such session. */
export const isGone = (error: unknown): boolean =>
  at(error, 'code') === RESOURCE_NOT_FOUND ||
  /not found|no such|unknown session|invalid session|does not exist|no (rollout|conversation|previous session)/i.test(
    reasonOf(error),
  );

export function refuseIfHeld(error: unknown, { name, quirks }: { name: string; quirks?: Quirks }): void {
  if (quirks?.heldElsewhere?.test(reasonOf(error)))
    throw new SessionHeld(
      'unsupported',
      `${name} has this conversation open in another process. Leave it in its terminal or let its other threads finish, and try again. It can take a minute to let go.`,
    );
}

/** An error that may lie in the agent itself, and not in its model. */
export const isInnerFailure = (error: unknown, failure: TurnFailure): boolean =>
  at(error, 'code') === INTERNAL_ERROR && !failure.cause;

export function retryText(name: string, reason: string, attempt?: number): string {
  const error = new Error(reason);
  const why = causeOf(error) === 'rateLimitExceeded' ? 'a rate limit' : 'an error';
  return `${name} is retrying after ${why}${attempt ? ` (attempt ${attempt})` : ''}: ${reasonOf(error).slice(0, 300)}.`;
}

export function crashFailure(name: string, exitCode: number | null, stderr: string): TurnFailure {
  const tail = stderr.trim().slice(-MAX_REASON_LENGTH);
  return new TurnFailure(
    'agentCrashed',
    `${name} ended unexpectedly (exit code ${exitCode}). Send again to restart it.${tail && `\n${tail}`}`,
  );
}
