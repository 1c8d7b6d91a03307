import pLimit from 'p-limit';
import { unlessAborted, watchIdle } from '../../../../system/async';
import type {
  AgentSession,
  AgentSettings,
  Handover,
  ModeEffect,
  SessionListener,
  TurnOutcome,
  TurnRequest,
} from '../../agent';
import { TurnFailure } from '../../../errors';
import type { AgentSessionRef, Input } from '../../../model';
import type { AcpConnection, AcpSession } from './acpSession';
import { newSession, RestoreFailure, restoreSession } from './openSession';
import { isSlashCommand, promptContent } from '../translate/promptContent';
import { sandboxBriefing } from '../translate/sandboxed';

/** An agent may never say that its background work has ended. That keeps a session for this many idle periods. */
const BACKGROUND_PERIODS = 72;

/** A thread's session across its agent's processes: restored when it is needed, and closed when it is idle. */
export class ThreadSession implements AgentSession {
  private live?: AcpSession;
  private needsHistory = false;
  /** The agent has not been told that it has entered or left the sandbox. */
  private needsBriefing = false;
  private wanted: AgentSettings = {};
  private idle?: { touch(): void; stop(): void };
  /** A preparation that was stopped goes on, and the next one builds on it. */
  private readonly preparing = pLimit(1);
  private readonly injections = pLimit(1);

  constructor(
    private readonly listener: SessionListener,
    private readonly connect: (settings: AgentSettings) => Promise<AcpConnection>,
  ) {}

  get isOpen(): boolean {
    return !!this.live || this.preparing.activeCount > 0;
  }

  get hasBackgroundWork(): boolean {
    return !!this.live?.hasBackgroundWork;
  }

  async prompt(request: TurnRequest, interrupt: AbortSignal): Promise<TurnOutcome> {
    this.wanted = request;
    const prepared = this.preparing(() => this.prepare(request));
    void prepared.catch(() => {}).then(() => interrupt.aborted && this.listener.stateChanged());
    const session = await unlessAborted(prepared, interrupt);
    if (!session) return { cancelled: true, unsent: true };
    return this.working(session, async () => {
      const hello = await session.connection.hello;
      // An agent takes a message for a command only if it starts with one.
      const history = this.needsHistory && !isSlashCommand(request.input) ? request.history() : '';
      const briefing =
        this.needsBriefing && !isSlashCommand(request.input) ? [sandboxBriefing(session.isSandboxed)] : [];
      const content = await promptContent(
        [...request.input, ...briefing],
        history,
        session,
        hello.agentCapabilities?.promptCapabilities,
      );
      await unlessAborted(
        this.preparing(() => this.applyWanted(session)),
        interrupt,
      );
      if (interrupt.aborted || !this.isWhereWanted(session)) return { cancelled: true, unsent: true };
      if (briefing.length > 0) this.needsBriefing = false;
      const { provider } = session.connection.launched;
      const deletable = !!(
        hello.agentCapabilities?.sessionCapabilities?.delete ?? session.connection.quirks?.deleteSession
      );
      const ref = {
        providerId: provider.id,
        sessionId: session.id,
        initialMode: session.settings.defaultMode,
        deletable,
        ...(session.isSandboxed && { isSandboxed: true }),
      };
      const needsHistory = this.needsHistory && (!!history || (isSlashCommand(request.input) && !!request.history()));
      this.listener.session(
        { ...ref, ...(needsHistory && { needsHistory }) },
        handoverFor(request.session, ref, needsHistory),
      );
      try {
        const outcome = await session.prompt(content, this.listener, interrupt);
        const { silentCommandNotice } = session.connection.quirks ?? {};
        if (silentCommandNotice && isSlashCommand(request.input) && !session.hasAnswered && !outcome.cancelled)
          this.listener.notice(silentCommandNotice);
        return outcome;
      } finally {
        this.needsHistory = needsHistory && !(history && session.hasAnswered);
        if (needsHistory && !this.needsHistory) this.listener.session(ref);
      }
    });
  }

  async follow(interrupt: AbortSignal): Promise<TurnOutcome> {
    const { live } = this;
    return live ? this.working(live, () => live.follow(interrupt)) : { cancelled: false };
  }

  inject(input: Input[]): Promise<boolean> | undefined {
    const { live } = this;
    // An agent takes a command only as a prompt.
    if (!live?.takesSteering || isSlashCommand(input)) return undefined;
    return this.injections(async () => {
      const can = (await live.connection.hello).agentCapabilities?.promptCapabilities;
      return live.steer(await promptContent(input, '', live, can));
    });
  }

  stopSubAgent(id: string): boolean {
    return !!this.live?.stopSubAgent(id);
  }

  async configure(settings: AgentSettings): Promise<ModeEffect | undefined> {
    // A change of agent waits for the next prompt.
    if (this.wanted.providerId && settings.providerId !== this.wanted.providerId) return undefined;
    this.wanted = settings;
    return this.preparing(async () => {
      const { live } = this;
      if (!live) return undefined;
      if (!this.isWhereWanted(live)) return { needsNewPrompt: live.isWorking };
      await live.connection.use(() => this.applyWanted(live));
      return live.modeEffect;
    });
  }

  private isWhereWanted({ isSandboxed }: AcpSession): boolean {
    return isSandboxed === !!this.wanted.sandbox;
  }

  private async working(session: AcpSession, work: () => Promise<TurnOutcome>): Promise<TurnOutcome> {
    try {
      return await session.connection.use(work);
    } finally {
      this.idle?.touch();
      if (session.isSandboxed) session.connection.launched.homes.keepLogin();
      if (session.isAbandoned) await this.release();
    }
  }

  private async prepare(request: TurnRequest): Promise<AcpSession> {
    const { session: earlier, sandbox = false } = request;
    const connection = await this.connect(request);
    const { live } = this;
    // Background work stays in the process that has it.
    const staysBehind =
      live?.hasBackgroundWork &&
      live.isSandboxed === sandbox &&
      live.connection.launched.provider.id === connection.launched.provider.id;
    if (live?.connection.isAlive && (live.connection === connection || staysBehind)) return live;
    return connection.use(async () => {
      await this.release();
      const { provider, homes } = connection.launched;
      const isOwn = earlier?.providerId === provider.id;
      const hasMoved = isOwn && !!earlier.isSandboxed !== sandbox;
      // It may go on running, and would have the conversation as it was if the thread came back.
      if (hasMoved && live && ![...live.connection.sessions.values()].some(({ hasThread }) => hasThread)) {
        live.connection.retire();
        await live.connection.endIfRetired();
      }
      const isThere = isOwn && (!hasMoved || homes.carry(earlier.sessionId, sandbox ? 'in' : 'out'));
      const restored = isThere ? await this.restore(connection, earlier) : undefined;
      this.needsBriefing = restored ? hasMoved : sandbox;
      this.needsHistory = !restored || !!earlier?.needsHistory;
      return this.keep(restored ?? (await newSession(connection)));
    });
  }

  private async restore(connection: AcpConnection, earlier: AgentSessionRef): Promise<AcpSession | undefined> {
    try {
      return await restoreSession(connection, earlier);
    } catch (error) {
      if (error instanceof RestoreFailure) this.listener.session({ ...earlier, restoreFailed: true });
      throw error;
    }
  }

  private async applyWanted(session: AcpSession): Promise<void> {
    try {
      for (let applied: AgentSettings | undefined; applied !== this.wanted;)
        await session.settings.apply((applied = this.wanted));
    } catch (error) {
      // The picker must not go on showing a mode that the agent has refused.
      const { modeInForce } = session.settings;
      if (modeInForce && error instanceof TurnFailure && error.code === 'unsupported')
        this.listener.modeChanged(modeInForce);
      throw error;
    }
  }

  private keep(session: AcpSession): AcpSession {
    let periods = 0;
    const isBusy = (): boolean => {
      periods = session.isWorking || !session.hasBackgroundWork ? 0 : periods + 1;
      return (
        session.isWorking ||
        this.preparing.activeCount > 0 ||
        (session.hasBackgroundWork && periods < BACKGROUND_PERIODS)
      );
    };
    this.idle = watchIdle(
      session.connection.timing.idleMs,
      isBusy,
      () => void this.preparing(() => this.release()).then(() => this.listener.stateChanged()),
    );
    session.belongTo(() => this.live === session && this.drop());
    return (this.live = session);
  }

  private drop(): void {
    this.idle?.stop();
    this.live = undefined;
    this.listener.stateChanged();
  }

  private async release(): Promise<void> {
    const session = this.live;
    if (!session) return;
    session.lost();
    await session.connection.close(session.id, 'close');
    await session.connection.endIfRetired();
  }
}

function handoverFor(
  earlier: AgentSessionRef | undefined,
  now: AgentSessionRef,
  needsHistory: boolean,
): Handover | undefined {
  const isNew = earlier?.sessionId !== now.sessionId || !earlier.needsHistory;
  if (!earlier || !needsHistory || !isNew) return undefined;
  if (earlier.providerId !== now.providerId) return 'contextHandoff';
  return !earlier.isSandboxed === !now.isSandboxed ? 'contextLost' : 'contextMoved';
}
