// What a message that begins with a slash means on DotCraft. The bundled runtime's agents read their own commands.
import type { Command } from '../../protocol/agents';
import type { InputPart, Thread } from '../../protocol/threads';
import type { Transcript } from '../../state/transcript';
import type { AppServerClient } from '../connection/appServerClient';
import { setGoal } from './goals';

export interface CommandResult {
  /** To be sent in the command's place. */
  input?: InputPart[];
  sentAsGoal?: boolean;
  /** For the user. */
  message?: string;
  /** The thread to go on in. */
  thread?: Thread;
  /** The caller is to start a compaction, which takes too long for a message to wait for. */
  compacts?: boolean;
}

/** The skills that are switched on, as commands. */
export async function listSkills(client: AppServerClient): Promise<Command[]> {
  const { skills = [] } = client.capabilities.skillsManagement ? await client.request('skills/list', {}) : {};
  return skills
    .filter(({ name, enabled }) => name && enabled !== false)
    .map(({ name, description, shortDescription }) => ({
      name: `/${name}`,
      description: shortDescription || description,
    }));
}

/** Carries out a slash command. Undefined for any other text. */
export async function executeSlashCommand(
  client: AppServerClient,
  { thread, lastTurnId }: Pick<Transcript, 'thread' | 'lastTurnId'>,
  text: string,
): Promise<CommandResult | undefined> {
  const [, command, rest = ''] = /^(\/\S+)(.*)$/s.exec(text.trim()) ?? [];
  const { threadGoals, manualCompaction, commandManagement } = client.capabilities;
  if (!command || client.isBundled) return undefined;
  if (command === '/compact' && manualCompaction) return { compacts: true };
  if (command === '/goal' && threadGoals) {
    await setGoal(client, thread, rest.trim());
    // A thread that has turns goes on by itself.
    return lastTurnId ? {} : { input: [{ type: 'text', text: rest.trim() }], sentAsGoal: true };
  }
  const isMeant = ({ name }: Command): boolean => name === command;
  if (commandManagement && (await client.request('command/list', {})).commands.some(isMeant))
    return executeOnServer(client, thread.id, command, rest);
  if (!(await listSkills(client)).some(isMeant)) return undefined;
  return { input: [{ type: 'skillRef', name: command.slice(1) }, ...(rest ? [{ type: 'text', text: rest }] : [])] };
}

async function executeOnServer(
  client: AppServerClient,
  threadId: string,
  command: string,
  rest: string,
): Promise<CommandResult> {
  // DotCraft joins the arguments with spaces, so all after the first line goes as one.
  const [firstLine = '', laterLines] = rest.split(/(\r?\n.*)/s);
  const words = [...(firstLine.match(/\S+/g) ?? []), ...(laterLines ? [laterLines] : [])];
  const { message, thread, expandedPrompt } = await client.request('command/execute', {
    threadId,
    command,
    arguments: words,
  });
  return { message, thread, input: expandedPrompt ? [{ type: 'text', text: expandedPrompt }] : undefined };
}
