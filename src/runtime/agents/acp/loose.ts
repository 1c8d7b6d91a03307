// Agents fill `_meta`, `rawInput` and `rawOutput` as they please.

export const asObject = (value: unknown): Record<string, unknown> =>
  typeof value === 'object' && value !== null ? (value as Record<string, unknown>) : {};

export const asText = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);

export const asNumber = (value: unknown): number | undefined => (typeof value === 'number' ? value : undefined);

export const asList = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** The value at a path of keys, if there is one. */
export const at = (value: unknown, ...keys: string[]): unknown =>
  keys.reduce((inner, key) => asObject(inner)[key], value);
