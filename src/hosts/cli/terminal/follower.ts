// Follows one turn to its end: prints it, puts its requests to the user, and rides out a lost link.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Conversations } from '../../../client/threads/conversations';
import type { OpenThread } from '../../../client/threads/openThread';
import { requestKey, type PendingRequest } from '../../../protocol/threadFacts';
import { isTurnOver } from '../../../state/transcript';
import { deferred } from '../../../system/async';
import { ask } from './asking';
import { shortId } from './ids';
import { hasKeyboard, Keyboard } from './keyboard';
import { err } from './output';
import { howToAnswer, inboxId, showRequest } from './requestText';
import { isInAgentsTree } from './runningWorkspaces';
import type { TurnPrinter } from './turnPrinter';
import { joinWorkspace } from './workspaceLink';

const REJOIN_ATTEMPTS = 20;
const REJOIN_EVERY_MS = 500;

interface Subject {
  root: string;
  thread: OpenThread;
  printer: TurnPrinter;
  /** Undefined while the message is still queued. */
  turnId: () => string | undefined;
}

export class Follower {
  private readonly done = deferred<'ended' | 'left'>();
  private readonly keyboard = hasKeyboard() ? new Keyboard() : undefined;
  private readonly announced = new Set<string>();
  private asking?: { key: string; withdrawal: AbortController };
  private mayAnswer = false;
  private isStopping = false;
  private isOver = false;

  constructor(
    private readonly subject: Subject,
    public conversations: Conversations,
  ) {}

  async follow(): Promise<'ended' | 'left'> {
    const { root, thread } = this.subject;
    this.mayAnswer = !!this.keyboard && !(await isInAgentsTree([root]));
    this.keyboard?.on('stop', this.stop).on('leave', () => this.done.resolve('left'));
    process.on('SIGINT', this.stop);
    thread.on('fact', this.update).on('change', this.update);
    this.watch(this.conversations);
    this.update();
    try {
      return await this.done.promise;
    } finally {
      this.isOver = true;
      this.keyboard?.close();
    }
  }

  private watch({ client }: Conversations): void {
    let hasSaidSo = false;
    client.on('notification', ({ method, params }) => {
      if (method === 'thread/deleted' && params.threadId === this.subject.thread.id)
        this.done.reject(new Error('The thread was deleted.'));
      if (method !== 'changes/progress' || hasSaidSo || !err.isTerminal) return;
      hasSaidSo = true;
      err.line(`Recording ${params.total} files, so that this turn can be undone…`, 'dim');
    });
    client.on('close', () => void this.rejoin().catch(this.done.reject));
  }

  private async rejoin(): Promise<void> {
    const { root, thread } = this.subject;
    for (let attempt = 0; attempt < REJOIN_ATTEMPTS && !this.isOver; attempt++) {
      const conversations = await joinWorkspace(root);
      if (conversations) {
        this.watch((this.conversations = conversations));
        return thread.follow(conversations);
      }
      await sleep(REJOIN_EVERY_MS);
    }
    throw new Error(`The AppServer of ${root} has gone, and the turn with it.`);
  }

  /** A second Ctrl-C does not wait for the agent. */
  private readonly stop = (): void => {
    if (this.isStopping || !this.subject.turnId()) return this.done.resolve('left');
    this.isStopping = true;
    this.subject.thread.interrupt().catch(this.done.reject);
  };

  private readonly update = (): void => {
    const { thread, printer } = this.subject;
    const { transcript, requests, loadError } = thread;
    if (this.isOver) return;
    if (loadError) return this.done.reject(loadError as Error);
    if (this.asking) {
      const { key, withdrawal } = this.asking;
      if (!requests.some(request => requestKey(request) === key)) withdrawal.abort();
      return;
    }
    const turnId = this.subject.turnId();
    if (transcript && turnId) {
      printer.print(transcript, turnId);
      if (isTurnOver(transcript.turns[turnId]?.status)) return this.done.resolve('ended');
    } else if (transcript?.thread.runtime?.queuePaused) return this.done.resolve('left');
    const [request] = requests;
    if (!request || this.isStopping) return;
    if (this.keyboard && this.mayAnswer) this.put(this.keyboard, request).catch(this.done.reject);
    else for (const waiting of requests) this.announce(waiting);
  };

  private async put(keyboard: Keyboard, request: PendingRequest): Promise<void> {
    const { thread, printer } = this.subject;
    const { key, withdrawal } = (this.asking = { key: requestKey(request), withdrawal: new AbortController() });
    if (request.kind === 'approval' && request.changes && request.callId) printer.shownCalls.add(request.callId);
    const reply = await ask(keyboard, request, withdrawal.signal);
    if (reply) await thread.answer(key, reply);
    else if (withdrawal.signal.aborted) err.line('That was settled elsewhere.', 'dim');
    else if (!this.isStopping) return;
    this.asking = undefined;
    this.update();
  }

  private announce(request: PendingRequest): void {
    const id = inboxId(this.subject.root, request);
    if (this.announced.has(id)) return;
    this.announced.add(id);
    err.line('The turn waits for you:', 'yellow');
    showRequest(err, request);
    err.line(howToAnswer(id, request, shortId(request.threadId)));
  }
}
