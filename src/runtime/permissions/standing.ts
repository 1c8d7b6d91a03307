// What the user has allowed ahead of time, and what more they could allow.
import type { ApprovalSubject, CommandRule, ToolCall } from '../model';
import { judge, type Coverage } from './commandRules';
import { isOrdinaryPlace } from './places';

/** Nobody reads more than these on one button. */
const MAX_OFFERED_RULES = 4;

export function isOrdinaryEdit({ kind, edits, paths }: ToolCall, checkout: string): boolean {
  const files = [...paths, ...edits.flatMap(({ path: file, movedFrom }) => [file, movedFrom ?? file])];
  return kind === 'edit' && files.length > 0 && files.every(file => isOrdinaryPlace(checkout, file));
}

const coverageOf = (
  { kind, command, title, cwd }: ToolCall,
  rules: CommandRule[],
  checkout: string,
): Coverage | undefined => (kind === 'command' ? judge(command ?? title, rules, { checkout, cwd }) : undefined);

/** The rules that together cover a call, if they do. */
export function coveringRules(call: ToolCall, rules: CommandRule[], checkout: string): CommandRule[] | undefined {
  const coverage = coverageOf(call, rules, checkout);
  return coverage?.missing.length === 0 ? coverage.used : undefined;
}

export function offersFor(call: ToolCall, rules: CommandRule[], checkout: string): ApprovalSubject['offers'] {
  if (isOrdinaryEdit(call, checkout)) return { threadEdits: true };
  const commandRules = coverageOf(call, rules, checkout)?.missing ?? [];
  return commandRules.length > 0 && commandRules.length <= MAX_OFFERED_RULES ? { commandRules } : undefined;
}
