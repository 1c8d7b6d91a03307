import { RequestError, type ListSessionsResponse } from '@agentclientprotocol/sdk';
import { samePath } from '../../../../system/fs/paths';
import { removeSecrets } from '../../../../system/logging/secrets';
import { Refusal } from '../../../errors';
import { nameFrom } from '../../../text';
import type { AgentHistory, AgentPlace, PastConversation, SessionName, TerminalCommand } from '../../agent';
import { ownArgs, programOf } from '../../catalog/launch';
import { ownEnv } from '../../catalog/trust';
import type { AgentConnection } from '../connection/agentConnection';
import { AUTH_REQUIRED, isGone, reasonOf, refuseIfHeld } from '../failures';
import { asList, asText, at } from '../loose';
import type { AcpOptions, Pool } from '../pool';
import { unlockRestoring } from '../session/openSession';
import { Replay } from './replay';

const MAX_PAGES = 100;

async function listedBy(connection: AgentConnection): Promise<PastConversation[]> {
  const { agentCapabilities: can } = await connection.hello;
  const { cwd, env } = connection.launched;
  if (!can?.loadSession) return [];
  if (!can.sessionCapabilities?.list) return (await connection.quirks?.storedConversations?.(env, cwd)) ?? [];
  const all: PastConversation[] = [];
  let cursor: string | null | undefined;
  // Codex filters each page by folder, so an empty page is not the last.
  for (let pages = 0; pages === 0 || (cursor && pages < MAX_PAGES); pages++) {
    const page: ListSessionsResponse = await connection.request('session/list', { cwd, cursor });
    for (const session of asList(page.sessions)) {
      const [id, place, title, updatedAt] = ['sessionId', 'cwd', 'title', 'updatedAt'].map(key =>
        asText(at(session, key)),
      );
      // One that this process has open is a thread's, or is kept ready for the next thread.
      if (id && samePath(place ?? cwd, cwd) && !connection.sessions.has(id)) all.push({ id, title, updatedAt });
    }
    cursor = page.nextCursor === cursor ? undefined : page.nextCursor;
  }
  return all;
}

/** Newest first, each once, and with a title that fits on a line. */
function tidied(all: PastConversation[]): PastConversation[] {
  const timeOf = ({ updatedAt = '' }: PastConversation): number => Date.parse(updatedAt) || 0;
  const latest = new Map(all.toSorted((a, b) => timeOf(a) - timeOf(b)).map(one => [one.id, one]));
  return [...latest.values()]
    .sort((a, b) => timeOf(b) - timeOf(a))
    .map(one => ({
      id: one.id,
      title: nameFrom(removeSecrets(one.title ?? '')),
      updatedAt: timeOf(one) ? new Date(timeOf(one)).toISOString() : undefined,
    }));
}

async function replayOf(connection: AgentConnection, sessionId: string): Promise<Replay> {
  const { name, launched, timing } = connection;
  if (!(await connection.hello).agentCapabilities?.loadSession)
    throw new Refusal('unsupported', `${name} cannot replay its conversations.`);
  const replay = new Replay(sessionId, connection);
  const load = (): Promise<unknown> =>
    connection.request('session/load', { sessionId, cwd: launched.cwd, mcpServers: [] }, timing.startMs);
  connection.add(replay);
  try {
    await load().catch(async (error: unknown) => {
      if (at(error, 'code') !== AUTH_REQUIRED || !(await unlockRestoring(connection))) throw error;
      await load();
    });
    await connection.replayEnds(() => replay.heard);
  } catch (error) {
    if (!(error instanceof RequestError) || error.code === AUTH_REQUIRED) throw error;
    refuseIfHeld(error, connection);
    if (!isGone(error))
      throw new Refusal('invalid', `${name} could not load the conversation "${sessionId}": ${reasonOf(error)}.`);
  }
  if (!connection.isAlive) throw new Error('The agent has ended.');
  if (replay.turns.length === 0) throw new Refusal('invalid', `${name} has no conversation "${sessionId}" here.`);
  return replay;
}

/** A replay has a process of its own, so that it holds up no thread, and leaves no lock on the session. */
export class AcpHistory implements AgentHistory {
  /** By agent. */
  private readonly listed = new Map<string, PastConversation[]>();

  constructor(
    private readonly pool: Pool,
    private readonly options: AcpOptions,
  ) {}

  async list(providerId: string, mayStart: boolean): ReturnType<AgentHistory['list']> {
    const found = await this.ask(providerId, mayStart);
    if (found) this.listed.set(providerId, tidied(found));
    return { conversations: this.listed.get(providerId) ?? [], isCurrent: !!found };
  }

  async read({ providerId, sessionId }: SessionName, place: AgentPlace): ReturnType<AgentHistory['read']> {
    const { title, turns } = await this.pool.inOwnProcess(providerId, place, connection =>
      replayOf(connection, sessionId),
    );
    return { title: this.listed.get(providerId)?.find(({ id }) => id === sessionId)?.title ?? title, turns };
  }

  async release(session: SessionName, place: AgentPlace): Promise<TerminalCommand> {
    const { provider, env } = await this.pool.find(session.providerId);
    const { quirks, displayName } = provider;
    if (!quirks?.resumeArgs)
      throw new Refusal('unsupported', `${displayName} has no known command that resumes a conversation.`);
    await this.pool.letGo(session, place);
    const { variables } = await place.surroundings.addTo(env);
    return {
      command: programOf(provider, env, this.options.home),
      args: [...ownArgs(provider, quirks), ...quirks.resumeArgs(session.sessionId)],
      env: { PATH: env.PATH ?? '', ...variables, ...ownEnv(provider, place.root === this.options.folder().root) },
    };
  }

  private async ask(providerId: string, mayStart: boolean): Promise<PastConversation[] | undefined> {
    const folder = this.options.folder();
    const { provider, env } = await this.pool.find(providerId);
    const { quirks } = provider;
    if (quirks?.storedConversations) return quirks.storedConversations({ ...env, ...provider.env }, folder.root);
    const running = await this.pool.running(providerId, folder);
    if (running) return running.use(() => listedBy(running));
    return mayStart ? this.pool.inOwnProcess(providerId, folder, listedBy) : undefined;
  }
}
