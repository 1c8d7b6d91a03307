// A fuzzy-search library keeps some hundreds of bytes for each path. This keeps one string, and scans.

const MAX_QUERY_LENGTH = 500;

/** Each path follows a line break, the shortest first. Paths use `/`, and a folder's ends in one. */
export type FileIndex = string;

export const indexFiles = (paths: string[]): FileIndex =>
  ['', ...paths.filter(path => !path.includes('\n')).sort((a, b) => a.length - b.length || (a < b ? -1 : 1))].join(
    '\n',
  );

export function splitPath(path: string): { name: string; folder: string } {
  const start = Math.max(path.lastIndexOf('/', path.length - 2), path.lastIndexOf('\\', path.length - 2)) + 1;
  return { name: path.slice(start), folder: path.slice(0, Math.max(start - 1, 0)) };
}

/** A pattern for text within one line that has the query's characters in order. */
const scattered = (query: string): string =>
  query.replace(/[^]/g, character => {
    const escaped = `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
    return `[^${escaped}\\n]*${escaped}`;
  });

/** Lower is better. */
function tierOf(path: string, query: string, inOrder: RegExp): number {
  const name = path.slice(path.lastIndexOf('/', path.length - 2) + 1);
  if (name.startsWith(query) || (query.includes('/') && path.startsWith(query))) return 0;
  if (name.includes(query)) return 1;
  if (path.includes(query)) return 2;
  return inOrder.test(name) ? 3 : 4;
}

/** Names that begin with the query come first and scattered letters last. Among equals, the shorter path wins. */
export function searchFiles(index: FileIndex, typed: string, limit: number): string[] {
  if (typed.length > MAX_QUERY_LENGTH) return [];
  const query = typed.replaceAll('\\', '/');
  const [lowerCased, inOrder] = [query.toLowerCase(), new RegExp(`^${scattered(query)}`, 'i')];
  const tiers: string[][] = [[], [], [], [], []];
  for (const [line] of index.matchAll(new RegExp(`\\n${scattered(query)}[^\\n]*`, 'gi'))) {
    const tier = tiers[tierOf(line.slice(1).toLowerCase(), lowerCased, inOrder)];
    if (tier && tier.length < limit) tier.push(line.slice(1));
    if (tiers[0]?.length === limit) break;
  }
  return tiers.flat().slice(0, limit);
}
