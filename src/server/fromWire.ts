import * as z from 'zod/mini';
import type { ServerRequests } from '../protocol/serverMessages';
import type { InputPart } from '../protocol/threads';
import type { Config, Input, Reply } from '../runtime/model';
import { wireError } from './errors';

function inputOf(part: InputPart): Input {
  const required = (field: 'text' | 'path' | 'url'): string => {
    const value = part[field];
    if (typeof value !== 'string')
      throw wireError('InvalidParams', `An input part of type ${part.type} needs "${field}".`);
    return value;
  };
  switch (part.type) {
    case 'text':
      return { type: 'text', text: required('text') };
    case 'fileRef':
      return { type: 'fileRef', path: required('path'), displayPath: part.displayPath ?? undefined };
    case 'localImage':
      return { type: 'localImage', path: required('path'), mimeType: part.mimeType ?? undefined };
    case 'image':
      if (/^data:image\/[\w.+-]+;base64,/.test(required('url'))) return { type: 'image', url: required('url') };
      throw wireError(
        /^https?:/i.test(required('url')) ? 'RemoteImageUrlNotSupported' : 'InvalidParams',
        'An image must be a base64 data URL.',
      );
    default:
      throw wireError('InvalidParams', `Input of type ${part.type} is not supported.`);
  }
}

export function inputFrom(parts: InputPart[]): Input[] {
  const input = parts.map(inputOf).filter(part => part.type !== 'text' || part.text.trim());
  if (input.length === 0) throw wireError('InvalidParams', 'The message is empty.');
  return input;
}

export function timeFrom(text: string): string {
  if (Number.isNaN(Date.parse(text))) throw wireError('InvalidParams', 'A time must be in ISO 8601 form.');
  return new Date(text).toISOString();
}

/** Null and absent mean the same on the wire. */
export const configFrom = (config: object | null | undefined): Config =>
  Object.fromEntries(Object.entries(config ?? {}).filter(([, value]) => value !== null && value !== undefined));

const approvalReply = z.object({
  decision: z.enum(['accept', 'acceptForSession', 'acceptAlways', 'decline', 'cancel']),
  optionId: z.nullish(z.string()),
  reason: z.nullish(z.string()),
  remember: z.nullish(z.enum(['threadEdits', 'commandRules'])),
});
const questionReply = z.object({ answers: z.record(z.string(), z.object({ answers: z.array(z.string()) })) });

/** Throws for a malformed reply. */
export function replyFrom(method: keyof ServerRequests, result: unknown): Reply {
  if (method === 'item/approval/request') {
    const { decision, optionId, reason, remember } = approvalReply.parse(result);
    return { decision, optionId: optionId ?? undefined, reason: reason ?? undefined, remember: remember ?? undefined };
  }
  const given = Object.entries(questionReply.parse(result).answers).map(([id, { answers }]) => [id, answers] as const);
  return { decision: given.length > 0 ? 'accept' : 'decline', answers: Object.fromEntries(given) };
}

/** A client that counts on one of these would get a different conversation than it asked for. */
export function refuseUnhonoured({ dynamicTools, additionalContext, historyMode }: Record<string, unknown>): void {
  const isGiven = (value: unknown): boolean => Object.keys(value ?? {}).length > 0;
  const unhonoured = [
    isGiven(dynamicTools) && 'dynamicTools',
    isGiven(additionalContext) && 'additionalContext',
    (historyMode ?? 'server') !== 'server' && 'a historyMode other than "server"',
  ].find(Boolean);
  if (unhonoured) throw wireError('Unsupported', `This AppServer does not support ${unhonoured}.`);
}
