// A file's name need not be UTF-8. Such a name is held with each byte above 127 as a lone surrogate, so that it comes back.
import { isUtf8 } from 'node:buffer';

const ESCAPE = 0xdc00;
const ESCAPED = /(\p{Surrogate})/u;

export const hasEscapedBytes = (text: string): boolean => ESCAPED.test(text);

/** Takes one path, or a list of them with NUL or tab between. */
export function decodeNames(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return bytes.toString('latin1').replace(/[^/\0\t]+/g, name => {
    const raw = Buffer.from(name, 'latin1');
    return isUtf8(raw)
      ? raw.toString()
      : name.replace(/[\x80-\xff]/g, byte => String.fromCharCode(ESCAPE + byte.charCodeAt(0)));
  });
}

/** The form that `fs` and a child's input take. */
export function encodeNames(text: string): string | Buffer {
  if (!hasEscapedBytes(text)) return text;
  const parts = text.split(ESCAPED);
  return Buffer.concat(
    parts.map((part, index) => (index % 2 ? Buffer.of(part.charCodeAt(0) - ESCAPE) : Buffer.from(part))),
  );
}
