import type { Grant } from '../model';
import { grantKey } from '../permissions/grants';
import type { OnBlocked } from './model';

export function refusalText({ kind, value }: Grant): string {
  const refused =
    kind === 'write' ? `a write to ${value}` : `a connection to ${kind === 'port' ? 'localhost:' : ''}${value}`;
  const word = /^[\w./:-]+$/.test(value) ? value : `'${value.replaceAll("'", "'\\''")}'`;
  return `The sandbox refused ${refused}. To allow it in this folder: dotcraft-hub sandbox allow ${kind} ${word}`;
}

/** For where nobody is asked. */
export function onceEach(tell: (text: string) => void): OnBlocked {
  const told = new Set<string>();
  return need => {
    if (!told.has(grantKey(need))) tell(refusalText(need));
    told.add(grantKey(need));
  };
}
