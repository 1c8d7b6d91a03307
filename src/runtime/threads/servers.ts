// The servers that threads have left running. They are looked for after work and when somebody asks, never at intervals.
import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import { errorMessage } from '../../system/errors';
import { BLOCK_SIZE } from '../../system/locks/portBlocks';
import type { Log } from '../../system/logging/logFile';
import { redact } from '../../system/logging/secrets';
import { endCommand } from '../../system/process/descendants';
import { findServers } from '../../system/process/listeners';
import { isAlive } from '../../system/process/processTable';
import type { Checkout } from '../checkouts/checkout';
import type { Checkouts } from '../checkouts/checkouts';
import type { Server } from '../checkouts/model';
import type { RuntimeEvent, ThreadSummary } from '../history/model';
import type { Job } from '../jobs/job';
import type { Threads } from './threads';

/** A server that was started last thing may not listen yet. */
const LOOK_AGAIN_MS = 5000;
const MAX_COMMAND_LENGTH = 200;

interface Options {
  threads: Threads;
  checkouts: Checkouts;
  log: Log;
}

export class Servers {
  private readonly queue = pLimit(1);
  private readonly later = new Map<Checkout, NodeJS.Timeout>();
  private readonly lastToWork = new WeakMap<Checkout, string>();

  constructor(private readonly options: Options) {}

  private get withServers(): Checkout[] {
    return this.options.checkouts.all.filter(({ servers }) => servers.length > 0);
  }

  observe(event: RuntimeEvent): void {
    const { threads } = this.options;
    if (event.type === 'turnEnded') {
      const checkout = threads.use(event.threadId, thread => thread.checkout);
      this.lastToWork.set(checkout, event.threadId);
      this.afterWork(checkout, event.threadId);
    }
    if (event.type === 'archived') void this.look(threads.use(event.threadId, thread => thread.checkout));
    if (event.type === 'deleted') void this.list(this.withServers);
    // An agent that ends takes its servers along.
    if (event.type === 'activity')
      for (const checkout of this.withServers)
        if (checkout.servers.some(({ pid }) => !isAlive(pid))) void this.look(checkout);
  }

  /** A set-up may start servers, and a discard ends them. */
  afterJob({ kind }: Job, checkout: Checkout): void {
    if (kind === 'setup' || kind === 'discard') this.afterWork(checkout);
  }

  private afterWork(checkout: Checkout, threadId?: string): void {
    const lookAgain = (): void => {
      this.later.delete(checkout);
      void this.look(checkout, threadId);
    };
    void this.look(checkout, threadId);
    clearTimeout(this.later.get(checkout));
    this.later.set(checkout, setTimeout(lookAgain, LOOK_AGAIN_MS).unref());
  }

  async list(within = this.options.checkouts.all): Promise<Server[]> {
    await Promise.all(within.map(checkout => this.look(checkout)));
    return within.flatMap(({ servers }) => servers);
  }

  /** Gives whether one of them had this port. */
  async stop(port: number): Promise<boolean> {
    const found = (await this.list()).filter(({ ports }) => ports.includes(port));
    await Promise.all(found.map(({ pid }) => endCommand(pid)));
    await this.list(this.withServers);
    return found.length > 0;
  }

  async close(): Promise<void> {
    for (const timer of this.later.values()) clearTimeout(timer);
    await this.queue(() => {});
  }

  private look(checkout: Checkout, justEnded?: string): Promise<void> {
    return this.queue(() => this.update(checkout, justEnded)).catch((error: unknown) =>
      this.options.log(`Servers were not listed: ${errorMessage(error)}`),
    );
  }

  /** A server ends once all the threads that may have started it are put away. */
  private async update(checkout: Checkout, justEnded?: string): Promise<void> {
    const { threads, checkouts } = this.options;
    const found = await findServers(checkout.surroundings.marker);
    const before = checkout.servers;
    const here = threads.inCheckout(checkout);
    // A landing's checkout has no thread, and ends its services itself.
    if (before.length === 0 && (found.length === 0 || here.length === 0)) return;
    const own = await checkout.surroundings.port();
    const open = here.filter(({ archived }) => !archived).map(({ id }) => id);
    const atWork = checkout === checkouts.folder ? this.atWork(checkout, here, justEnded) : undefined;
    const now: Server[] = [];
    for (const { pid, ports, command } of found) {
      const starters = atWork && (before.find(server => server.pid === pid)?.threadIds ?? atWork);
      const threadIds = open.filter(id => starters?.includes(id) ?? true);
      const ownFirst = ports.toSorted((a, b) => Number(b === own) - Number(a === own));
      // In the sandbox it may have a port that the user's own server needs.
      const wanted = (port: number): number => (own && port >= own && port < own + BLOCK_SIZE ? port : 0);
      const outer = await Promise.all(ownFirst.map(port => checkout.sandboxes.reachable(pid, port, wanted(port))));
      if (threadIds.length === 0) await endCommand(pid);
      else now.push({ pid, ports: outer, command: redact(command).slice(0, MAX_COMMAND_LENGTH), threadIds });
    }
    if (isDeepStrictEqual(before, now)) return;
    checkout.servers = now;
    const concerned = new Set([...before, ...now].flatMap(({ threadIds }) => threadIds));
    for (const summary of threads.inCheckout(checkout))
      if (concerned.has(summary.id)) threads.announceActivity(summary);
  }

  /** The folder's threads share an agent's process, so only the time tells whose a new server is. */
  private atWork(checkout: Checkout, here: ThreadSummary[], justEnded?: string): string[] {
    const working = here.filter(one => one.id === justEnded || this.options.threads.activityOf(one).activeTurnId);
    if (working.length > 0) return working.map(({ id }) => id);
    const last = this.lastToWork.get(checkout);
    return last ? [last] : here.map(({ id }) => id);
  }
}
