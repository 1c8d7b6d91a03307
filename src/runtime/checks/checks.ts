// A workspace's check: its command, and each checkout's checker.
import path from 'node:path';
import pLimit from 'p-limit';
import { suggestCheck, type Suggestion } from '../../system/fs/suggestions';
import type { Checkout } from '../checkouts/checkout';
import { FolderCommand } from '../jobs/folderCommand';
import type { Checker } from './checker';
import type { CheckOptions } from './model';

const DEFAULT_TIMEOUT_SECONDS = 600;

interface Options extends CheckOptions {
  emit: (event: { type: 'checkChanged' }) => void;
}

export class Checks {
  readonly settings: FolderCommand;
  private readonly checkers = new WeakMap<Checkout, Checker>();
  /** Checks in different checkouts may still need one database, or a fixed port. */
  private readonly queue = pLimit(1);

  constructor(readonly options: Options) {
    this.settings = new FolderCommand(path.join(options.folder, 'check.json'));
  }

  get timeoutSeconds(): number {
    return this.settings.read().timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS;
  }

  describe(): {
    command?: string;
    timeoutSeconds: number;
    parallel: boolean;
    suggestion?: Suggestion & { isNew: boolean };
  } {
    const { settings, timeoutSeconds } = this;
    const found = suggestCheck(this.options.workspace);
    const suggestion = found && { ...found, isNew: settings.isWorthOffering(found) };
    return { command: settings.command, timeoutSeconds, parallel: !!settings.read().parallel, suggestion };
  }

  configure(...settings: Parameters<FolderCommand['set']>): void {
    this.settings.set(...settings);
    this.options.emit({ type: 'checkChanged' });
  }

  /** Its code is loaded at the first need. */
  async in(checkout: Checkout): Promise<Checker> {
    const { Checker } = await import('./checker');
    const checker =
      this.checkers.get(checkout) ??
      new Checker(checkout, {
        ...this.options,
        timeoutSeconds: () => this.timeoutSeconds,
        sharedQueue: () => (this.settings.read().parallel ? undefined : this.queue),
      });
    this.checkers.set(checkout, checker);
    return checker;
  }
}
