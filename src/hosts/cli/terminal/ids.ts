const bare = (id: string): string => id.replace(/^(thread|turn)_/, '');

/** Our ids are told apart by their first characters. DotCraft's begin with a date, and are short anyway. */
export const shortId = (id: string): string => /^\w+_([0-9a-f]{8})-/.exec(id)?.[1] ?? id;

export function byPrefix<T extends { id: string }>(all: T[], prefix: string, noun: string): T {
  const exact = all.filter(({ id }) => id === prefix);
  const matches =
    exact.length > 0 ? exact : all.filter(({ id }) => id.startsWith(prefix) || bare(id).startsWith(prefix));
  const [first, second] = matches;
  if (!first || !prefix) throw new Error(`There is no ${noun} "${prefix}".`);
  if (!second) return first;
  const some = matches.slice(0, 5).map(({ id }) => shortId(id));
  throw new Error(`"${prefix}" could be any of ${matches.length} ${noun}s, such as ${some.join(', ')}.`);
}
