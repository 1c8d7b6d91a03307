// What git says of objects that are named by their ids never changes, and asking costs a process.
import { LRUCache } from 'lru-cache';

const MAX_ENTRIES = 50_000;
/** An answer serves one landing or one look at the worktrees. Kept for longer, it would only fill the memory. */
const KEEP_MS = 2 * 60_000;
const OBJECT_ID = /^[0-9a-f]{40,64}$/;

const answers = new LRUCache<string, string | unknown[]>({
  maxSize: MAX_ENTRIES,
  ttl: KEEP_MS,
  ttlAutopurge: true,
  sizeCalculation: answer => (Array.isArray(answer) ? answer.length + 1 : 1),
});

/** Only for an answer that names no new object, since git may prune that. */
export async function known<T extends string | unknown[]>(
  question: string,
  names: string[],
  ask: () => Promise<T>,
): Promise<T> {
  if (!names.every(name => OBJECT_ID.test(name))) return ask();
  const key = [question, ...names].join(' ');
  const answer = answers.get(key) ?? (await ask());
  answers.set(key, answer);
  return answer.slice() as T;
}
