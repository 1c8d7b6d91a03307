const MAX_OUTPUT_LENGTH = 256 * 1024;
const OMISSION = '\n… output omitted …\n';

/** Keeps the start and the end, where the command and its verdict are. */
export const clip = (text: string): string =>
  text.length <= MAX_OUTPUT_LENGTH + OMISSION.length
    ? text
    : text.slice(0, MAX_OUTPUT_LENGTH / 2) + OMISSION + text.slice(-MAX_OUTPUT_LENGTH / 2);

/** Clips only now and then, so that each piece costs the same however many came before. */
export const extend = (text: string, piece: string): string =>
  text.length + piece.length > 2 * MAX_OUTPUT_LENGTH ? clip(text + piece) : text + piece;
