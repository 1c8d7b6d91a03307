import type { Log } from '../../../system/logging/logFile';
import type { Environment, Program } from '../../../system/process/programs';
import type { AgentCommand, AgentOptions, AgentPlace, AgentSession, SessionListener, SignInMethod } from '../agent';
import { TurnFailure } from '../../errors';
import type { AgentSessionRef } from '../../model';
import { AgentConnection, type Timing } from './connection/agentConnection';
import { launch } from '../catalog/launch';
import type { AcpConnection, AcpSession } from './session/acpSession';
import { mayKeepSpare, offerOf, spareSession } from './session/openSession';
import type { Provider } from '../catalog/providers';
import { signIn, signInMethods } from './connection/signIn';
import { ThreadSession } from './session/threadSession';

const COMMANDS_WAIT_MS = 3000;
const usualTiming: Omit<Timing, 'idleMs'> = {
  startMs: 60_000,
  answerMs: 30_000,
  cancelMs: 5000,
  replayQuietMs: 250,
  turnQuietMs: 1500,
  retryQuietMs: 15_000,
};

export interface AcpOptions {
  home: string;
  /** Where an agent runs that is only asked what it offers. */
  folder: () => AgentPlace;
  /** The user's login environment, which may be a recent one unless `fresh`. Called only when an agent is sought or started. */
  environment(fresh: boolean): Promise<Environment>;
  reaper: Program;
  idleMs: number;
  timing?: Partial<Timing>;
  log: Log;
}

interface Slot {
  cwd: string;
  settings: string;
  connection: Promise<AcpConnection>;
  /** It was started only to be asked something after a refused login, which the user may have put right since. */
  followsRefusal: boolean;
}

/** The running agents: one process for each agent and checkout, shared by its threads. */
export class Pool {
  private readonly current = new Map<string, Slot>();
  private readonly all = new Set<Promise<AcpConnection>>();
  /** By agent. */
  readonly latest = new Map<string, AcpConnection>();
  private closed = false;

  constructor(
    private readonly options: AcpOptions,
    private readonly find: (
      providerId: string | undefined,
      fresh: boolean,
    ) => Promise<{ provider: Provider; env: Environment }>,
    private readonly onChange: () => void,
  ) {}

  async connect(providerId?: string, place = this.options.folder(), isForTurn = false): Promise<AcpConnection> {
    const cwd = place.root;
    const { provider, env } = await this.find(providerId, false);
    const key = JSON.stringify([provider.id, cwd]);
    const settings = JSON.stringify(provider);
    let [isRestart, wasRefused] = [false, false];
    for (let slot = this.current.get(key); slot; slot = this.current.get(key)) {
      const connection = await slot.connection.catch(() => undefined);
      wasRefused = connection?.login ? connection.login === 'refused' : slot.followsRefusal;
      if (connection?.retired === false && slot.settings === settings && !(isForTurn && wasRefused)) return connection;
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
    this.current.set(key, { cwd, settings, connection, followsRefusal: wasRefused && !isForTurn });
    return connection;
  }

  session(listener: SessionListener, checkout: AgentPlace): AgentSession {
    return new ThreadSession(listener, providerId => this.connect(providerId, checkout, true));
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

  async discard({ providerId, sessionId, deletable }: AgentSessionRef): Promise<void> {
    const running = (await Promise.allSettled(this.all)).flatMap(result =>
      result.status === 'fulfilled' ? result.value : [],
    );
    const holder = running.find(({ sessions }) => sessions.has(sessionId));
    if (!holder && deletable === false) return;
    const connection = holder ?? (await this.connect(providerId));
    connection.sessions.get(sessionId)?.lost();
    await connection.use(() => connection.close(sessionId, 'delete'));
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

  async signIn(providerId: string | undefined, methodId: string, key?: string): Promise<void> {
    const connection = await this.connect(providerId);
    await connection.use(() => signIn(connection, methodId, key));
    this.onChange();
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.allSettled([...this.all].map(async connection => (await connection).end()));
  }

  private start(
    provider: Provider,
    env: Environment | Promise<Environment>,
    { root: cwd, files }: AgentPlace,
  ): Promise<AcpConnection> {
    const { idleMs, timing, log } = this.options;
    const started = (async () => {
      const launched = await launch(provider, await env, { ...this.options, cwd, files });
      return new AgentConnection<AcpSession>(launched, { ...usualTiming, idleMs, ...timing }, log);
    })();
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
