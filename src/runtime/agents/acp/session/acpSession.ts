import type {
  ContentBlock,
  CreateElicitationRequest,
  CreateElicitationResponse,
  PromptResponse,
  RequestPermissionRequest,
  RequestPermissionResponse,
  SessionUpdate,
  ToolCallUpdate,
} from '@agentclientprotocol/sdk';
import { settlesWithin, unlessAborted } from '../../../../system/async';
import { endMarked } from '../../../../system/process/descendants';
import type { AgentOptions, ModeEffect, SessionListener, TurnOutcome } from '../../agent';
import { FileRefusal } from '../../../checkouts/files/editor';
import { FileSession } from '../../../checkouts/files/fileSession';
import type { Reply, SubAgent } from '../../../model';
import type { AgentConnection, HostedSession } from '../connection/agentConnection';
import { failureFrom, retryText } from '../failures';
import { asText, at } from '../loose';
import { outcomeOf } from '../translate/outcome';
import { approveThrough, CANCELLED } from '../translate/permissions';
import { askThrough } from '../translate/questions';
import type { Signals, Watcher } from '../quirks/quirks';
import { SessionSettings } from './sessionSettings';
import { wordsOf } from '../translate/words';
import { SubAgents } from '../translate/subAgents';
import { TrackedCalls } from '../translate/trackedCalls';
import { explainRefusals } from '../translate/sandboxed';
import { AgentWork } from './agentWork';
import { listedTitle } from './listedTitle';
import { Notices } from './notices';

export type AcpConnection = AgentConnection<AcpSession>;

/** One session in one agent process. It reports nothing before its first prompt, which is how a replay is dropped. */
export class AcpSession {
  readonly settings: SessionSettings;
  readonly files: FileSession;
  readonly subAgents: SubAgents;
  private readonly calls: TrackedCalls;
  private readonly watcher?: Watcher;
  private readonly notices = new Notices(() => this.work && this.listener);
  /** What the agent has said of itself, where it does. */
  private readonly reported = { isWorking: false, hasBackgroundTasks: false };
  private listener?: SessionListener;
  private onLost?: () => void;
  private work?: AgentWork;
  private lastPrompt?: { mode: string; isAnswered: boolean };
  private lastStop?: { at: number; wasObeyed: boolean };
  private hasListedTitle = false;
  private replayed = 0;

  constructor(
    readonly id: string,
    readonly connection: AcpConnection,
    ignoredSettings: string[],
    initialMode?: string,
  ) {
    const { launched, quirks, approvalWarning } = connection;
    const usualMode = (launched.sandbox && quirks?.sandbox?.mode) ?? quirks?.askingMode ?? initialMode;
    this.settings = new SessionSettings(connection, id, usualMode, mode => this.listener?.modeChanged(mode));
    this.files = new FileSession(launched.files, launched.sandbox);
    this.calls = new TrackedCalls(launched.cwd, this.files, quirks);
    this.subAgents = new SubAgents(id, quirks, subAgent => this.subAgentChanged(subAgent));
    this.watcher = quirks?.watch?.(this.signals());
    for (const text of ignoredSettings) this.notices.add(text, 'settingsIgnored');
    if (approvalWarning && !initialMode) this.notices.add(`${connection.name}: ${approvalWarning}`);
  }

  get offer(): AgentOptions {
    const { models, modes, options } = this.settings;
    return { providerId: this.connection.launched.provider.id, models, modes, options };
  }

  get hasThread(): boolean {
    return !!this.onLost;
  }

  /** Whether the agent has said or done anything since the last prompt. */
  get hasAnswered(): boolean {
    return !!this.lastPrompt?.isAnswered;
  }

  /** The agent did not stop when it was told to, so the session can take no other prompt. */
  get isAbandoned(): boolean {
    return this.lastStop?.wasObeyed === false;
  }

  get isWorking(): boolean {
    return !!this.work;
  }

  get hasBackgroundWork(): boolean {
    return this.hasThread && (this.reported.hasBackgroundTasks || this.calls.hasLingeringCommand);
  }

  get isBusy(): boolean {
    return this.isWorking || this.hasBackgroundWork;
  }

  get isSandboxed(): boolean {
    return !!this.connection.launched.sandbox;
  }

  get suspect(): HostedSession['suspect'] {
    return this.work && this.listener && { hasOpenCall: this.calls.hasOpenCall, blocked: this.listener.blocked };
  }

  get takesSteering(): boolean {
    return this.connection.steers && !!this.work?.prompted && !this.work.stop.signal.aborted;
  }

  get modeEffect(): ModeEffect {
    const { settings, lastPrompt, work, connection } = this;
    const needsNewPrompt =
      !!work && !!connection.quirks?.takesModeWithPromptOnly && settings.isStricterThan(lastPrompt?.mode);
    return { allows: settings.allows, needsNewPrompt };
  }

  belongTo(onLost: () => void): void {
    this.onLost = onLost;
  }

  /** Its process has ended, or it is being closed. */
  lost(): void {
    const { onLost } = this;
    this.listener = this.onLost = undefined;
    this.endWork();
    onLost?.();
  }

  /** Gives whether there was a replay at all. */
  async replayEnds(): Promise<boolean> {
    await this.connection.replayEnds(() => this.replayed);
    return this.replayed > 0;
  }

  async prompt(prompt: ContentBlock[], listener: SessionListener, interrupt: AbortSignal): Promise<TurnOutcome> {
    const { connection } = this;
    this.endWork();
    const work = (this.work = new AgentWork(true, connection.timing.retryQuietMs, () => this.reportSilence()));
    this.listener = listener;
    this.lastPrompt = { mode: this.settings.modeInForce, isAnswered: false };
    this.notices.flush();
    return this.awaitOutcome(work, this.lastReply(work, this.send(work, prompt)).then(outcomeOf), interrupt);
  }

  stopSubAgent(id: string): boolean {
    const canStop = this.subAgents.running.some(other => other.id === id && other.canStop);
    if (canStop) this.connection.cancel(id);
    return canStop;
  }

  /** False if the prompt has ended meanwhile. */
  async steer(prompt: ContentBlock[]): Promise<boolean> {
    const { work } = this;
    if (!work || !this.takesSteering) return false;
    // Only its sub-agents are at work, and they go on.
    if (!work.isPrompting && this.subAgents.running.length > 0) {
      void this.send(work, prompt);
      return true;
    }
    // Without this, an idle agent would begin a turn that no reply ends.
    const _meta = { steering: { idleBehavior: 'promptRequired' } };
    const reply = await this.connection.request('_session/steering', { sessionId: this.id, prompt, _meta });
    return at(reply, 'outcome') === 'injected';
  }

  async follow(interrupt: AbortSignal): Promise<TurnOutcome> {
    const { work, connection } = this;
    const ended = async (): Promise<TurnOutcome> => {
      await work?.ended;
      if (!connection.isAlive) throw new Error('The agent has ended.');
      return { cancelled: false };
    };
    return work ? this.awaitOutcome(work, ended(), interrupt) : { cancelled: false };
  }

  /** An agent that ignores a cancel must not go on changing files. */
  async writeFile(path: string, content: string): Promise<void> {
    const { work, listener } = this;
    if (!work || !listener) throw new FileRefusal('The turn has ended, so nothing was written.');
    await listener.write(path, () => this.files.write(path, content, work.stop.signal));
  }

  notified(method: string, params: unknown): void {
    this.watcher?.notification?.(method, params);
  }

  update(update: SessionUpdate, sessionId: string): void {
    const subAgent = this.subAgents.read(sessionId, update);
    // A sub-agent's settings, plan and usage are not the thread's.
    if (subAgent) return this.takeStep(update, sessionId, subAgent);
    if (this.watcher?.update?.(update)) return;
    switch (update.sessionUpdate) {
      case 'current_mode_update':
        return this.settings.modeIs(update.currentModeId);
      case 'config_option_update':
        return this.settings.optionsAre(update.configOptions);
      case 'session_info_update':
        return typeof update.title === 'string' ? this.listener?.titled(update.title) : undefined;
      case 'plan': {
        const entries = update.entries.map(({ content, priority, status }) => ({ content, priority, status }));
        return this.startWorkIfIdle()?.plan(entries);
      }
      case 'usage_update': {
        const { used, size, cost } = update;
        const usage = { used, size, ...(cost && { cost: { amount: cost.amount, currency: cost.currency } }) };
        return used >= 0 && size > 0 ? this.listener?.contextUsed(usage) : undefined;
      }
      case 'notice':
        return this.notices.add([update.title, update.description].filter(Boolean).join(': '));
      default:
        return this.takeStep(update, sessionId);
    }
  }

  async requestPermission(
    request: RequestPermissionRequest,
    withdrawn: AbortSignal,
  ): Promise<RequestPermissionResponse> {
    const { calls, connection } = this;
    const asked = { ...request, toolCall: this.subAgents.callIn(request.sessionId, request.toolCall) };
    return (await this.asking(listener => approveThrough(listener, asked, withdrawn, calls, connection))) ?? CANCELLED;
  }

  async elicit(request: CreateElicitationRequest, withdrawn: AbortSignal): Promise<CreateElicitationResponse> {
    const subAgent = this.subAgents.withId(asText(at(request, 'sessionId')));
    const ask = (listener: SessionListener): Promise<CreateElicitationResponse> =>
      askThrough(request, (questions): Promise<Reply> => listener.ask(questions, withdrawn, subAgent));
    return (await this.asking(ask)) ?? { action: 'cancel' };
  }

  private report(listener: SessionListener | undefined, update: ToolCallUpdate): void {
    if (!listener) return;
    const call = this.calls.merge(update);
    listener.tool(call);
    explainRefusals(call, this.connection.launched.sandbox);
  }

  private takeStep(update: SessionUpdate, sessionId: string, subAgent?: SubAgent): void {
    if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update') {
      const call = this.subAgents.callIn(sessionId, update);
      if (this.work || !this.calls.wasClosed(call.toolCallId)) this.report(this.startWorkIfIdle(), call);
      return;
    }
    const { type, text = '', messageId } = wordsOf(update) ?? {};
    if (type === 'userMessage') this.replayed++;
    else if (type && (this.work ? text : text.trim()))
      this.startWorkIfIdle()?.text({ type, text, messageId, subAgent });
  }

  private subAgentChanged(subAgent: SubAgent): void {
    if (this.work || subAgent.state === 'running') this.startWorkIfIdle()?.subAgent(subAgent);
    // It may have started just as its turn was stopped.
    if (this.work?.stop.signal.aborted) this.stopSubAgent(subAgent.id);
    const variable = subAgent.state === 'cancelled' && this.connection.quirks?.subAgentVariable?.(subAgent.id);
    if (variable) void endMarked(variable);
  }

  private send(work: AgentWork, prompt: ContentBlock[]): Promise<PromptResponse> {
    work.isPrompting = true;
    work.reply = this.connection
      .request<PromptResponse>('session/prompt', { sessionId: this.id, prompt }, 'none')
      .finally(() => (work.isPrompting = false));
    // A thread does well enough without a title.
    work.reply.then(() => this.readListedTitle()).catch(() => {});
    return work.reply;
  }

  /** Codex ends its prompt while its sub-agents go on. What they do is still this turn's, for undo and the check. */
  private async lastReply(work: AgentWork, reply: Promise<PromptResponse>): Promise<PromptResponse> {
    await reply.catch(() => {});
    if (this.subAgents.running.length > 0) {
      await this.subAgents.allEnded();
      if (!this.connection.isAlive) throw new Error('The agent has ended.');
    }
    return work.reply && work.reply !== reply ? this.lastReply(work, work.reply) : reply;
  }

  private async asking<T>(ask: (listener: SessionListener) => Promise<T>): Promise<T | undefined> {
    const listener = this.startWorkIfIdle();
    const { work } = this;
    if (!listener || !work || work.stop.signal.aborted) return undefined;
    work.requests++;
    try {
      return await ask(listener);
    } finally {
      work.requests--;
      work.heard();
    }
  }

  /** The agent has said something, which between turns starts work of its own. Gives who is to hear it, if anybody. */
  private startWorkIfIdle(): SessionListener | undefined {
    if (!this.listener) return void this.replayed++;
    const { turnQuietMs } = this.connection.timing;
    // What trickles in after a stop belongs to the stopped work, and begins no turn.
    if (!this.work && this.lastStop && Date.now() < this.lastStop.at + turnQuietMs) return undefined;
    this.work ??= new AgentWork(
      false,
      turnQuietMs,
      () => this.reported.isWorking || this.isWaiting() || this.endWork(),
    );
    this.work.heard();
    if (this.lastPrompt) this.lastPrompt.isAnswered = true;
    return this.listener;
  }

  private isWaiting(): boolean {
    return !!this.work?.requests || this.calls.hasOpenCall || this.subAgents.running.length > 0;
  }

  /** Waits for the work's outcome, and cancels it on an interrupt. */
  private async awaitOutcome(
    work: AgentWork,
    done: Promise<TurnOutcome>,
    interrupt: AbortSignal,
  ): Promise<TurnOutcome> {
    const { connection } = this;
    // At once, so that the agent reads the cancel before the answers to its open requests.
    const stop = (): void => work.stop.abort();
    work.stop.signal.addEventListener('abort', () => {
      connection.cancel(this.id);
      for (const { id } of this.subAgents.running) this.stopSubAgent(id);
    });
    if (interrupt.aborted) stop();
    interrupt.addEventListener('abort', stop);
    try {
      const outcome = (await unlessAborted(done, work.stop.signal)) ?? (await this.afterCancel(work, done));
      if (work.failure) throw failureFrom(new Error(work.failure), connection.name, connection.quirks);
      if (outcome.cancelled) this.calls.forgetOpen();
      return outcome;
    } finally {
      interrupt.removeEventListener('abort', stop);
      if (this.work === work) this.endWork();
    }
  }

  private async afterCancel(work: AgentWork, done: Promise<unknown>): Promise<TurnOutcome> {
    const { connection } = this;
    const hasStopped = await settlesWithin(done, connection.timing.cancelMs);
    this.lastStop = { at: Date.now(), wasObeyed: hasStopped && !this.calls.hasRunningCommand };
    if (this.lastStop.wasObeyed) return { cancelled: true };
    // Ending the process is the only way to stop an agent that ignores this, or the command that it left running.
    connection.retire();
    const isShared = [...connection.sessions.values()].some(other => other.work !== work && other.isBusy);
    const notice =
      'The agent may still be running this work. It is ended as soon as its other threads have finished their turns.';
    return { cancelled: true, stoppedEarly: isShared ? notice : undefined };
  }

  private endWork(): void {
    const { work } = this;
    this.subAgents.forgetRunning();
    if (!work) return;
    this.work = undefined;
    work.end();
    this.calls.workEnded();
    this.files.forgetPermits();
  }

  private async readListedTitle(): Promise<void> {
    if (this.hasListedTitle) return;
    const title = await listedTitle(this.connection, this.id);
    this.hasListedTitle = !!title;
    if (title) this.listener?.titled(title);
  }

  private reportSilence(): void {
    const { name, quirks } = this.connection;
    if (quirks?.retriesSilently && !this.isWaiting())
      this.listener?.retrying(
        `${name} has been silent for a while. Its model may be slow, or it may be retrying after a rate limit, which it does not report.`,
      );
  }

  private signals(): Signals {
    const fails = (reason: string): void => void (this.work && (this.work.failure = reason));
    return {
      fails,
      hopeless: reason => {
        fails(reason);
        this.work?.stop.abort();
      },
      modeIs: modeId => this.settings.modeIs(modeId),
      retrying: (reason, attempt) => {
        this.work?.heard();
        this.listener?.retrying(retryText(this.connection.name, reason, attempt));
      },
      working: is => {
        this.reported.isWorking = is;
        if (!is && this.work?.prompted === false && this.subAgents.running.length === 0) this.endWork();
      },
      limitEnds: at => (this.connection.limitEndsAt = at),
      backgroundWork: has => {
        this.reported.hasBackgroundTasks = has;
        this.listener?.stateChanged();
      },
    };
  }
}
