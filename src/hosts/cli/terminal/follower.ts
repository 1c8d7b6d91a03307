// Follows one turn to its end: prints it and the job that it waits for, puts its requests to the user, and rides out a lost link.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Conversations } from '../../../client/threads/conversations';
import type { OpenThread } from '../../../client/threads/openThread';
import type { Job } from '../../../protocol/jobs';
import { requestKey, type PendingRequest } from '../../../protocol/threadFacts';
import { stoppedText } from '../../../state/jobText';
import { isTurnOver } from '../../../state/transcript';
import { deferred } from '../../../system/async';
import { ask } from './asking';
import { shortId } from './ids';
import { JobPrinter } from './jobs';
import { hasKeyboard, Keyboard } from './keyboard';
import { err, out } from './output';
import { howToAnswer, inboxId, showRequest } from './requestText';
import { isInAgentsTree } from './runningWorkspaces';
import type { Printer } from './turnPrinter';
import type { Stop } from './turnResult';
import { joinWorkspace } from './workspaceLink';

const REJOIN_ATTEMPTS = 20;
const REJOIN_EVERY_MS = 500;

export const KEYS = 'On a terminal, Ctrl-C stops the turn or the job, and Ctrl-D leaves it running.';

interface Followed {
  root: string;
  thread: OpenThread;
  printer: Printer;
  /** Undefined while the message is still queued. */
  turnId: () => string | undefined;
  /** Of the message that this command has sent. */
  messageId?: string;
  /** Its reason is a `Stop`. */
  stopped?: AbortSignal;
  failsOnRequest?: boolean;
  /** False when the turn must not outlast this command. */
  mayLeave?: boolean;
}

export class Follower {
  private readonly done = deferred<void>();
  private readonly keyboard = hasKeyboard() ? new Keyboard() : undefined;
  private readonly announced = new Set<string>();
  private readonly jobPrinters = new Map<string, JobPrinter>();
  private asking?: { key: string; withdrawal: AbortController };
  private mayAnswer = false;
  private stoppedBy?: Stop;
  private isOver = false;

  constructor(
    private readonly followed: Followed,
    public conversations: Conversations,
  ) {}

  get hasShownJobOutput(): boolean {
    return [...this.jobPrinters.values()].some(({ hasOutput }) => hasOutput);
  }

  /** Resolves when the turn ends or the user leaves, with the reason if it was stopped from here. */
  async follow(): Promise<Stop | undefined> {
    const { root, thread, stopped, mayLeave = true } = this.followed;
    const interrupt = (): void => this.stop('interrupted');
    const abort = (): void => this.stop(stopped?.reason as Stop);
    if (this.keyboard && thread.runningTurnId)
      err.line(
        `Thread ${shortId(thread.id)}. Ctrl-C ${this.followed.turnId() ? 'stops the turn' : 'withdraws the message'}${mayLeave ? ', Ctrl-D leaves it running' : ''}.`,
        'dim',
      );
    this.mayAnswer = !!this.keyboard && !(await isInAgentsTree([root]));
    this.keyboard?.on('stop', interrupt).on('leave', mayLeave ? () => this.done.resolve() : interrupt);
    for (const signal of mayLeave ? ['SIGINT'] : ['SIGINT', 'SIGHUP']) process.on(signal, interrupt);
    if (stopped?.aborted) abort();
    stopped?.addEventListener('abort', abort);
    thread.on('fact', this.update).on('change', this.update);
    this.watch(this.conversations);
    this.update();
    try {
      await this.done.promise;
      return this.stoppedBy;
    } finally {
      this.isOver = true;
      this.keyboard?.close();
      out.endLine();
    }
  }

  private watch({ client }: Conversations): void {
    let hasSaidSo = false;
    client.on('notification', ({ method, params }) => {
      if (method === 'thread/deleted' && params.threadId === this.followed.thread.id)
        this.done.reject(new Error('The thread was deleted.'));
      if (method !== 'changes/progress' || hasSaidSo || !err.isTerminal) return;
      hasSaidSo = true;
      err.line(`Recording ${params.total} files, so that this turn can be undone…`, 'dim');
    });
    client.on('close', () => void this.rejoin().catch(this.done.reject));
  }

  private async rejoin(): Promise<void> {
    const { root, thread } = this.followed;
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

  /** A second Ctrl-C does not wait for the agent. A message that is still queued is taken out, or it would run later. */
  private stop(reason: Stop): void {
    const { thread, turnId, messageId } = this.followed;
    if (this.isOver) return;
    if (this.stoppedBy)
      return reason === 'interrupted' && this.followed.mayLeave !== false ? this.done.resolve() : undefined;
    this.stoppedBy = reason;
    const stop = async (): Promise<void> => {
      if (!turnId() && messageId) {
        const { queuedInputs } = (await this.conversations.client.request('thread/read', { threadId: thread.id }))
          .thread;
        const queued = queuedInputs?.find(({ clientUserMessageId }) => clientUserMessageId === messageId);
        if (queued) await thread.removeQueued(queued.id);
      }
      // It may have begun meanwhile.
      if (!turnId() && messageId) return this.done.resolve();
      // A command that has sent a message answers only for the set-up which that waits for.
      const job = !messageId || thread.job?.kind === 'setup' ? thread.job : undefined;
      if (thread.runningTurnId === turnId()) await thread.interrupt();
      if (job) await this.conversations.client.request('job/stop', { jobId: job.id });
      if (job?.kind === 'setup') err.line(stoppedText('setup'), 'yellow');
    };
    stop().catch(this.done.reject);
  }

  private readonly update = (): void => {
    const { thread, printer } = this.followed;
    const { transcript, requests, loadError } = thread;
    if (this.isOver) return;
    if (loadError) return this.done.reject(loadError as Error);
    if (this.asking) {
      const { key, withdrawal } = this.asking;
      if (!requests.some(request => requestKey(request) === key)) withdrawal.abort();
      return;
    }
    const turnId = this.followed.turnId();
    if (transcript && turnId) printer.print(transcript, turnId);
    if (thread.job) this.printJob(thread.job);
    const isTurnDone = turnId ? isTurnOver(transcript?.turns[turnId]?.status) : !this.followed.messageId;
    if (isTurnDone && (this.followed.messageId ?? !thread.job)) return this.done.resolve();
    if (!turnId && !isTurnDone && transcript?.thread.runtime?.queuePaused && !this.stoppedBy)
      return this.done.resolve();
    const [request] = requests;
    if (!request || this.stoppedBy) return;
    if (this.followed.failsOnRequest && request.turnId === turnId) return this.fail(request);
    if (this.keyboard && this.mayAnswer) this.put(this.keyboard, request).catch(this.done.reject);
    else for (const waiting of requests) this.announce(waiting);
  };

  private printJob({ id, kind }: Job): void {
    const jobPrinter = this.jobPrinters.get(id) ?? new JobPrinter(kind);
    this.jobPrinters.set(id, jobPrinter);
    jobPrinter.print(this.followed.thread.transcript?.jobUpdates?.[id]);
  }

  private async put(keyboard: Keyboard, request: PendingRequest): Promise<void> {
    const { thread, printer } = this.followed;
    const { key, withdrawal } = (this.asking = { key: requestKey(request), withdrawal: new AbortController() });
    if (request.kind === 'approval' && request.changes && request.callId) printer.shownCalls?.add(request.callId);
    const reply = await ask(keyboard, request, withdrawal.signal);
    if (reply) await thread.answer(key, reply);
    else if (withdrawal.signal.aborted) err.line('That was settled elsewhere.', 'dim');
    else if (!this.stoppedBy) return;
    this.asking = undefined;
    this.update();
  }

  private fail(request: PendingRequest): void {
    err.line('The agent asks for what was not allowed:', 'red');
    showRequest(err, request);
    this.stop('request');
  }

  private announce(request: PendingRequest): void {
    const id = inboxId(this.followed.root, request);
    if (this.announced.has(id)) return;
    this.announced.add(id);
    this.followed.printer.waits?.(request, id);
    err.line('The turn waits for you:', 'yellow');
    showRequest(err, request);
    err.line(howToAnswer(id, request, shortId(request.threadId)));
  }
}
