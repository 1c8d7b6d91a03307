import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import type { Log } from '../system/logFile';
import { samePath } from '../system/paths';
import type { Agent } from './agent';
import type { Activity, Config, Owner, RuntimeEvent, ThreadSummary, ThreadView } from './model';
import { checkConfig, Thread } from './thread';
import type { ThreadLog } from './threadLog';
import type { ThreadStore } from './threadStore';

interface RuntimeOptions {
  workspace: string;
  store: ThreadStore;
  agent: Agent;
  log: Log;
}

/** A workspace's threads. A thread is in memory only while it runs or somebody holds it. */
export class Runtime extends EventEmitter<{ event: [RuntimeEvent] }> {
  private readonly loaded = new Map<string, { thread: Thread; holders: number }>();

  constructor(private readonly options: RuntimeOptions) {
    super();
    this.setMaxListeners(0);
    options.agent.onCatalogChange(() => this.emit('event', { type: 'agentsChanged' }));
  }

  get agent(): Pick<Agent, 'catalog' | 'options'> {
    return this.options.agent;
  }

  get workspace(): string {
    return this.options.workspace;
  }

  get loadedCount(): number {
    return this.loaded.size;
  }

  get busy(): boolean {
    return [...this.loaded.values()].some(({ thread }) => thread.activity.activeTurnId);
  }

  serves(path: string): boolean {
    return samePath(path, this.workspace);
  }

  create(owner: Owner, config: Config, name?: string): ThreadView {
    const now = new Date().toISOString();
    const header = {
      id: `thread_${randomUUID()}`,
      name,
      archived: false,
      owner,
      createdAt: now,
      lastActiveAt: now,
      turnCount: 0,
      config: checkConfig(config),
      queue: [],
      allowedScopes: [],
    };
    const { view } = this.threadOver(this.options.store.create(header));
    this.emit('event', { type: 'created', threadId: header.id, thread: view });
    return view;
  }

  list(): { summary: ThreadSummary; activity: Activity }[] {
    return this.options.store.summaries().map(summary => {
      const thread = this.loaded.get(summary.id)?.thread;
      if (thread) return { summary: thread.header, activity: thread.activity };
      // A turn that runs nowhere was cut off by the end of a process.
      const lastTurnStatus = summary.lastTurnStatus === 'running' ? 'cancelled' : summary.lastTurnStatus;
      return { summary, activity: { waitingOnApproval: false, queuePaused: false, lastTurnStatus } };
    });
  }

  /** Keeps a thread in memory until `release` is called. */
  hold(id: string): { thread: Thread; release: () => void } {
    const entry = this.loaded.get(id) ?? { thread: this.threadOver(this.options.store.open(id)), holders: 0 };
    this.loaded.set(id, entry);
    entry.holders++;
    const release = (): void => {
      entry.holders--;
      this.unloadIfUnused(id);
    };
    return { thread: entry.thread, release };
  }

  use<T>(id: string, action: (thread: Thread) => T): T {
    const { thread, release } = this.hold(id);
    try {
      return action(thread);
    } finally {
      release();
    }
  }

  delete(id: string): void {
    const thread = this.loaded.get(id)?.thread;
    thread?.requireIdle('deleting it');
    this.options.store.delete(id);
    this.loaded.delete(id);
    this.emit('event', { type: 'deleted', threadId: id });
  }

  async close(): Promise<void> {
    const halted = [...this.loaded.values()].map(({ thread }) => thread.halt());
    await Promise.all([...halted, this.options.agent.close()]);
  }

  private threadOver(log: ThreadLog): Thread {
    const threadId = log.header.id;
    return new Thread(log, {
      ...this.options,
      emit: event => this.emit('event', { ...event, threadId }),
      onRest: () => this.unloadIfUnused(threadId),
    });
  }

  private unloadIfUnused(id: string): void {
    const entry = this.loaded.get(id);
    if (entry?.holders === 0 && !entry.thread.activity.activeTurnId) this.loaded.delete(id);
  }
}
