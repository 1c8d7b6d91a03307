import type { Readable } from 'node:stream';
import { redact } from '../logging/secrets';

const KEPT_BYTES = 16 * 1024;
/** Kept beyond the limit, so that a token at the cut is still whole when it is removed. */
const MARGIN = 1024;

/** Drains a stream and keeps its end, without tokens. */
export class OutputTail {
  private kept = '';
  private partialLine = '';

  constructor(stream: Readable, onLine?: (line: string) => void) {
    stream
      .setEncoding('utf8')
      .on('error', () => {})
      .on('data', (chunk: string) => {
        this.kept = (this.kept + chunk).slice(-KEPT_BYTES - MARGIN);
        if (!onLine) return;
        const lines = (this.partialLine + chunk).split(/\r?\n/);
        this.partialLine = (lines.pop() ?? '').slice(0, KEPT_BYTES);
        lines.forEach(line => onLine(line));
      });
  }

  get text(): string {
    const clean = redact(this.kept).slice(this.kept.length === KEPT_BYTES + MARGIN ? MARGIN : 0);
    return Buffer.from(clean)
      .subarray(-KEPT_BYTES)
      .toString()
      .replace(/^\uFFFD+/, '');
  }
}
