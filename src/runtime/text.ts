// What is done to text before it is stored or shown.
import { removeSecrets } from '../system/logging/secrets';

const MAX_OUTPUT_LENGTH = 256 * 1024;
const OMISSION = '\n… output omitted …\n';
export const NAME_LENGTH = 60;

/** Keeps the start and the end, where the command and its verdict are. */
export const clip = (text: string): string =>
  text.length <= MAX_OUTPUT_LENGTH + OMISSION.length
    ? text
    : text.slice(0, MAX_OUTPUT_LENGTH / 2) + OMISSION + text.slice(-MAX_OUTPUT_LENGTH / 2);

/** Clips only now and then, so that each piece costs the same however many came before. */
export const extend = (text: string, piece: string): string =>
  text.length + piece.length > 2 * MAX_OUTPUT_LENGTH ? clip(text + piece) : text + piece;

export const withLf = (text: string): string => text.replaceAll('\r\n', '\n');

export function nameFrom(text: string): string | undefined {
  const [firstLine = ''] = text
    .trimStart()
    .slice(0, 4 * NAME_LENGTH)
    .split('\n');
  const characters = [...firstLine.trim()];
  return characters.slice(0, NAME_LENGTH).join('') + (characters.length > NAME_LENGTH ? '…' : '') || undefined;
}

/** Codex gives its sub-agents no title. */
export const subAgentName = ({ title, task }: { title?: string; task?: string }): string | undefined =>
  nameFrom(removeSecrets(title || task || ''));

/** The first few, for a message. */
export function nameSome(names: string[], limit = 10): string {
  const more = names.length > limit ? ` and ${names.length - limit} more` : '';
  return names.slice(0, limit).join(', ') + more;
}
