import { EventEmitter } from 'node:events';
import { createInterface } from 'node:readline/promises';
import { Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { harmless } from './harmless';
import { err } from './output';

const [CTRL_C, CTRL_D] = [3, 4];
/** Keys that were meant for the last prompt, or for none, must not answer the next. */
const SETTLE_MS = 300;

export const hasKeyboard = (): boolean => !!process.stdin.isTTY && err.isTerminal;

/** The terminal's keys while a turn is followed. Outside a prompt, all but Ctrl-C and Ctrl-D are dropped. */
export class Keyboard extends EventEmitter<{ stop: []; leave: [] }> {
  constructor() {
    super();
    this.listen();
  }

  /** Undefined when the prompt is withdrawn, or the user stops or leaves. */
  async ask(prompt: string, withdrawn: AbortSignal, { isSecret = false } = {}): Promise<string | undefined> {
    await sleep(SETTLE_MS);
    if (withdrawn.aborted) return undefined;
    process.stdin.off('data', this.onKeys);
    err.endLine();
    if (isSecret) err.write(prompt);
    const output = isSecret ? new Writable({ write: (_chunk, _encoding, done) => done() }) : process.stderr;
    const lines = createInterface({ input: process.stdin, output, terminal: true, historySize: 0 });
    const left = new AbortController();
    const end = (event: 'stop' | 'leave'): void => {
      left.abort();
      this.emit(event);
    };
    const leave = (): void => end('leave');
    lines.on('SIGINT', () => end('stop')).on('close', leave);
    try {
      return await lines.question(harmless(prompt), { signal: AbortSignal.any([withdrawn, left.signal]) });
    } catch {
      return undefined;
    } finally {
      lines.off('close', leave).close();
      err.endLine();
      this.listen();
    }
  }

  close(): void {
    process.stdin.off('data', this.onKeys).setRawMode(false).pause();
  }

  private listen(): void {
    process.stdin.setRawMode(true).on('data', this.onKeys).resume();
  }

  private readonly onKeys = (keys: Buffer): void => {
    if (keys.includes(CTRL_C)) this.emit('stop');
    else if (keys.includes(CTRL_D)) this.emit('leave');
  };
}
