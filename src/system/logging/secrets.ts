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

/** For a variable or a header. */
export const isSecretName = (name: string): boolean => /(key|token|secret|password|authorization)$/i.test(name);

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

/** So many characters of a secret give nothing away, and ordinary words often end as one begins. */
const HARMLESS_LENGTH = 3;

/** How much of the end of `text` could be the start of a secret. */
function openSecretLength(text: string): number {
  let longest = 0;
  for (const secret of remembered) {
    const start = secret.slice(0, HARMLESS_LENGTH + 1);
    let at = text.indexOf(start, text.length - secret.length);
    while (at >= 0 && !secret.startsWith(text.slice(at))) at = text.indexOf(start, at + 1);
    if (at >= 0) longest = Math.max(longest, text.length - at);
  }
  return longest;
}

/** {@link removeSecrets} for text that comes in pieces, any of which may end inside a secret. */
export class SecretFilter {
  /** The end of the text so far, of which the first `shown` characters have been given out. */
  private tail = '';
  private shown = 0;

  push(piece: string): string {
    const whole = this.tail + piece;
    const clean = removeSecrets(whole);
    let { shown } = this;
    while (!clean.startsWith(whole.slice(0, shown))) shown--;
    const end = Math.max(shown, clean.length - openSecretLength(clean));
    const tailStart = Math.max(0, end - HARMLESS_LENGTH);
    [this.tail, this.shown] = [clean.slice(tailStart), end - tailStart];
    return clean.slice(shown, end);
  }

  /** What was held back and turned out to be no secret. */
  end(): string {
    return this.tail.slice(this.shown);
  }
}

/** Also removes whatever stands where a token would. */
export function redact(text: string): string {
  return removeSecrets(text).replace(/(token=|\bBearer\s+|token\\?"\s*:\s*\\?")[^\s&"'\\]+/gi, '$1***');
}
