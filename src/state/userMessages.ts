import type { ThreadItem } from '../protocol/items';
import type { InputPart } from '../protocol/threads';

/** A skill at the start of a message reads as the slash command that names it. */
export function asTyped(input: InputPart[]): InputPart[] {
  const [first, second] = input;
  if (first?.type !== 'skillRef') return input;
  const words = second?.type === 'text' && !quotedIn(second.text ?? '') ? second.text : undefined;
  return [
    { type: 'text', text: `/${first.name} ${words?.trimStart() ?? ''}`.trimEnd() },
    ...input.slice(words ? 2 : 1),
  ];
}

export const partsOf = ({ payload }: ThreadItem<'userMessage'>): InputPart[] =>
  asTyped(payload.nativeInputParts ?? [{ type: 'text', text: payload.text }]);

export const isFromCheck = ({ payload }: ThreadItem<'userMessage'>): boolean => payload.triggerKind === 'check';

/** An attached text is sent as its label and one fenced block. */
export function quotedIn(text: string): { label: string; code: string } | undefined {
  const [, label, fence = '', code = ''] = /^(\S+|[^\n]*:\d+(?:-\d+)?)\n(`{3,})[^\n`]*\n(.*)\n\2$/s.exec(text) ?? [];
  return label && /[.:]\w/.test(label) && !code.includes(fence) ? { label, code } : undefined;
}

/** What the user typed, without what they attached. */
export function typedTextOf(item: ThreadItem<'userMessage'>): string {
  const [first] = isFromCheck(item) ? [] : partsOf(item);
  return (first?.type === 'text' && !quotedIn(first.text ?? '') && first.text) || '';
}
