import { setTimeout as sleep } from 'node:timers/promises';
import {
  RequestError,
  type AvailableCommand,
  type ClientConnection,
  type InitializeResponse,
  type SessionNotification,
} from '@agentclientprotocol/sdk';
import { deferred, settlesWithin, watchIdle, withDeadline } from '../../../../system/async';
import { build } from '../../../../system/install/build';
import { errorMessage } from '../../../../system/errors';
import type { Log } from '../../../../system/logging/logFile';
import type { ProcessTree } from '../../../../system/process/processTree';
import type { AgentCommand, AgentOptions } from '../../agent';
import { Refusal, TurnFailure } from '../../../errors';
import type { Question, Reply } from '../../../model';
import type { OnBlocked } from '../../../sandbox/model';
import { linkAgent, type ErrorStyle, type LinkedSession } from './agentLink';
import { crashFailure, failureFrom, isInnerFailure } from '../failures';
import type { Launched } from '../../catalog/launch';
import { asText, at } from '../loose';
import { recognize } from '../quirks';
import type { Quirks } from '../quirks/quirks';
import { askThrough } from '../translate/questions';

const EXIT_GRACE_MS = 1000;
const MAX_EARLY_NOTIFICATIONS = 50;

export const defaultTiming = {
  /** After this long without work, a session is closed and a process ended. */
  idleMs: 10 * 60_000,
  /** For an agent to answer `initialize`, or to restore a session. */
  startMs: 60_000,
  /** For any other answer but a prompt's. */
  answerMs: 30_000,
  cancelMs: 5000,
  /** A silence this long ends a replay. */
  replayQuietMs: 250,
  /** A silence this long ends a turn that the agent began. */
  turnQuietMs: 1500,
  /** A silence this long is reported, for agents that retry without a word. */
  retryQuietMs: 15_000,
};
export type Timing = typeof defaultTiming;

/** What a process needs to know of its sessions. */
export interface HostedSession extends LinkedSession {
  id: string;
  hasThread: boolean;
  isBusy: boolean;
  subAgents: { hasSession(id: string): boolean };
  /** `sessionId` is its own, or a sub-agent's. */
  update(update: SessionNotification['update'], sessionId: string): void;
  notified(method: string, params: unknown): void;
  lost(): void;
  /** Undefined unless it is at work. */
  suspect?: { hasOpenCall: boolean; blocked: OnBlocked };
}

/** One running agent process. */
export class AgentConnection<Session extends HostedSession = HostedSession> {
  /** When the usage limit that its account has reached ends, where it reports that. */
  limitEndsAt?: Date;
  readonly sessions = new Map<string, Session>();
  readonly hello: Promise<InitializeResponse>;
  quirks?: Quirks;
  /** It takes no new work, and ends when the work that it has is done. */
  retired = false;
  /** What its latest new session offered. */
  offered?: AgentOptions;
  /** Opened ahead of need, and given to the next new thread. */
  spare?: Promise<Session>;
  usesEditorFiles = false;
  /** It takes input while a prompt runs. */
  steers = false;
  login?: 'refused' | 'renewed';
  /** Takes its questions while the user signs in. */
  askUser?: (questions: Question[]) => Promise<Reply>;
  private commandList?: AgentCommand[];
  private readonly firstCommands = deferred<void>();
  private readonly tree: ProcessTree;
  private readonly link: ClientConnection;
  private readonly idle: { touch(): void; stop(): void };
  /** A new session's first updates can arrive before we have read its id. */
  private early: { method: string; params: unknown }[] = [];
  private errorStyle: ErrorStyle = 'standard';
  private fault?: TurnFailure;
  private ending?: Promise<void>;
  private users = 0;

  constructor(
    readonly launched: Launched,
    readonly timing: Timing,
    readonly log: Log,
  ) {
    ({ tree: this.tree } = launched);
    this.quirks = launched.provider.quirks;
    this.link = linkAgent(this.tree.child, {
      session: id => this.hostOf(id),
      elicit: async request => (this.askUser ? askThrough(request, this.askUser) : { action: 'decline' }),
      notified: (method, params) => this.route(method, params),
      onFileRead: () => (this.usesEditorFiles = true),
      onOverlongLine: () => {
        this.fault = new TurnFailure(
          'agentCrashed',
          `${this.name} sent a message that is larger than the limit of 32 MiB, and was ended. Send again to restart it.`,
        );
        this.link.close();
      },
      errorStyle: () => this.errorStyle,
    });
    const isInUse = (): boolean => this.users > 0 || [...this.sessions.values()].some(session => session.hasThread);
    this.idle = watchIdle(timing.idleMs, isInUse, () => void this.end());
    this.link.signal.addEventListener('abort', () => void this.end());
    // Its descendants may hold the pipes open for a while yet.
    this.tree.child.once('exit', () => (this.retired = true));
    void this.tree.exited.then(({ exitCode }) => {
      log(`${this.name} ended with code ${exitCode}.`);
      this.link.close();
      for (const session of this.sessions.values()) session.lost();
    });
    this.hello = this.initialize();
    this.hello.catch(() => this.retire());
  }

  get name(): string {
    return this.launched.provider.displayName;
  }

  get exited(): Promise<unknown> {
    return this.tree.exited;
  }

  /** Why it may change things without asking. */
  get approvalWarning(): string | undefined {
    const wasHidden = this.quirks?.makeAsk && !this.launched.provider.quirks?.makeAsk;
    return wasHidden
      ? `It is ${this.quirks?.displayName} behind another command, so it could not be made to ask before it edits or runs commands.`
      : this.launched.approvalWarning;
  }

  get isAlive(): boolean {
    return !this.link.signal.aborted;
  }

  /** An agent that misses the deadline is not trusted with more. */
  request<Result>(method: string, params: object, deadlineMs: number | 'none' = this.timing.answerMs): Promise<Result> {
    const reply = this.link.agent.request<Result>(method, params);
    if (deadlineMs === 'none') return reply;
    return withDeadline(reply, deadlineMs, () => {
      this.retire();
      const advice =
        method === 'initialize' ? 'Check that its command starts it in ACP mode' : 'Send again to restart it';
      return new TurnFailure(
        'agentCrashed',
        `${this.name} did not answer ${method} within ${deadlineMs / 1000} s. ${advice}.`,
      );
    });
  }

  /** Some agents go on replaying after they have answered the load. `heard` counts what they have replayed. */
  async replayEnds(heard: () => number): Promise<void> {
    const { replayQuietMs, answerMs } = this.timing;
    for (let seen = -1, waited = 0; seen !== heard() && waited < answerMs; waited += replayQuietMs) {
      seen = heard();
      await sleep(replayQuietMs);
    }
  }

  /** A connection does not say whose it is. Without a call that runs it is the agent's own, and nobody is asked. */
  readonly blocked: OnBlocked = async (need, isWaiting) => {
    const working = [...this.sessions.values()].flatMap(({ suspect }) => suspect ?? []);
    const calling = working.filter(({ hasOpenCall }) => hasOpenCall);
    const told = (calling.length > 0 ? calling : working).map(async one =>
      one.blocked(need, isWaiting && one.hasOpenCall),
    );
    await Promise.all(told);
  };

  cancel(sessionId: string): void {
    this.link.agent.notify('session/cancel', { sessionId }).catch(() => {});
  }

  add(session: Session): void {
    this.sessions.set(session.id, session);
    for (const { method, params } of this.early.splice(0)) this.route(method, params);
  }

  /** Tells the agent that the session is no longer needed, where it can be told. */
  async close(sessionId: string, how: 'close' | 'delete'): Promise<void> {
    const { sessionCapabilities: can } = (await this.hello).agentCapabilities ?? {};
    const wasOpen = this.sessions.delete(sessionId);
    const method = how === 'delete' && can?.delete ? 'session/delete' : wasOpen && can?.close && 'session/close';
    if (method && this.isAlive) {
      const told = this.request(method, { sessionId }, 'none').catch((error: unknown) =>
        this.log(`${method} failed: ${errorMessage(error)}`),
      );
      await settlesWithin(told, this.timing.cancelMs);
    }
    if (how === 'delete' && !can?.delete) await this.quirks?.deleteSession?.(sessionId, this.launched);
  }

  /** Agents announce their commands a moment after a session opens, or never. */
  async commands(waitMs: number): Promise<AgentCommand[]> {
    await settlesWithin(this.firstCommands.promise, waitMs);
    return this.commandList ?? [];
  }

  /** Keeps the process alive meanwhile, and turns whatever goes wrong into a `TurnFailure`. */
  async use<T>(work: () => Promise<T>): Promise<T> {
    this.users++;
    try {
      return await work();
    } catch (error) {
      throw await this.explain(error);
    } finally {
      this.users--;
      this.idle.touch();
      void this.endIfRetired();
    }
  }

  retire(): void {
    this.retired = true;
    void this.endIfRetired();
  }

  async endIfRetired(): Promise<void> {
    if (this.retired && this.users === 0 && ![...this.sessions.values()].some(session => session.isBusy))
      await this.end();
  }

  end(): Promise<void> {
    this.retired = true;
    this.idle.stop();
    return (this.ending ??= (async () => {
      // An unused session must not stay in the agent's own history.
      if (this.spare && this.isAlive && !this.quirks?.dropsEmptySessions)
        await settlesWithin(
          this.spare.then(({ id }) => this.close(id, 'delete')),
          EXIT_GRACE_MS,
        );
      await this.tree.end(EXIT_GRACE_MS);
    })());
  }

  private hostOf(sessionId: string): Session | undefined {
    const { sessions } = this;
    return sessions.get(sessionId) ?? [...sessions.values()].find(({ subAgents }) => subAgents.hasSession(sessionId));
  }

  private route(method: string, params: unknown): void {
    const sessionId = asText(at(params, 'sessionId'));
    if (!sessionId) return;
    try {
      const { update } = params as Partial<SessionNotification>;
      const session = this.hostOf(sessionId);
      const isSubAgent = !!session && session.id !== sessionId;
      if (update?.sessionUpdate === 'available_commands_update' && !isSubAgent)
        this.noteCommands(update.availableCommands);
      else if (!session) this.early = [...this.early, { method, params }].slice(-MAX_EARLY_NOTIFICATIONS);
      else if (method === 'session/update' && update) session.update(update, sessionId);
      else if (!isSubAgent) session.notified(method, params);
    } catch (error) {
      this.log(`Ignored a malformed update from the agent: ${errorMessage(error)}`);
    }
  }

  private noteCommands(commands: AvailableCommand[]): void {
    this.commandList = commands.map(({ name, description, input }) => ({
      name: `/${name.replace(/^\//, '')}`,
      description: asText(description) ?? '',
      hint: asText(input?.hint),
    }));
    this.firstCommands.resolve();
  }

  private async explain(error: unknown): Promise<unknown> {
    if (error instanceof Refusal) return error;
    if (this.fault) return this.fault;
    if (error instanceof TurnFailure || (this.isAlive && error instanceof RequestError)) {
      const failure = error instanceof TurnFailure ? error : failureFrom(error, this.name, this.quirks);
      if (failure.cause === 'rateLimitExceeded' && this.limitEndsAt && this.limitEndsAt > new Date())
        failure.resetsAt = this.limitEndsAt.toISOString();
      if (failure.code === 'notLoggedIn') this.login = 'refused';
      // Agents read their credentials when they start, and some answer nothing else after an inner failure.
      if (failure.code === 'notLoggedIn' || isInnerFailure(error, failure)) this.retired = true;
      return failure;
    }
    if (!(await settlesWithin(this.tree.exited, 2 * EXIT_GRACE_MS))) return error;
    const exit = await this.tree.exited;
    return crashFailure(this.name, exit.exitCode, exit.error?.message ?? this.tree.stderr.text);
  }

  private async initialize(): Promise<InitializeResponse> {
    // We are not confined, so an agent that is does better to read and write by itself.
    const offersFiles = !this.launched.sandbox;
    const clientCapabilities = {
      fs: { readTextFile: offersFiles, writeTextFile: offersFiles },
      terminal: false,
      auth: { terminal: true },
      elicitation: { form: {} },
      session: { notices: {} },
      subagents: {},
    };
    const clientInfo = { name: 'dotcraft-hub', version: build.version };
    const hello = await this.request<InitializeResponse>(
      'initialize',
      { protocolVersion: 1, clientInfo, clientCapabilities },
      this.timing.startMs,
    );
    if (hello.protocolVersion !== 1)
      throw new TurnFailure(
        'unsupported',
        `${this.name} speaks version ${hello.protocolVersion} of the Agent Client Protocol, and this runtime speaks version 1. Install a release of the agent that speaks version 1.`,
      );
    this.quirks = recognize(hello.agentInfo?.name ?? '') ?? this.quirks;
    this.steers = at(hello, '_meta', 'steering', 'supported') === true;
    const bareErrorVersions = this.quirks?.bareErrorVersions;
    if (bareErrorVersions)
      this.errorStyle = bareErrorVersions.test(hello.agentInfo?.version ?? '') ? 'bareString' : 'unreadable';
    return hello;
  }
}
