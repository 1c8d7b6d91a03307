import { EventEmitter } from 'node:events';
import type { ResultOf } from '../../protocol/clientRequests';
import type { Job } from '../../protocol/jobs';
import { isRpcError, OutcomeUnknownError } from '../../protocol/rpcErrors';
import type { PendingRequest, ThreadFact } from '../../protocol/threadFacts';
import type { InputPart, ThreadConfig } from '../../protocol/threads';
import type { WorktreeStatus } from '../../protocol/worktrees';
import type { RecordedChanges } from '../../state/chatMessages';
import { isCompacting } from '../../state/threadList';
import { isTurnOver, reduceTranscript, runningTurnId, type Transcript } from '../../state/transcript';
import type { AppServerClient } from '../connection/appServerClient';
import { executeSlashCommand, type CommandResult } from '../dotcraft/slashCommands';
import type { Conversations } from './conversations';
import type { FollowedAnswer } from './followedAnswer';
import type { Reply } from './pendingRequests';
import { hasArrived, sendMessage, type Outgoing } from './sendMessage';
import { ThreadFeed } from './threadFeed';

/** It need only be unique in its thread, which is not worth loading `crypto` for. */
const newMessageId = (): string => `${Date.now().toString(36)}-${Math.random().toString(36).slice(2)}`;

interface Events {
  /** It has been applied to `transcript`. */
  fact: [ThreadFact];
  /** The thread's header, its requests or `loadError` may have changed. */
  change: [];
}

/** One thread as a view needs it, across connections: its transcript, what it asks, and what the user can do to it. */
export class OpenThread extends EventEmitter<Events> {
  transcript?: Transcript;
  /** Why the last attempt to load it failed. */
  loadError?: unknown;
  /** Settles when the latest attempt to load it is over, and never rejects. */
  loaded = Promise.resolve();
  /** The turn during which the mode was last changed from here. On DotCraft that turn keeps its old mode. */
  modeChangedIn?: string;
  private conversations?: Conversations;
  private feed?: ThreadFeed;
  /** A reply comes before the events that it causes, so for a moment only this says that a turn runs. */
  private startedTurnId?: string;

  /** Only a view that shows `changes` and `worktree` passes them, since following them costs requests. */
  constructor(
    readonly id: string,
    readonly changes?: FollowedAnswer<RecordedChanges>,
    readonly worktree?: FollowedAnswer<WorktreeStatus>,
  ) {
    super();
  }

  get requests(): PendingRequest[] {
    return this.conversations?.requests.all.filter(({ threadId }) => threadId === this.id) ?? [];
  }

  get runningTurnId(): string | undefined {
    const { transcript, startedTurnId } = this;
    if (startedTurnId && !isTurnOver(transcript?.turns[startedTurnId]?.status)) return startedTurnId;
    return transcript && runningTurnId(transcript);
  }

  get job(): Job | undefined {
    return this.transcript?.thread.runtime?.job;
  }

  /** Loads it afresh from this connection. With none, the transcript stays as it was last seen. */
  follow(conversations: Conversations | undefined): Promise<void> {
    this.conversations?.requests.off('change', this.changed);
    this.feed?.close();
    this.changes?.follow(undefined);
    this.worktree?.follow(undefined);
    this.conversations = conversations;
    this.loadError = this.startedTurnId = undefined;
    conversations?.requests.on('change', this.changed);
    const listener = { onFact: (fact: ThreadFact) => this.apply(fact), onOutOfSync: () => void this.reload() };
    const feed = (this.feed = conversations && new ThreadFeed(conversations, this.id, listener));
    this.loaded = Promise.resolve(feed?.load()).catch((error: unknown) => {
      if (this.feed !== feed) return;
      feed?.close();
      // The connection reports a lost link itself, and the next one loads the thread again.
      if (!conversations?.client.closed) this.loadError = error;
      this.changed();
    });
    this.changed();
    return this.loaded;
  }

  reload(): Promise<void> {
    return this.follow(this.conversations);
  }

  async loadOlder(): Promise<void> {
    await this.feed?.loadOlder();
  }

  compose(input: InputPart[]): Outgoing {
    return { id: newMessageId(), input, afterTurnId: this.transcript?.lastTurnId };
  }

  /**
   * Starts a turn and gives its id. While one runs the message is queued, or with `now` it steers that turn.
   * After an `OutcomeUnknownError`, send the same message with `isResend`.
   */
  async send(message: Outgoing, { now = false, isResend = false } = {}): Promise<string | undefined> {
    await this.loaded;
    const { client, runningTurnId: expectedTurnId, id: threadId } = this;
    const busy = !!(expectedTurnId ?? this.transcript?.thread.runtime?.maintenanceKind);
    if (!now || !expectedTurnId) return this.started(await sendMessage(client, threadId, message, { busy, isResend }));
    if (isResend && (await this.hasArrived(message))) return undefined;
    const { id: clientUserMessageId, input } = message;
    return (await client.request('turn/steer', { threadId, expectedTurnId, input, clientUserMessageId })).turnId;
  }

  async runCommand(text: string): Promise<CommandResult | undefined> {
    await this.loaded;
    return this.transcript && executeSlashCommand(this.client, this.transcript, text);
  }

  async compact(): Promise<ResultOf<'thread/compact/start'>> {
    const result = await this.client.request('thread/compact/start', { threadId: this.id });
    const params = { threadId: this.id, contextUsage: result.contextUsage ?? undefined };
    this.apply({ type: 'notification', notification: { method: 'item/usage/delta', params } });
    return result;
  }

  hasArrived(message: Outgoing): Promise<boolean> {
    return hasArrived(this.client, this.id, message);
  }

  /** Runs the last message again, with another agent if one is named. */
  async retry(providerId?: string): Promise<void> {
    this.started((await this.client.request('turn/start', { threadId: this.id, input: [], providerId })).turn.id);
  }

  /** DotCraft takes a message in agent mode as the go-ahead for its plan. */
  async acceptPlan(text: string): Promise<void> {
    await this.configure({ mode: 'agent' });
    await this.send(this.compose([{ type: 'text', text }]));
  }

  async interrupt(): Promise<void> {
    const turnId = this.runningTurnId;
    if (!turnId) return;
    await this.client.request('turn/interrupt', { threadId: this.id, turnId }).catch((error: unknown) => {
      if (!isRpcError(error, 'TurnNotRunning')) throw error;
    });
  }

  /** The turn comes first, or one that waits for the job would begin. */
  async stop(): Promise<void> {
    await this.interrupt();
    if (this.job) await this.client.request('job/stop', { threadId: this.id });
    if (isCompacting(this.transcript?.thread) && this.client.capabilities.threadMaintenanceInterrupt)
      await this.client.request('thread/maintenance/interrupt', { threadId: this.id });
  }

  async stopSubAgent(turnId: string, subAgentId: string): Promise<void> {
    await this.client.request('turn/subAgent/stop', { threadId: this.id, turnId, subAgentId });
  }

  /** False when the request was no longer waiting. */
  async answer(key: string, reply: Reply): Promise<boolean> {
    const { client, requests } = this.connected;
    const reason = requests.reasonFor(key, reply);
    if (!reason || client.isBundled) return requests.answer(key, reply);
    // DotCraft's refusal carries no reason, so that follows as guidance.
    requests.keepReason(key, '');
    if (!requests.answer(key, { decision: 'decline' })) return false;
    await this.send(this.compose([{ type: 'text', text: reason }]), { now: true });
    return true;
  }

  async sendQueuedNow(queuedInputId: string): Promise<void> {
    const { runningTurnId: expectedTurnId, id: threadId } = this;
    if (!expectedTurnId) return this.startQueue(queuedInputId);
    await this.client.request('turn/queue/update', {
      threadId,
      expectedTurnId,
      queuedInputId,
      status: 'guidancePending',
    });
  }

  async startQueue(queuedInputId?: string): Promise<void> {
    this.started((await this.client.request('turn/queue/start', { threadId: this.id, queuedInputId })).turnId);
  }

  /** Gives the message's parts, so that it can be edited. */
  async removeQueued(queuedInputId: string): Promise<InputPart[]> {
    const listed = this.transcript?.thread.queuedInputs?.find(({ id }) => id === queuedInputId);
    const { removed = listed } = await this.client.request('turn/queue/remove', { threadId: this.id, queuedInputId });
    return removed?.nativeInputParts ?? [{ type: 'text', text: removed?.displayText }];
  }

  async configure(change: ThreadConfig): Promise<void> {
    const { id, status, configuration } = await this.connected.configure(this.id, change);
    if (change.mode) this.modeChangedIn = this.runningTurnId;
    // DotCraft tells no one of a change of settings.
    const thread = { id, status, configuration };
    this.apply({ type: 'notification', notification: { method: 'thread/updated', params: { thread } } });
  }

  private get connected(): Conversations {
    if (!this.conversations) throw new OutcomeUnknownError('There is no connection to the AppServer.');
    return this.conversations;
  }

  private get client(): AppServerClient {
    return this.connected.client;
  }

  private started(turnId: string | undefined): string | undefined {
    this.startedTurnId = turnId ?? this.startedTurnId;
    return turnId;
  }

  private apply(fact: ThreadFact): void {
    const before = this.transcript;
    this.transcript = reduceTranscript(before, fact);
    const client = this.conversations?.client;
    if (fact.type === 'snapshot' && client?.isBundled) this.changes?.follow(client);
    if (fact.type === 'snapshot' && fact.thread.worktree) this.worktree?.follow(client);
    this.emit('fact', fact);
    if (this.transcript?.thread !== before?.thread) this.changed();
  }

  private readonly changed = (): void => void this.emit('change');
}
