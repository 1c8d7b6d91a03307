// A workspace's check: its command, and what is known of its results in each checkout.
import path from 'node:path';
import { LRUCache } from 'lru-cache';
import pLimit, { type LimitFunction } from 'p-limit';
import { suggestCheck, type Suggestion } from '../../system/fs/suggestions';
import type { Environment, Program } from '../../system/process/programs';
import type { Checkout } from '../checkouts/checkout';
import { FolderCommand } from '../jobs/folderCommand';
import type { Run } from './model';

const DEFAULT_TIMEOUT_SECONDS = 600;
const MAX_KNOWN_RESULTS = 20;

export interface CheckoutChecks {
  /** Two runs in one place would share ports and build folders. */
  queue: LimitFunction;
  /** By command and fingerprint. */
  known: LRUCache<string, Run>;
  /** The files that the check is known to write. */
  outputs: Set<string>;
}

interface Options {
  workspace: string;
  /** The workspace's private folder. */
  folder: string;
  environment: () => Promise<Environment>;
  reaper?: Program;
  emit: (event: { type: 'checkChanged' }) => void;
}

export class Checks {
  readonly settings: FolderCommand;
  private readonly byCheckout = new WeakMap<Checkout, CheckoutChecks>();

  constructor(readonly options: Options) {
    this.settings = new FolderCommand(path.join(options.folder, 'check.json'));
  }

  get timeoutSeconds(): number {
    return this.settings.read().timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS;
  }

  describe(): { command?: string; timeoutSeconds: number; suggestion?: Suggestion & { isNew: boolean } } {
    const { settings, timeoutSeconds } = this;
    const found = suggestCheck(this.options.workspace);
    const suggestion = found && { ...found, isNew: settings.isWorthOffering(found) };
    return { command: settings.command, timeoutSeconds, suggestion };
  }

  configure(...settings: Parameters<FolderCommand['set']>): void {
    this.settings.set(...settings);
    this.options.emit({ type: 'checkChanged' });
  }

  in(checkout: Checkout): CheckoutChecks {
    const checks = this.byCheckout.get(checkout) ?? {
      queue: pLimit(1),
      known: new LRUCache({ max: MAX_KNOWN_RESULTS }),
      outputs: new Set(),
    };
    this.byCheckout.set(checkout, checks);
    return checks;
  }
}
