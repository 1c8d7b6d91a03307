// What `run` sends: its operand, and what comes on stdin.
import { once } from 'node:events';
import { MAX_CLIENT_MESSAGE_BYTES, MessageTooLargeError } from '../../../protocol/rpcErrors';
import { settlesWithin } from '../../../system/async';
import { UsageError } from '../command';
import { err } from './output';

/** Many callers leave stdin open and never write to it. */
const FIRST_INPUT_MS = 3000;

async function readStdin(): Promise<string> {
  let text = '';
  for await (const chunk of process.stdin.setEncoding('utf8')) {
    text += chunk as string;
    if (text.length > MAX_CLIENT_MESSAGE_BYTES) throw new MessageTooLargeError();
  }
  return text.replace(/^\uFEFF|\r?\n$/g, '');
}

async function pipedInput(): Promise<string> {
  if (process.stdin.isTTY) return '';
  if (await settlesWithin(once(process.stdin, 'readable'), FIRST_INPUT_MS)) return readStdin();
  err.line(
    `Nothing came on stdin within ${FIRST_INPUT_MS / 1000} s, so the prompt is sent alone. To wait for a slow command, save its output to a file first.`,
  );
  return '';
}

export async function readMessage(prompt: string | undefined): Promise<string> {
  if (process.stdin.isTTY && prompt === undefined) throw new UsageError('run needs a PROMPT, or one on stdin.');
  const parts = prompt === undefined || prompt === '-' ? [await readStdin()] : [prompt, await pipedInput()];
  const text = parts.filter(part => part.trim()).join('\n\n');
  if (!text) throw new UsageError('The message is empty.');
  return text;
}
