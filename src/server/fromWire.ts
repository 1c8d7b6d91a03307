import type { InputPart } from '../protocol/threads';
import type { Config, Input } from '../runtime/model';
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

/** Null and absent mean the same on the wire. */
export const configFrom = (config: object | null | undefined): Config =>
  Object.fromEntries(Object.entries(config ?? {}).filter(([, value]) => value !== null && value !== undefined));
