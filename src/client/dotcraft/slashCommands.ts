import type { ResultOf } from '../../protocol/clientRequests';
import type { AppServerClient } from '../connection/appServerClient';

/** Has DotCraft carry out a slash command. Undefined for any other text, and where the agent reads its own commands. */
export async function executeSlashCommand(
  client: AppServerClient,
  threadId: string,
  text: string,
): Promise<ResultOf<'command/execute'> | undefined> {
  // DotCraft joins the arguments with spaces, so all after the first line goes as one.
  const [firstLine = '', rest] = text.trim().split(/(\r?\n.*)/s);
  const [command = '', ...words] = [...firstLine.trim().split(/\s+/), ...(rest ? [rest] : [])];
  if (!command.startsWith('/') || client.isBundled || !client.capabilities.commandManagement) return undefined;
  const { commands } = await client.request('command/list', {});
  if (!commands.some(({ name }) => name === command)) return undefined;
  return client.request('command/execute', { threadId, command, arguments: words });
}
