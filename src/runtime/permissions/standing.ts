// What "Allow All Edits" and "Always Allow" cover.
import path from 'node:path';
import type { ToolCall } from '../agents/agent';
import type { ApprovalSubject } from '../model';
import { ordinaryPrefix } from './ordinaryCommands';
import { isOrdinaryPlace, namesOrdinaryPlaces } from './places';

export function isOrdinaryEdit({ kind, edits, paths }: ToolCall, checkout: string): boolean {
  const files = [...paths, ...edits.flatMap(({ path: file, movedFrom }) => [file, movedFrom ?? file])];
  return kind === 'edit' && files.length > 0 && files.every(file => isOrdinaryPlace(checkout, file));
}

/** The start of an ordinary command that stays within the checkout. */
function prefixOf({ words = [], cwd = '.' }: ToolCall, checkout: string): string[] | undefined {
  const folder = path.resolve(checkout, cwd);
  const staysInside = ['.', ...words.slice(1)].every(word => namesOrdinaryPlaces(word, folder, checkout));
  return staysInside ? ordinaryPrefix(words) : undefined;
}

/** A stored prefix that is wider than the table allows covers nothing. */
export function prefixCovers(prefixes: string[], call: ToolCall, checkout: string): boolean {
  const begins = (rule: string[]): boolean =>
    !!ordinaryPrefix(rule) && rule.every((word, index) => call.words?.[index] === word);
  return prefixes.some(prefix => begins(prefix.split(' '))) && !!prefixOf(call, checkout);
}

export function offersFor(call: ToolCall, checkout: string): ApprovalSubject['offers'] {
  if (isOrdinaryEdit(call, checkout)) return { threadEdits: true };
  const commandPrefix = prefixOf(call, checkout)?.join(' ');
  return commandPrefix ? { commandPrefix } : undefined;
}
