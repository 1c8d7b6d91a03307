import type { Log } from '../../../system/logging/logFile';
import type { Environment, Program } from '../../../system/process/programs';
import {
  placeFor,
  type AgentCommand,
  type AgentOptions,
  type AgentPlace,
  type AgentSession,
  type SessionListener,
  type SessionName,
  type SignInInput,
  type SignInMethod,
} from '../agent';
import { Refusal, TurnFailure } from '../../errors';
import type { AgentSessionRef, Question } from '../../model';
import type { OnBlocked } from '../../sandbox/model';
import { AgentConnection, defaultTiming, type HostedSession, type Timing } from './connection/agentConnection';
import type { Catalog } from '../catalog/catalog';
import { launch, stampOf } from '../catalog/launch';
import type { AcpConnection, AcpSession } from './session/acpSession';
import { mayKeepSpare, offerOf, spareSession } from './session/openSession';
import type { Provider } from '../catalog/providers';
import { SignInAttempt, signInMethods } from './connection/signIn';
import { ThreadSession } from './session/threadSession';

const COMMANDS_WAIT_MS = 3000;

export interface AcpOptions {
  home: string;
  /** Where an agent runs that is only asked what it offers. */
  folder: () => AgentPlace;
  /** The user's login environment, which may be a recent one unless `fresh`. Called only when an agent is sought or started. */
  environment(fresh: boolean): Promise<Environment>;
  reaper: Program;
  timing?: Partial<Timing>;
  log: Log;
}

interface Slot {
  cwd: string;
  connection: Promise<AcpConnection>;
  /** It was started only to be asked something after a refused login, which the user may have put right since. */
  followsRefusal: boolean;
}

const keyOf = (providerId: string, { root, isSandboxed }: AgentPlace): string =>
  JSON.stringify([providerId, root, !!isSandboxed]);

/** The running agents: one process for each agent and checkout, and another in its sandbox, shared by its threads. */
export class Pool {
  private readonly current = new Map<string, Slot>();
  private readonly all = new Set<Promise<AcpConnection>>();
  /** Those that serve no thread. */
  private readonly temporary = new Set<Promise<AgentConnection>>();
  /** Those that wait for an answer, by agent. */
  private readonly signIns = new Map<string | undefined, SignInAttempt>();
  /** By agent. */
  readonly latest = new Map<string, AcpConnection>();
  private closed = false;

  constructor(
    private readonly options: AcpOptions,
    private readonly catalog: Catalog,
    private readonly onChange: () => void,
  ) {}

  async find(providerId: string | undefined, fresh = false): Promise<{ provider: Provider; env: Environment }> {
    const env = await this.options.environment(fresh);
    return { provider: this.catalog.find(providerId, env), env };
  }

  async connect(providerId?: string, place = this.options.folder(), isForTurn = false): Promise<AcpConnection> {
    const cwd = place.root;
    const { provider, env } = await this.find(providerId);
    const key = keyOf(provider.id, place);
    const stamp = isForTurn && stampOf(place, await place.surroundings.addTo(env));
    let [isRestart, wasRefused] = [false, false];
    for (let slot = this.current.get(key); slot; slot = this.current.get(key)) {
      const connection = await slot.connection.catch(() => undefined);
      wasRefused = connection?.login ? connection.login === 'refused' : slot.followsRefusal;
      const isAsConfigured = JSON.stringify(connection?.launched.provider) === JSON.stringify(provider);
      const isOutdated = isForTurn && (wasRefused || connection?.launched.stamp !== stamp);
      if (connection?.retired === false && isAsConfigured && !isOutdated) return connection;
      connection?.retire();
      if (this.current.get(key) === slot) this.current.delete(key);
      isRestart = true;
    }
    if (this.closed) throw new TurnFailure('agentCrashed', 'The runtime is stopping.');
    // The user may have put a key into their profile since the last process failed.
    const connection = this.start(
      provider,
      isRestart ? this.find(provider.id, true).then(found => found.env) : env,
      place,
    );
    this.current.set(key, { cwd, connection, followsRefusal: wasRefused && !isForTurn });
    return connection;
  }

  /** Unlike `connect`, it starts nothing. */
  async running(providerId: string, place: AgentPlace): Promise<AcpConnection | undefined> {
    const connection = await this.current.get(keyOf(providerId, place))?.connection.catch(() => undefined);
    return connection?.retired ? undefined : connection;
  }

  /** Works in a process that serves no thread, and has ended when this settles. */
  async inOwnProcess<T>(
    providerId: string,
    place: AgentPlace,
    work: (connection: AgentConnection) => Promise<T>,
  ): Promise<T> {
    const { provider, env } = await this.find(providerId);
    if (this.closed) throw new TurnFailure('agentCrashed', 'The runtime is stopping.');
    // It is never prompted, and making an agent ask can take seconds.
    const quirks = provider.quirks && { ...provider.quirks, makeAsk: undefined };
    const started = this.launch({ ...provider, quirks }, env, place);
    this.temporary.add(started);
    try {
      const connection = await started;
      return await connection.use(() => work(connection)).finally(() => connection.end());
    } finally {
      this.temporary.delete(started);
    }
  }

  /** Closing a session is not enough: Codex keeps its lock on it, and Gemini CLI and Qwen Code close none. */
  async letGo({ providerId, sessionId }: SessionName, { root }: AgentPlace): Promise<void> {
    for (const connection of await this.started()) {
      const { provider, cwd } = connection.launched;
      if (provider.id !== providerId || cwd !== root) continue;
      connection.sessions.get(sessionId)?.lost();
      await connection.close(sessionId, 'close');
      connection.retire();
      await connection.endIfRetired();
    }
  }

  session(listener: SessionListener, checkout: AgentPlace): AgentSession {
    return new ThreadSession(listener, settings =>
      this.connect(settings.providerId, placeFor(checkout, settings), true),
    );
  }

  async offer(providerId?: string, session?: AgentSessionRef, place?: AgentPlace): Promise<AgentOptions> {
    const connection = await this.connect(providerId, place);
    return connection.sessions.get(session?.sessionId ?? '')?.offer ?? connection.use(() => offerOf(connection));
  }

  async commands(providerId?: string, place?: AgentPlace): Promise<AgentCommand[]> {
    const connection = await this.connect(providerId, place);
    return connection.use(() => offerOf(connection).then(() => connection.commands(COMMANDS_WAIT_MS)));
  }

  async warm(providerId: string | undefined, checkout: AgentPlace): Promise<void> {
    const connection = await this.connect(providerId, checkout);
    await connection.use(async () => {
      if (await mayKeepSpare(connection)) await spareSession(connection);
    });
  }

  async discard(session: AgentSessionRef, how: 'close' | 'delete'): Promise<void> {
    const { providerId, sessionId, deletable, isSandboxed: sandbox } = session;
    const holder = (await this.started()).find(({ sessions }) => sessions.has(sessionId));
    if (!holder && (deletable === false || how === 'close')) return;
    const connection = holder ?? (await this.connect(providerId, placeFor(this.options.folder(), { sandbox })));
    connection.sessions.get(sessionId)?.lost();
    await connection.use(() => connection.close(sessionId, how));
  }

  async leave(checkout: string): Promise<void> {
    const there = [...this.current].filter(([, { cwd }]) => cwd === checkout);
    for (const [key] of there) this.current.delete(key);
    await Promise.allSettled(there.map(async ([, { connection }]) => (await connection).end()));
  }

  async signInMethods(providerId?: string): Promise<{ providerId: string; methods: SignInMethod[] }> {
    const connection = await this.connect(providerId);
    return {
      providerId: connection.launched.provider.id,
      methods: await connection.use(() => signInMethods(connection)),
    };
  }

  async signIn(
    providerId: string | undefined,
    methodId: string,
    { key, answers }: SignInInput,
  ): Promise<Question[] | undefined> {
    const attempt = answers
      ? this.signIns.get(providerId)
      : new SignInAttempt(await this.connect(providerId), methodId, key);
    if (!attempt) throw new Refusal('invalid', 'No sign-in is waiting for an answer.');
    this.signIns.delete(providerId);
    const questions = await attempt.next(answers);
    if (questions) this.signIns.set(providerId, attempt);
    else this.onChange();
    return questions;
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.allSettled([...this.all, ...this.temporary].map(async connection => (await connection).end()));
  }

  private async started(): Promise<AcpConnection[]> {
    return (await Promise.allSettled(this.all)).flatMap(result => (result.status === 'fulfilled' ? result.value : []));
  }

  private async launch<Session extends HostedSession>(
    provider: Provider,
    env: Environment | Promise<Environment>,
    place: AgentPlace,
  ): Promise<AgentConnection<Session>> {
    const { timing, log } = this.options;
    const started: { connection?: AgentConnection<Session> } = {};
    const onBlocked: OnBlocked = (...refusal) => started.connection?.blocked(...refusal);
    const launched = await launch(provider, await env, place, { ...this.options, onBlocked });
    return (started.connection = new AgentConnection<Session>(launched, { ...defaultTiming, ...timing }, log));
  }

  private start(
    provider: Provider,
    env: Environment | Promise<Environment>,
    place: AgentPlace,
  ): Promise<AcpConnection> {
    const started = this.launch<AcpSession>(provider, env, place);
    const watch = async (connection: AcpConnection): Promise<void> => {
      const warning = this.latest.get(provider.id)?.approvalWarning;
      this.latest.set(provider.id, connection);
      await connection.hello.catch(() => {});
      if (connection.approvalWarning !== warning) this.onChange();
      await connection.exited;
    };
    this.all.add(started);
    void started.then(watch, () => {}).finally(() => this.all.delete(started));
    return started;
  }
}
