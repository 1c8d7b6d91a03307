// The system refuses a write or a local connection without telling us, so those are read from what a command prints.
import fs from 'node:fs';
import path from 'node:path';

/** A hidden folder is not there at all. */
const WRITE_FAILED =
  /read-only file system|\bEROFS\b|operation not permitted|directory nonexistent|cannot (create|touch)|(ba|z)sh: .*no such file|ENOENT.*, (mkdir|copyfile)/i;
const PATHS = /['"‘`]([^'"’`\n]+)['"’`]|(?:^|\s)([\w.~-]*\/[^\s:,'"]+|\.[\w.-]+)(?=[:,]|$)/g;
const CONNECTION_FAILED = /ECONNREFUSED|connection refused|(failed to|could(n't| not)) connect/i;
const LOCAL_PORT = /(?:localhost|127\.0\.0\.1|::1\]?)(?::|[^:\n]{0,20} port )(\d{2,5})\b/g;
const MAX_LINES = 20;
const MAX_LINE_LENGTH = 1000;

const linesWith = (pattern: RegExp, output: string): string[] =>
  output
    .split('\n')
    .filter(line => line.length < MAX_LINE_LENGTH && pattern.test(line))
    .slice(0, MAX_LINES);

/** A line ends with the file, and may begin with the program. */
export const unwrittenFiles = (output: string): string[] =>
  linesWith(WRITE_FAILED, output).flatMap(line => {
    const [, quoted, bare] = [...line.matchAll(PATHS)].at(-1) ?? [];
    return quoted ?? bare ?? [];
  });

export const unreachedPorts = (output: string): number[] =>
  linesWith(CONNECTION_FAILED, output).flatMap(line => [...line.matchAll(LOCAL_PORT)].map(([, port]) => Number(port)));

/** What has to be writable for this file to be written. A file's own mount would lapse when it is replaced. */
export function placeToWrite(file: string): string {
  const parent = path.dirname(file);
  return fs.statSync(file, { throwIfNoEntry: false })?.isDirectory() || parent === file ? file : placeToWrite(parent);
}
