import { once } from 'node:events';
import {
  RequestError,
  type AgentCapabilities,
  type ClientConnection,
  type ContentBlock,
  type PromptResponse,
} from '@agentclientprotocol/sdk';
import { settlesWithin, watchIdle, withDeadline } from '../../system/async';
import { build } from '../../system/build';
import { ProcessTree } from '../../system/processTree';
import { findProgram, searchFolders, type Environment } from '../../system/programs';
import { newToken, rememberSecret } from '../../system/secrets';
import type { AgentOptions, TurnOutcome, TurnRequest, SessionListener } from '../agent';
import { TurnFailure } from '../errors';
import { FileSession } from '../files/workspaceFiles';
import type { AgentSessionRef } from '../model';
import type { AcpOptions } from './acpAgents';
import { connectAgent, type ErrorStyle } from './agentConnection';
import { crashFailure, failureFromReply } from './failures';
import { promptContent } from './promptContent';
import type { Provider } from './providers';
import { AcpSession } from './session';
import { SessionSettings, type OfferedSettings } from './sessionSettings';
import { recognize, type WellKnownAgent } from './wellKnown';

const START_DEADLINE_MS = 60_000;
const CANCEL_DEADLINE_MS = 5000;
const EXIT_GRACE_MS = 1000;

const earlyStops: Record<string, string> = {
  max_tokens: 'The answer was cut off at the token limit.',
  max_turn_requests: 'The agent reached its limit of steps for one turn.',
  refusal: 'The model refused to go on.',
};

/** One running agent and its sessions. */
export class AgentProcess {
  /** It takes no new work, and ends when the work that it has is done. */
  retired = false;
  private readonly tree: ProcessTree;
  private readonly connection: ClientConnection;
  private readonly capabilities: Promise<AgentCapabilities>;
  private readonly sessions = new Map<string, AcpSession>();
  private readonly idle: { touch(): void; stop(): void };
  private known?: WellKnownAgent;
  /** Opened to learn the models and modes, and given to the next new thread. */
  private spare?: Promise<AcpSession>;
  private offered?: AgentOptions;
  private errorStyle: ErrorStyle = 'standard';
  private users = 0;

  constructor(
    private readonly provider: Provider,
    loginEnv: Environment,
    private readonly around: AcpOptions & { onFileUse: () => void },
  ) {
    const { home, workspace, reaper, log } = around;
    this.known = provider.known;
    for (const [name, value] of Object.entries(provider.env))
      if (value && /key|token|secret|password/i.test(name)) rememberSecret(value);
    // OpenCode serves an open HTTP API unless it has a password, and a wrapper script may hide that this is OpenCode.
    const env = { ...loginEnv, OPENCODE_SERVER_PASSWORD: newToken(), ...provider.known?.env, ...provider.env };
    const command = findProgram(provider.command, searchFolders(env), home);
    if (!command)
      throw new TurnFailure(
        'noAgent',
        `The command "${provider.command}" of ${provider.displayName} was not found. Install it, or give its absolute path in the agents file.`,
      );
    this.tree = new ProcessTree({ command, args: provider.args }, { cwd: workspace, env, reaper });
    log(`Started ${provider.displayName} (pid ${this.tree.child.pid}).`);
    this.connection = connectAgent(this.tree.child, {
      sessions: this.sessions,
      onFileRead: around.onFileUse,
      errorStyle: () => this.errorStyle,
      log,
    });
    this.idle = watchIdle(
      around.idleMs,
      () => this.users > 0,
      () => void this.end(),
    );
    this.connection.signal.addEventListener('abort', () => void this.end());
    void this.tree.exited.then(({ exitCode }) => {
      log(`${provider.displayName} ended with code ${exitCode}.`);
      this.connection.close();
    });
    this.capabilities = this.initialize();
    this.capabilities.catch(() => this.retire());
  }

  get exited(): Promise<unknown> {
    return this.tree.exited;
  }

  options(): Promise<AgentOptions> {
    return this.use(async () => {
      if (this.offered) return this.offered;
      await (this.spare ??= this.newSession());
      return this.offered as unknown as AgentOptions;
    });
  }

  run(request: TurnRequest, sink: SessionListener, interrupt: AbortSignal): Promise<TurnOutcome> {
    return this.use(async () => {
      const interrupted = once(interrupt, 'abort').then(() => undefined);
      const prepared = await Promise.race([this.prepare(request), interrupted]);
      if (!prepared || interrupt.aborted) return { cancelled: true };
      const { session, contextLost, prompt } = prepared;
      sink.session(
        { providerId: this.provider.id, sessionId: session.id, initialMode: session.settings?.defaultMode },
        contextLost,
      );
      session.reportTo(sink);
      try {
        const reply = this.connection.agent.request('session/prompt', { sessionId: session.id, prompt });
        const response = await Promise.race([reply, interrupted]);
        return response ? outcomeOf(response) : await this.cancel(session, reply);
      } finally {
        session.reportTo(undefined);
      }
    });
  }

  retire(): void {
    this.retired = true;
    if (this.users === 0) void this.end();
  }

  async end(): Promise<void> {
    this.retired = true;
    this.idle.stop();
    await this.tree.end(EXIT_GRACE_MS);
  }

  private async use<T>(work: () => Promise<T>): Promise<T> {
    this.users++;
    try {
      return await work();
    } catch (error) {
      throw await this.explain(error);
    } finally {
      this.idle.touch();
      if (--this.users === 0 && this.retired) void this.end();
    }
  }

  private async explain(error: unknown): Promise<unknown> {
    const { displayName } = this.provider;
    this.spare = undefined;
    if (error instanceof TurnFailure) return error;
    if (!this.connection.signal.aborted && error instanceof RequestError) {
      const failure = failureFromReply(error, displayName, this.known);
      // Agents read their credentials when they start, so logging in takes a new process.
      if (failure.code === 'notLoggedIn') this.retired = true;
      return failure;
    }
    if (!(await settlesWithin(this.tree.exited, 2 * EXIT_GRACE_MS))) return error;
    const exit = await this.tree.exited;
    return crashFailure(displayName, exit.exitCode, exit.error?.message ?? this.tree.stderr.text);
  }

  private async initialize(): Promise<AgentCapabilities> {
    const hello = this.connection.agent.request('initialize', {
      protocolVersion: 1,
      clientInfo: { name: 'dotcraft-hub', version: build.version },
      clientCapabilities: { fs: { readTextFile: true, writeTextFile: true }, terminal: false },
    });
    const silent = (): Error =>
      new TurnFailure(
        'agentCrashed',
        `${this.provider.displayName} did not answer. Check that its command starts it in ACP mode.`,
      );
    const { agentCapabilities, agentInfo } = await withDeadline(hello, START_DEADLINE_MS, silent);
    this.known = recognize(agentInfo?.name ?? '') ?? this.known;
    const bareErrorVersions = this.known?.bareErrorVersions;
    if (bareErrorVersions)
      this.errorStyle = bareErrorVersions.test(agentInfo?.version ?? '') ? 'bareString' : 'unreadable';
    return agentCapabilities ?? {};
  }

  private async prepare({
    session: earlier,
    input,
    model,
    mode,
  }: TurnRequest): Promise<{ session: AcpSession; prompt: ContentBlock[]; contextLost: boolean }> {
    const prompt = await promptContent(input, this.around.workspace, (await this.capabilities).promptCapabilities);
    const restored = earlier?.providerId === this.provider.id ? await this.restore(earlier) : undefined;
    const { spare } = this;
    if (!restored) this.spare = undefined;
    const session = restored ?? (await (spare ?? this.newSession()));
    await session.settings?.apply(model, mode);
    return { session, prompt, contextLost: earlier !== undefined && !(restored && session.replayed) };
  }

  private async newSession(): Promise<AcpSession> {
    await this.capabilities;
    const reply = await this.connection.agent.request('session/new', { cwd: this.around.workspace, mcpServers: [] });
    const session = this.track(reply.sessionId);
    const { models, modes } = this.equip(session, reply);
    session.replayed = true;
    this.offered = { providerId: this.provider.id, models, modes };
    return session;
  }

  private async restore({ sessionId, initialMode }: AgentSessionRef): Promise<AcpSession | undefined> {
    const live = this.sessions.get(sessionId);
    if (live?.settings) return Object.assign(live, { replayed: true });
    const { sessionCapabilities, loadSession } = await this.capabilities;
    const session = this.track(sessionId);
    // Some agents advertise a method and then refuse it.
    for (const method of [sessionCapabilities?.resume && 'session/resume', loadSession && 'session/load']) {
      if (!method) continue;
      try {
        this.equip(
          session,
          (await this.connection.agent.request<OfferedSettings | null>(method, {
            sessionId,
            cwd: this.around.workspace,
            mcpServers: [],
          })) ?? {},
          initialMode,
        );
        session.replayed ||= method === 'session/resume';
        return session;
      } catch (error) {
        if (!(error instanceof RequestError) || failureFromReply(error, '').code === 'notLoggedIn') throw error;
        this.around.log(`${method} failed: ${error.message}`);
      }
    }
    this.sessions.delete(sessionId);
    return undefined;
  }

  private track(sessionId: string): AcpSession {
    const session = new AcpSession(sessionId, new FileSession(this.around.files), this.known?.blindRewrite);
    this.sessions.set(sessionId, session);
    return session;
  }

  private equip(session: AcpSession, offered: OfferedSettings, initialMode?: string): SessionSettings {
    return (session.settings = new SessionSettings(
      this.connection.agent,
      session.id,
      offered,
      this.known?.askingMode ?? initialMode,
    ));
  }

  private async cancel(session: AcpSession, reply: Promise<unknown>): Promise<TurnOutcome> {
    this.connection.agent.notify('session/cancel', { sessionId: session.id }).catch(() => {});
    // Ending the process is the only way to stop an agent that ignores this, or the command that it left running.
    if ((await settlesWithin(reply, CANCEL_DEADLINE_MS)) && !session.hasRunningCommand) return { cancelled: true };
    this.retired = true;
    const notice =
      'The agent may still be running this work. It is ended as soon as its other threads have finished their turns.';
    return { cancelled: true, stoppedEarly: this.users > 1 ? notice : undefined };
  }
}

function outcomeOf({ stopReason, ...rest }: PromptResponse): TurnOutcome {
  const { usage } = rest as Pick<TurnOutcome, 'usage'>;
  const counted = usage && {
    inputTokens: usage.inputTokens,
    outputTokens: usage.outputTokens,
    totalTokens: usage.totalTokens,
  };
  return { cancelled: stopReason === 'cancelled', stoppedEarly: earlyStops[stopReason], usage: counted ?? undefined };
}
