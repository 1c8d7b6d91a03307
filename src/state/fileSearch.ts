// A fuzzy-search library keeps some hundreds of bytes for each path. This keeps one string, and scans.

/** Paths use `/`, and a folder's ends in one. */
export interface FileIndex {
  paths: string[];
  lowerCased: string[];
}

export const indexFiles = (paths: string[]): FileIndex => ({
  paths,
  lowerCased: paths.map(path => path.toLowerCase()),
});

export function splitPath(path: string): { name: string; folder: string } {
  const start = Math.max(path.lastIndexOf('/', path.length - 2), path.lastIndexOf('\\', path.length - 2)) + 1;
  return { name: path.slice(start), folder: path.slice(0, Math.max(start - 1, 0)) };
}

function hasInOrder(path: string, query: string, from: number): boolean {
  let at = from;
  for (const character of query) if ((at = path.indexOf(character, at) + 1) === 0) return false;
  return true;
}

/** Lower is better. Undefined for no match. */
function tierOf(path: string, query: string): number | undefined {
  if (!hasInOrder(path, query, 0)) return undefined;
  const nameAt = path.lastIndexOf('/', path.length - 2) + 1;
  if (path.startsWith(query, nameAt) || (query.includes('/') && path.startsWith(query))) return 0;
  if (path.includes(query, nameAt)) return 1;
  if (path.includes(query)) return 2;
  return hasInOrder(path, query, nameAt) ? 3 : 4;
}

const TIER_WEIGHT = 100_000;

/** Names that begin with the query come first and scattered letters last. Among equals, the shorter path wins. */
export function searchFiles({ paths, lowerCased }: FileIndex, typed: string, limit: number): string[] {
  const query = typed.toLowerCase().replaceAll('\\', '/');
  let best: { index: number; rank: number }[] = [];
  let worst = Infinity;
  lowerCased.forEach((path, index) => {
    const rank = (tierOf(path, query) ?? Infinity) * TIER_WEIGHT + path.length;
    if (rank >= worst) return;
    best = [...best, { index, rank }].sort((a, b) => a.rank - b.rank).slice(0, limit);
    worst = best[limit - 1]?.rank ?? Infinity;
  });
  return best.flatMap(({ index }) => paths[index] ?? []);
}
