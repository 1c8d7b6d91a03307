// Conversations that move between a thread and its agent's own command line.
import { randomUUID } from 'node:crypto';
import { pacer } from '../../system/async';
import { removeSecrets } from '../../system/logging/secrets';
import type { AgentHistory, Agents, PastTurn, SessionName, TerminalCommand } from '../agents/agent';
import type { Checkouts } from '../checkouts/checkouts';
import { Refusal, SessionHeld, TurnFailure } from '../errors';
import { describeInput, type AgentSessionRef } from '../model';
import type { ItemBody, Owner, ThreadView } from '../history/model';
import { isHandover } from '../history/handover';
import { nameFrom } from '../text';
import type { Thread } from '../threads/thread';
import type { Threads } from '../threads/threads';
import { markAfter, messageBodies, shownText, stepBodies, turnsAfter } from './pastTurns';

/** A batch is stored in one go, which must not hold up a running stream. */
const BATCH_ITEMS = 200;

const noticeAfter = (count: number): ItemBody => ({
  type: 'systemNotice',
  kind: 'imported',
  text: `${count === 1 ? 'The turn above comes' : `The ${count} turns above come`} from the agent's own history. Changes to files were not recorded there, and cannot be undone.`,
});

/** Stores the end of a replay. Each batch moves the mark, so that an import that was cut off can be finished. */
async function store(thread: Thread, session: SessionName, all: PastTurn[], added: PastTurn[]): Promise<void> {
  const [now, pace] = [new Date().toISOString(), pacer()];
  let batch: Parameters<Thread['record']['addPast']>[0] = [];
  let size = 0;
  const flush = (left: number): void => {
    const mark = markAfter(all, all.length - left, now);
    thread.record.addPast(batch, { ...thread.header.session, ...session, mark, inTerminal: false });
    [batch, size] = [[], 0];
  };
  for (const [index, past] of added.entries()) {
    const bodies: ItemBody[] = messageBodies(past);
    for (const step of past.steps) {
      if (pace.isDue()) await pace.pause();
      bodies.push(...stepBodies(step, thread.checkout.root));
    }
    const left = added.length - index - 1;
    batch.push({
      turn: { id: `turn_${randomUUID()}`, status: 'completed', startedAt: now, completedAt: now },
      bodies: left > 0 ? bodies : [...bodies, noticeAfter(added.length)],
    });
    if ((size += bodies.length) >= BATCH_ITEMS && left > 0) flush(left);
  }
  flush(0);
}

function hasMessage(thread: Thread): (text: string) => boolean {
  let known: Set<string> | undefined;
  const read = (): Set<string> =>
    new Set(thread.endedTurnIds.map(turnId => describeInput(thread.inputOf(turnId) ?? []).trim()));
  return text => (known ??= read()).has(shownText(text));
}

interface Imported {
  threadId: string;
  /** It has yet to be announced. */
  created?: ThreadView;
}

function requireResumable({ header: { session, config }, activity }: Thread): AgentSessionRef {
  if (!session || session.needsHistory || session.providerId !== config.providerId)
    throw new Refusal('invalid', 'Its agent does not have this conversation yet. Send a message first.');
  if (session.isSandboxed || config.sandbox)
    throw new Refusal('invalid', 'A terminal is outside the sandbox. Send a message in another mode first.');
  if (activity.hasBackgroundWork)
    throw new Refusal('turnInProgress', 'Its agent is still working in the background. Wait until that has ended.');
  return session;
}

export class Imports {
  /** By session. */
  private readonly underWay = new Map<string, Promise<Imported>>();

  constructor(private readonly parts: { agents: Agents; threads: Threads; checkouts: Checkouts }) {}

  /** Without those that are, or were, a thread's. */
  async list(providerId: string, mayStart: boolean): ReturnType<AgentHistory['list']> {
    const { conversations, isCurrent } = await (await this.parts.agents.history()).list(providerId, mayStart);
    const taken = this.threadsBySession();
    return {
      conversations: conversations.filter(({ id, title = '' }) => !taken.has(id) && !isHandover(title)),
      isCurrent,
    };
  }

  /** A session that a thread has already gives that thread, brought up to date. */
  async importSession(sessionId: string, providerId: string | undefined, owner: Owner): Promise<Imported> {
    const other = this.underWay.get(sessionId);
    if (other) return { threadId: (await other).threadId };
    const own = this.importOnce(sessionId, providerId, owner).finally(() => this.underWay.delete(sessionId));
    this.underWay.set(sessionId, own);
    return own;
  }

  /** Adds what the thread's session has gained since its mark. To be called from an operation. */
  async catchUp(thread: Thread): Promise<void> {
    const { session } = thread.header;
    if (!session?.mark) return;
    thread.runner.requireIdle("reading its agent's history");
    const { turns } = await (await this.parts.agents.history()).read(session, thread.checkout);
    const added = turnsAfter(turns, session.mark, hasMessage(thread));
    await store(thread, session, turns, added);
    thread.announce(added.length > 0 ? 'historyChanged' : 'configured');
  }

  /** The same ahead of a message, which is held back only by what would fail its turn and then pass. */
  catchUpIfPossible(thread: Thread): Promise<void> {
    return this.catchUp(thread).catch((error: unknown) => {
      if (error instanceof SessionHeld || !(error instanceof Refusal || error instanceof TurnFailure)) throw error;
    });
  }

  /** Hands the thread's session to the agent's own command line. To be called from an operation. */
  async leaveForTerminal(thread: Thread): Promise<TerminalCommand> {
    thread.record.requireUnarchived();
    thread.checkout.requireExists();
    thread.runner.requireIdle('going on in a terminal');
    const session = requireResumable(thread);
    const history = await this.parts.agents.history();
    const command = await history.release(session, thread.checkout);
    if (session.mark) await this.catchUp(thread);
    else await store(thread, session, (await history.read(session, thread.checkout)).turns, []);
    thread.record.addPast([], { ...session, ...thread.header.session, inTerminal: true });
    thread.announce('configured');
    return command;
  }

  private async importOnce(sessionId: string, providerId: string | undefined, owner: Owner): Promise<Imported> {
    const { agents, threads, checkouts } = this.parts;
    const owners = this.threadsBySession();
    // One that is a thread is in no list, where a client could have completed the start of its id.
    const alike = [...owners].filter(([id]) => id.startsWith(sessionId));
    const earlier = owners.get(sessionId) ?? (!providerId && alike.length === 1 ? alike[0]?.[1] : undefined);
    if (earlier) {
      await threads.operate(earlier, thread => this.catchUp(thread));
      return { threadId: earlier };
    }
    if (!providerId)
      throw new Refusal(
        'invalid',
        `No agent lists a conversation "${sessionId}" here. If one has it, name that agent.`,
      );
    const session = { providerId, sessionId };
    const { title, turns } = await (await agents.history()).read(session, checkouts.folder);
    const name = nameFrom(removeSecrets(title ?? turns.find(({ text }) => text)?.text ?? ''));
    const imported = { importedSessionId: sessionId, isAutoNamed: true };
    const threadId = threads.createUnannounced(owner, { providerId }, name, { imported }).header.id;
    return threads.operate(threadId, async thread => {
      await store(thread, session, turns, turns);
      return { threadId, created: thread.view };
    });
  }

  private threadsBySession(): Map<string, string> {
    const summaries = this.parts.threads.summaries();
    return new Map(summaries.flatMap(({ id, sessionIds = [] }) => sessionIds.map(sessionId => [sessionId, id])));
  }
}
