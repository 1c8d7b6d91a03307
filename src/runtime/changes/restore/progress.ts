import { pacer } from '../../../system/async';
import { Refusal } from '../../errors';
import type { WriteChoices } from '../model';

/** The part of a whole operation that one of its loops stands for. */
type Share = [from: number, to: number];

/** Calls `each` for all items. It lets other work run, reports progress, and ends when the operation is cancelled. */
export async function inSteps<T>(
  items: T[],
  { signal, onProgress }: Pick<WriteChoices, 'signal' | 'onProgress'>,
  [from, to]: Share,
  each: (item: T, index: number) => unknown,
): Promise<void> {
  const pace = pacer();
  for (const [index, item] of items.entries()) {
    if (signal?.aborted) throw new Refusal('cancelled', 'It was cancelled, and no file was changed.');
    await each(item, index);
    if (!pace.isDue()) continue;
    onProgress?.(from + ((to - from) * index) / items.length);
    await pace.pause();
  }
}
