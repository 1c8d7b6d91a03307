import type { ListSessionsResponse } from '@agentclientprotocol/sdk';
import type { AgentConnection, HostedSession } from '../connection/agentConnection';

/** For an agent that names its sessions, but tells of that only in their list. */
export async function listedTitle(
  connection: Pick<AgentConnection<HostedSession>, 'quirks' | 'launched' | 'request'>,
  id: string,
): Promise<string | undefined> {
  const untitled = connection.quirks?.listsUntitledAs;
  if (!untitled) return undefined;
  const { cwd } = connection.launched;
  const { sessions } = await connection.request<ListSessionsResponse>('session/list', { cwd }, 'none');
  const title = sessions.find(({ sessionId }) => sessionId === id)?.title;
  return title && !untitled.test(title) ? title : undefined;
}
