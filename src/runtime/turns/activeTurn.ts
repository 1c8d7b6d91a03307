import { unlessAborted } from '../../system/async';
import type { Log } from '../../system/logging/logFile';
import type { AgentSession, AgentWords, Handover, ModeEffect, TurnOutcome } from '../agents/agent';
import { ToolMonitor } from '../changes/capture/toolMonitor';
import type { Checkout } from '../checkouts/checkout';
import { Refusal, TurnFailure } from '../errors';
import { MAX_HANDOVER_LENGTH } from '../history/handover';
import type {
  AgentSessionRef,
  ApprovalOption,
  Grant,
  Input,
  Message,
  PlanEntry,
  Question,
  Reply,
  SubAgent,
  ToolCall,
} from '../model';
import type { Item, NoticeKind, ThreadEvent, ThreadHeader, Turn } from '../history/model';
import { MessageItems } from './messageItems';
import { PendingRequests } from './pendingRequests';
import { isApproved } from '../permissions/approvals';
import type { Preferences } from '../permissions/preferences';
import type { OnBlocked } from '../sandbox/model';
import { SandboxWatch } from './sandboxWatch';
import { SubAgentItems } from './subAgentItems';
import { ToolItems } from './toolItems';
import { TurnItems } from './turnItems';

const HANDED_OVER = `It was given the messages above as text, up to ${MAX_HANDOVER_LENGTH / 1000},000 characters.`;
const handoverTexts: Record<Handover, string> = {
  contextLost: `The agent could not restore this conversation. ${HANDED_OVER}`,
  contextHandoff: `Another agent has taken over. ${HANDED_OVER}`,
  contextMoved: `The agent was started anew, to enter or leave the sandbox. ${HANDED_OVER}`,
};
const GO_ON: Input = { type: 'text', text: 'The user has changed your mode. Go on, within the new mode.' };
const WAIT_NO_MORE: Input = {
  type: 'text',
  text: 'The user has stopped the sub-agent that you wait for, or denied its request. Go on, and do not start it again.',
};

/** What a turn needs from its thread. `save` and `change` throw when the disk does not take it. */
export interface TurnHost {
  workspace: string;
  /** The workspace's own folder, also for a thread in a worktree. */
  mainFolder: string;
  checkout: Checkout;
  refusals: Set<string>;
  isConfined(): boolean;
  preferences: Preferences;
  log: Log;
  header(): ThreadHeader;
  nextSeq(): number;
  save(item: Item): void;
  change(change: Partial<ThreadHeader>): void;
  /** The conversation before this place, as text. */
  history(seq: number, privateFiles: Set<string>): string;
  emit(event: ThreadEvent): void;
  activityChanged(): void;
}

/** Input that the agent has not been sent, and the place in the thread at which it begins. */
export interface Unsent {
  input: Input[];
  seq: number;
}

/** A turn while it runs: what the agent reports becomes items, and what it asks waits here for an answer. */
export class ActiveTurn {
  readonly items: TurnItems;
  readonly requests: PendingRequests;
  /** The agent is done, and nothing more belongs to this turn. */
  ended = false;
  readonly monitor: ToolMonitor;
  /** Files whose text must not reach an agent that takes over. */
  privateFiles = new Set<string>();
  readonly sandbox: SandboxWatch;
  private readonly messages: MessageItems;
  private readonly tools: ToolItems;
  private readonly subAgents: SubAgentItems;
  private readonly interruption = new AbortController();
  /** Ends the agent's current prompt. After steering, the turn goes on with another. */
  private prompt = new AbortController();
  private unsent?: Unsent;
  /** Settles once the agent has taken each correction, or it has become unsent. */
  private injections = Promise.resolve();
  private failure?: TurnFailure;
  private outcome?: TurnOutcome;
  private hasOutput = false;

  constructor(
    readonly turn: Turn,
    abilities: Pick<Message, 'canApprove' | 'canAnswer' | 'grants'>,
    private readonly host: TurnHost,
  ) {
    this.items = new TurnItems(turn.id, { ...host, save: item => this.store(() => host.save(item)) });
    this.monitor = new ToolMonitor(host.workspace, host.mainFolder);
    this.messages = new MessageItems(this.items);
    this.tools = new ToolItems(this.items, host.workspace);
    this.subAgents = new SubAgentItems(this.items);
    this.requests = new PendingRequests(this.items, {
      ...host,
      abilities,
      change: change => this.store(() => host.change(change)),
      notice: (kind, text) => this.notice(kind, text),
      decided: (call, decision) => this.tools.decided(call.id, decision),
    });
    this.sandbox = new SandboxWatch({
      checkout: host.checkout,
      told: host.refusals,
      isSandboxed: () => !!host.header().session?.isSandboxed,
      approve: (call, withdrawn) => this.requests.approve(call, withdrawn),
      notice: (text, grant) => this.notice('sandbox', text, grant),
    });
  }

  /** Undefined unless the turn's check runs in the sandbox. */
  get onCheckBlocked(): OnBlocked | undefined {
    return this.host.isConfined() ? this.sandbox.blocked : undefined;
  }

  /** Follows what the agent has begun by itself. */
  async follow(session: AgentSession): Promise<void> {
    this.outcome = await this.attempt(() => session.follow(this.prompt.signal));
  }

  /** Prompts until nothing is left to say. However the agent ends, that is a state of the turn. */
  async converse(session: AgentSession, first?: Unsent): Promise<void> {
    if (first) this.resend(first);
    while (this.unsent && this.takesInput) this.outcome = await this.send(session, this.unsent);
    if (this.outcome?.stoppedEarly) this.notice('stoppedEarly', this.outcome.stoppedEarly);
    else if (first && !this.hasOutput && this.takesInput && !this.outcome?.cancelled)
      this.notice('noOutput', 'The agent ended its turn without an answer.');
  }

  /** Runs work of our own. Its signal aborts at Stop, and when the user has something to say to the agent at once. */
  async betweenPrompts(work: (stop: AbortSignal) => Promise<void>): Promise<void> {
    if (this.unsent) return;
    this.prompt = new AbortController();
    await this.attempt(() => work(this.prompt.signal));
  }

  /** A message of the check's, which the user sees too. */
  tell(text: string): void {
    const input: Input[] = [{ type: 'text', text }];
    this.messages.end();
    this.resend({ input, seq: this.items.add({ type: 'userMessage', input, queued: false, from: 'check' }).seq });
  }

  end(): Turn {
    this.ended = true;
    const failure = this.failure?.stored;
    if (failure) this.items.add({ type: 'error', code: failure.code, message: failure.message });
    const status = failure ? 'failed' : this.outcome?.cancelled || this.interrupted ? 'cancelled' : 'completed';
    const { usage, stopReason } = this.outcome ?? {};
    const waitedMs = this.monitor.waitedMs || undefined;
    return { ...this.turn, status, failure, usage, stopReason, waitedMs, completedAt: new Date().toISOString() };
  }

  get hasUnsent(): boolean {
    return !!this.unsent;
  }

  get stopped(): AbortSignal {
    return this.interruption.signal;
  }

  private get interrupted(): boolean {
    return this.stopped.aborted;
  }

  get takesInput(): boolean {
    return !this.ended && !this.interrupted && !this.failure;
  }

  /** With `failure`, it is not the user who ends it, so they are to be told. */
  interrupt(failure?: TurnFailure): void {
    this.failure ??= failure;
    this.interruption.abort();
    this.endPrompt();
  }

  /** Gives the agent a stored message at once, in place of whatever it is doing or waiting for. */
  steer(unsent: Unsent): void {
    this.unsent = this.unsent ? { ...this.unsent, input: [...this.unsent.input, ...unsent.input] } : unsent;
    this.messages.end();
    this.endPrompt();
  }

  /** The same without ending a command that runs, where the agent can take that. Its own requests must still be withdrawn. */
  correct(session: AgentSession, unsent: Unsent): void {
    const injected = this.requests.all.every(({ subAgentId }) => subAgentId) && session.inject(unsent.input);
    if (!injected) return this.steer(unsent);
    this.messages.end();
    this.injections = Promise.all([injected.catch(() => false), this.injections]).then(([isTaken]) => {
      if (!isTaken) this.steer(unsent);
    });
  }

  modeChanged({ allows, needsNewPrompt }: ModeEffect): void {
    if (!this.takesInput) return;
    this.requests.allow(allows);
    const waitsToEdit = this.host.header().config.mode === 'plan' && this.requests.all.some(({ call }) => call);
    if (needsNewPrompt || waitsToEdit) this.steer({ input: [GO_ON], seq: Infinity });
  }

  session(reported: AgentSessionRef, handover?: Handover): void {
    const { session: known, config } = this.host.header();
    const session =
      known?.hasSubAgents && known.sessionId === reported.sessionId ? { ...reported, hasSubAgents: true } : reported;
    if (JSON.stringify(known) !== JSON.stringify(session)) this.store(() => this.host.change({ session }));
    if (config.providerId === undefined)
      this.store(() => this.host.change({ config: { ...config, providerId: session.providerId } }));
    if (session.isSandboxed) this.sandbox.begin();
    if (handover) this.notice(handover, handoverTexts[handover]);
  }

  notice(kind: NoticeKind, text: string, grant?: Grant): void {
    if (this.ended) return;
    this.messages.end();
    this.items.add({ type: 'systemNotice', kind, text, grant });
  }

  retrying(text: string): void {
    if (!this.ended) this.host.emit({ type: 'retrying', turnId: this.turn.id, text });
  }

  text(words: AgentWords): void {
    if (!words.text) return;
    this.monitor.spoke();
    this.heardFrom(words.subAgent);
    this.messages.append(words);
    if (!words.subAgent && this.subAgents.hasRunning) this.messages.endWhenQuiet();
  }

  tool(call: ToolCall): void {
    this.heardFrom(call.subAgent);
    this.monitor.tool(call);
    if (!this.tools.knows(call.id)) this.messages.end(call.subAgent?.id);
    // Several agents report a command that was cut short as completed.
    const cutShort = this.prompt.signal.aborted && call.kind === 'command';
    this.tools.update(cutShort ? { ...call, status: 'running' } : call);
    this.sandbox.tool(call);
    if (call.kind === 'wait') this.endVainWait();
  }

  subAgent(subAgent: SubAgent): void {
    const { id, parentId, state } = subAgent;
    const { session } = this.host.header();
    if (session && !session.hasSubAgents)
      this.store(() => this.host.change({ session: { ...session, hasSubAgents: true } }));
    this.hasOutput = true;
    if (!this.subAgents.knows(id)) this.messages.end(parentId);
    if (state !== 'running') {
      this.messages.end(id);
      this.requests.cancelThoseOf(id);
    }
    this.subAgents.update(subAgent);
    this.endVainWait();
  }

  plan(plan: PlanEntry[]): void {
    this.hasOutput = true;
    this.store(() => this.host.change({ plan }));
    this.host.emit({ type: 'plan', plan });
  }

  approve(call: ToolCall, withdrawn: AbortSignal, options?: ApprovalOption[]): Promise<Reply> {
    if (this.prompt.signal.aborted) return Promise.resolve({ decision: 'cancel' });
    this.tool(call);
    this.tools.settleArguments(call.id);
    return this.waitFor(() => this.requests.approve(call, withdrawn, options), call);
  }

  ask(questions: Question[], withdrawn: AbortSignal, subAgent?: SubAgent): Promise<Reply> {
    if (this.prompt.signal.aborted) return Promise.resolve({ decision: 'cancel' });
    this.heardFrom(subAgent);
    this.messages.end(subAgent?.id);
    return this.waitFor(() => this.requests.ask(questions, withdrawn, subAgent), undefined, subAgent);
  }

  /**
   * Codex is not told that a sub-agent was cut off, and would wait for it until its own time limit. Ending its prompt
   * stops all of its sub-agents, so the others are let finish first.
   */
  private endVainWait(): void {
    if (this.prompt.signal.aborted || this.subAgents.hasRunning) return;
    if (this.tools.openCalls.some(({ awaited }) => this.subAgents.isNewlyInVain(awaited)))
      this.steer({ input: [WAIT_NO_MORE], seq: Infinity });
  }

  /** A sub-agent of an earlier turn may speak without being announced again. */
  private heardFrom(subAgent: SubAgent | undefined): void {
    this.hasOutput = true;
    if (subAgent && !this.subAgents.knows(subAgent.id)) this.subAgent(subAgent);
  }

  /** A request that a standing permission settles at once is no wait. */
  private async waitFor(open: () => Promise<Reply>, call?: ToolCall, subAgent = call?.subAgent): Promise<Reply> {
    const [waiting, { signal }] = [this.requests.all.length, this.prompt];
    const answer = open();
    if (this.requests.all.length === waiting) return answer;
    const reply = await this.monitor.wait(answer, ({ decision }) => isApproved(decision), call?.id, subAgent?.id);
    return signal.aborted && isApproved(reply.decision) ? { decision: 'cancel' } : reply;
  }

  private async send(session: AgentSession, unsent: Unsent): Promise<TurnOutcome | undefined> {
    const { config, session: earlier } = this.host.header();
    const { providerId, model, mode, options, sandbox } = config;
    const history = (): string => this.host.history(unsent.seq, this.privateFiles);
    const request = { providerId, model, mode, options, sandbox, session: earlier, input: unsent.input, history };
    this.unsent = undefined;
    this.prompt = new AbortController();
    const outcome = await this.attempt(() => session.prompt(request, this.prompt.signal));
    await unlessAborted(this.injections, this.stopped);
    if (outcome?.unsent) this.resend(unsent);
    return outcome;
  }

  /** Puts input ahead of what has come since. */
  private resend({ input, seq }: Unsent): void {
    this.unsent = { input: [...input, ...(this.unsent?.input ?? [])], seq };
  }

  private async attempt<T>(work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      if (!this.prompt.signal.aborted) this.failure ??= this.failureFrom(error);
      return undefined;
    } finally {
      this.requests.cancelAll();
      this.messages.closeAll();
      this.tools.closeAll();
      this.subAgents.closeAll();
      this.monitor.closeAll();
      this.sandbox.sweep();
    }
  }

  private endPrompt(): void {
    this.prompt.abort();
    this.requests.cancelAll();
  }

  /** Work that cannot be recorded must not go on. */
  private store(write: () => void): void {
    try {
      write();
    } catch (error) {
      this.failure ??= this.failureFrom(error);
      this.prompt.abort();
      queueMicrotask(() => this.requests.cancelAll());
    }
  }

  private failureFrom(error: unknown): TurnFailure {
    if (error instanceof TurnFailure) return error;
    if (error instanceof Refusal)
      return new TurnFailure(error.kind === 'unsupported' ? 'unsupported' : 'storageFailed', error.message);
    this.host.log(`A turn failed unexpectedly: ${(error as Error).stack}`);
    return new TurnFailure('internal', "The turn failed unexpectedly. The Hub's log has the cause.");
  }
}
