// The ways to get a session from a running agent.
import { setTimeout as sleep } from 'node:timers/promises';
import { RequestError, type InitializeResponse } from '@agentclientprotocol/sdk';
import type { AgentOptions } from '../../agent';
import { TurnFailure } from '../../../errors';
import type { AgentSessionRef } from '../../../model';
import type { AgentConnection } from '../connection/agentConnection';
import { AcpSession, type AcpConnection } from './acpSession';
import { AUTH_REQUIRED, isGone, METHOD_NOT_FOUND, reasonOf, refuseIfHeld } from '../failures';
import { leftOut } from '../../catalog/mcpServers';
import type { OfferedSettings } from './sessionSettings';

function openingOf(
  { launched, quirks, name }: AcpConnection,
  hello: InitializeResponse,
): { params: object; notices: string[] } {
  const notices = [...launched.notices];
  const servers = launched.mcpServers.filter(server => {
    if (!('url' in server) || hello.agentCapabilities?.mcpCapabilities?.[server.type]) return true;
    notices.push(leftOut(server.name, `${name} takes no ${server.type} servers`));
    return false;
  });
  return { params: { cwd: launched.cwd, mcpServers: servers, _meta: quirks?.sessionMeta }, notices };
}

async function createSession(connection: AcpConnection): Promise<AcpSession> {
  const { params, notices } = openingOf(connection, await connection.hello);
  const reply = await connection.request<OfferedSettings & { sessionId: string }>('session/new', params);
  const session = new AcpSession(reply.sessionId, connection, notices);
  session.settings.take(reply);
  connection.add(session);
  connection.offered = session.offer;
  return session;
}

/** Opens a session ahead of need, if there is none. */
export function spareSession(connection: AcpConnection): Promise<AcpSession> {
  const spare = (connection.spare ??= createSession(connection));
  spare.catch(() => connection.spare === spare && (connection.spare = undefined));
  return spare;
}

export function newSession(connection: AcpConnection): Promise<AcpSession> {
  const session = spareSession(connection);
  connection.spare = undefined;
  return session;
}

/** Whether a session that is never used can be kept out of the agent's history at no cost. */
export const mayKeepSpare = async ({ quirks, hello }: AcpConnection): Promise<boolean> =>
  quirks?.dropsEmptySessions ?? !!(await hello).agentCapabilities?.sessionCapabilities?.delete;

/** Only a session tells what an agent offers. */
export async function offerOf(connection: AcpConnection): Promise<AgentOptions> {
  if (connection.offered) return connection.offered;
  if ((await mayKeepSpare(connection)) || !connection.quirks?.deleteSession)
    return (await spareSession(connection)).offer;
  const { id, offer } = await newSession(connection);
  await connection.close(id, 'delete');
  return offer;
}

/** Undefined if the agent has no such session. Throws where it only failed to say. */
async function tryRestore(
  connection: AcpConnection,
  { sessionId, initialMode, hasSubAgents }: AgentSessionRef,
): Promise<AcpSession | undefined> {
  const hello = await connection.hello;
  const { sessionCapabilities, loadSession } = hello.agentCapabilities ?? {};
  const { params, notices } = openingOf(connection, hello);
  let unclear: Error | undefined;
  const mayResume = sessionCapabilities?.resume && !(hasSubAgents && connection.quirks?.resumesWithoutSubAgents);
  for (const method of [mayResume && 'session/resume', loadSession && 'session/load']) {
    if (!method) continue;
    const session = new AcpSession(sessionId, connection, notices, initialMode);
    connection.add(session);
    try {
      session.settings.take(
        (await connection.request<OfferedSettings | null>(
          method,
          { sessionId, ...params },
          connection.timing.startMs,
        )) ?? {},
      );
      // A load that replays nothing has found nothing.
      if (method === 'session/resume' || (await session.replayEnds())) return session;
      await connection.close(sessionId, 'close');
      return undefined;
    } catch (error) {
      connection.sessions.delete(sessionId);
      if (!(error instanceof RequestError) || error.code === AUTH_REQUIRED) throw error;
      connection.log(`${method} failed: ${reasonOf(error)}`);
      refuseIfHeld(error, connection);
      // Some agents advertise a method and then refuse it.
      if (error.code === METHOD_NOT_FOUND) continue;
      unclear = isGone(error) ? undefined : error;
    }
  }
  if (unclear) throw unclear;
  return undefined;
}

/** False if the sign-in that the agent has asked for is really needed. */
export async function unlockRestoring(connection: AgentConnection): Promise<boolean> {
  const authenticate = (methodId: string): Promise<unknown> => connection.request('authenticate', { methodId });
  return !!(await connection.quirks?.unlockRestoring?.({ ...connection.launched, authenticate }));
}

/** A restore failed twice, for a reason that may pass. */
export class RestoreFailure extends TurnFailure {}

/** Undefined when the session is gone. */
export async function restoreSession(
  connection: AcpConnection,
  earlier: AgentSessionRef,
): Promise<AcpSession | undefined> {
  const { timing, name } = connection;
  try {
    return await tryRestore(connection, earlier);
  } catch (error) {
    if (!(error instanceof RequestError) || !connection.isAlive) throw error;
    if (error.code !== AUTH_REQUIRED) await sleep(timing.replayQuietMs);
    else if (!(await unlockRestoring(connection))) throw error;
  }
  try {
    return await tryRestore(connection, earlier);
  } catch (error) {
    if (!(error instanceof RequestError) || error.code === AUTH_REQUIRED || !connection.isAlive) throw error;
    if (earlier.restoreFailed) return undefined;
    connection.retire();
    throw new RestoreFailure(
      'agentCrashed',
      `${name} could not restore this conversation (${reasonOf(error)}). Send again to try once more. If that fails too, it gets the conversation as text.`,
    );
  }
}
