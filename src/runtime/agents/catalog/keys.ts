import { createHash } from 'node:crypto';
import * as z from 'zod/mini';
import { ownPath } from '../../../system/fs/paths';
import { PrivateFile } from '../../privateFile';

const byAgent = z.record(z.string(), z.record(z.string(), z.string()));
/** `replaced` has a digest of what the agents file gave each variable when its key was typed. */
const keys = z.object({ version: z.literal(1), keys: byAgent, replaced: z.optional(byAgent) });
export type TypedKeys = z.infer<typeof keys>;

export const noKeys: TypedKeys = { version: 1, keys: {} };

/** Keys that the user typed for agents that keep none themselves: variables, by agent. */
export const keysFile = (home: string): PrivateFile<TypedKeys> =>
  new PrivateFile(ownPath(home, 'keys.json'), keys, noKeys);

const digestOf = (value: string): string => createHash('sha256').update(value).digest('hex');

/** The newer key counts, so a typed one gives way to another that has been put into the agents file since. */
export const keysInForce = (typed: TypedKeys, id: string, fileEnv: Record<string, string>): Record<string, string> =>
  Object.fromEntries(
    Object.entries(typed.keys[id] ?? {}).filter(
      ([name]) => !fileEnv[name] || digestOf(fileEnv[name]) === typed.replaced?.[id]?.[name],
    ),
  );

/** Without `typed`, the agent's key is forgotten. */
export function storeKey(
  home: string,
  { id, fileEnv }: { id: string; fileEnv: Record<string, string> },
  typed?: { variable: string; key: string },
): void {
  const file = keysFile(home);
  const stored = file.read();
  if (!typed && !stored.keys[id]) return;
  const [all, replaced] = [{ ...stored.keys }, { ...stored.replaced }];
  for (const map of [all, replaced]) delete map[id];
  if (typed) {
    all[id] = { [typed.variable]: typed.key };
    replaced[id] = { [typed.variable]: digestOf(fileEnv[typed.variable] ?? '') };
  }
  file.write({ version: 1, keys: all, replaced });
}
