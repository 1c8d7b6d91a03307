import { wireError } from './errors';

/** A cursor is valid only for the query that it came from, which `scope` names. */
export function encodeCursor(scope: string, position: string | number | undefined): string | null {
  return position ? Buffer.from(`${scope} ${position}`).toString('base64url') : null;
}

export function decodeCursor(scope: string, cursor: string | null | undefined, pattern = /^\d+$/): string | undefined {
  if (!cursor) return undefined;
  const text = Buffer.from(cursor, 'base64url').toString();
  const position = text.slice(scope.length + 1);
  if (!text.startsWith(`${scope} `) || !pattern.test(position))
    throw wireError('InvalidParams', 'The cursor does not belong to this query.');
  return position;
}
