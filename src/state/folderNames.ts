const partsOf = (path: string): string[] => path.split(/[\\/]/).filter(Boolean);

/** A folder's name, with as many of its parents as it takes to tell it from the others. */
export function distinctName(path: string, all: string[]): string {
  const parts = partsOf(path);
  const others = all.filter(other => other !== path).map(partsOf);
  for (let count = 1; count <= parts.length; count++) {
    const name = parts.slice(-count).join('/');
    if (!others.some(other => other.slice(-count).join('/') === name)) return name;
  }
  return path;
}
