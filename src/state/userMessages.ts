import type { ThreadItem } from '../protocol/items';
import type { InputPart } from '../protocol/threads';

export const partsOf = ({ payload }: ThreadItem<'userMessage'>): InputPart[] =>
  payload.nativeInputParts ?? [{ type: 'text', text: payload.text }];

export const isFromCheck = ({ payload }: ThreadItem<'userMessage'>): boolean => payload.triggerKind === 'check';

/** What the user typed, without what they attached. */
export function typedTextOf(item: ThreadItem<'userMessage'>): string {
  const [first] = isFromCheck(item) ? [] : partsOf(item);
  return (first?.type === 'text' && first.text) || '';
}
