import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import path from 'node:path';
import { serverPath } from '../../scripts/project.mjs';
import { until, type Sandbox } from './sandbox.mjs';

/** The command in a real terminal of 80 columns, on a tmux server of the sandbox's own. */
export class Terminal {
  readonly tmux: (...words: string[]) => string;

  constructor(box: Sandbox, cwd: string, ...args: string[]) {
    const socket = path.join(box.root, `tmux-${randomUUID().slice(0, 8)}`);
    this.tmux = (...words) =>
      execFileSync('tmux', ['-S', socket, '-f', '/dev/null', ...words], { env: box.env, encoding: 'utf8' });
    const command = ['sh', '-c', '"$@"; echo "[exit $?]"; sleep 600', 'sh', process.execPath, serverPath, ...args];
    this.tmux('new-session', '-d', '-x', '80', '-y', '60', '-c', cwd, ...command);
  }

  screen = (...flags: string[]) => this.tmux('capture-pane', '-p', ...flags).trimEnd();
  press = (key: string) => this.tmux('send-keys', key);

  shows(text: string, times = 1) {
    return until(() => this.screen('-J').split(text).length > times).catch(() => {
      throw new Error(`"${text}" never appeared on:\n${this.screen()}`);
    });
  }

  enter(text: string) {
    this.tmux('send-keys', '-l', text);
    this.press('Enter');
  }
}
