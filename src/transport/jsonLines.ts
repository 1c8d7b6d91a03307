import type { Readable, Writable } from 'node:stream';
import { transportOver, type Transport } from './transport';

/** One JSON message per line. A line longer than `maxLineBytes` ends the link. */
export function jsonLinesTransport(input: Readable, output: Writable, maxLineBytes: number): Transport {
  const destroy = (): void => {
    input.destroy();
    output.destroy();
  };
  // A broken pipe also closes the input, which is how the end is reported.
  output.on('error', destroy);
  return transportOver({
    open(onText, onClose) {
      // readline would buffer an endless line without limit.
      let partial = '';
      let partialBytes = 0;
      input.setEncoding('utf8').on('error', destroy).once('close', onClose);
      input.on('data', (chunk: string) => {
        for (const piece of chunk.split(/(?<=\n)/)) {
          partial += piece;
          partialBytes += Buffer.byteLength(piece);
          if (partialBytes > maxLineBytes + '\r\n'.length) return destroy();
          if (!piece.endsWith('\n')) continue;
          const line = partial.trim();
          partial = '';
          partialBytes = 0;
          if (line) onText(line);
        }
      });
    },
    send: text => output.writable && output.write(`${text}\n`),
    end: () => output.end(),
    backlog: () => output.writableLength,
    destroy,
  });
}
