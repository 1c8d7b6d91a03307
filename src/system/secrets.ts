import { randomBytes, timingSafeEqual } from 'node:crypto';

const MAX_REMEMBERED = 1000;
/** Shorter strings occur in ordinary text. They are still removed where they stand as a token. */
const MIN_REMEMBERED_LENGTH = 8;
const remembered = new Set<string>();

/** Makes {@link redact} remove this value wherever it appears. */
export function rememberSecret(secret: string): string {
  for (const form of secret.length < MIN_REMEMBERED_LENGTH ? [] : [secret, encodeURIComponent(secret)]) {
    remembered.delete(form);
    remembered.add(form);
  }
  for (const oldest of remembered) {
    if (remembered.size <= MAX_REMEMBERED) break;
    remembered.delete(oldest);
  }
  return secret;
}

/** Hex, so that it is safe in a URL and never looks like a command-line flag. */
export const newToken = (): string => rememberSecret(randomBytes(32).toString('hex'));

export function tokensMatch(given: string, expected: string): boolean {
  const [a, b] = [Buffer.from(given), Buffer.from(expected)];
  return a.length === b.length && timingSafeEqual(a, b);
}

/** Removes the tokens that this process knows, and leaves code that merely mentions one alone. */
export function removeSecrets(text: string): string {
  let clean = text;
  for (const secret of remembered) clean = clean.replaceAll(secret, '***');
  return clean;
}

/** Also removes whatever stands where a token would. */
export function redact(text: string): string {
  return removeSecrets(text).replace(/(token=|\bBearer\s+|token\\?"\s*:\s*\\?")[^\s&"'\\]+/gi, '$1***');
}
