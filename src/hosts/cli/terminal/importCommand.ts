import type { AgentConversations, Importable } from '../../../client/threads/agentConversations';
import type { Conversations } from '../../../client/threads/conversations';
import { errorMessage } from '../../../system/errors';
import { command, JSON_FLAG } from '../command';
import { harmlessLine } from './harmless';
import { byPrefix, shortId } from './ids';
import { counted, err, out } from './output';
import { age } from './threadCommands';
import { openWorkspace, requireBundled } from './workspaceLink';

/** Gives whether every agent has answered. */
function reportFailures({ listings }: AgentConversations): boolean {
  const failed = listings.filter(({ state }) => state === 'failed');
  for (const { agent, error } of failed) err.line(`${agent.id} listed nothing: ${errorMessage(error)}`, 'yellow');
  return failed.length === 0;
}

const lineOf = ({ id, agent, updatedAt, title = 'Untitled conversation' }: Importable): string =>
  harmlessLine(`${id.padEnd(36)}  ${agent.id.padEnd(9)}${age(updatedAt).padStart(4)}  ${title}`);

async function list(importable: AgentConversations, only: string | undefined, json?: boolean): Promise<number> {
  const printed = new Set<string>();
  // Each agent's are printed as soon as it has answered.
  importable.on('change', () => {
    for (const conversation of json ? [] : importable.all) {
      const key = `${conversation.agent.id} ${conversation.id}`;
      if (!printed.has(key)) out.line(lineOf(conversation));
      printed.add(key);
    }
  });
  await importable.refresh({ start: true, only });
  const { all, listings } = importable;
  if (json)
    out.json(all.map(({ id, agent, title = null, updatedAt = null }) => ({ id, agent: agent.id, title, updatedAt })));
  const isWhole = reportFailures(importable);
  if (!json && isWhole && all.length === 0) out.line('The agents have no conversation here that is not a thread yet.');
  return isWhole || listings.some(({ state }) => state === 'listed') ? 0 : 1;
}

/** A listed conversation is found by the start of its id. Any other takes its whole id, and its agent unless a thread has it. */
async function find(
  { importable }: Conversations,
  session: string,
  only: string | undefined,
): Promise<{ providerId?: string; sessionId: string }> {
  const isListed = (): boolean => importable.all.some(({ id }) => id.startsWith(session));
  await importable.refresh({ only });
  if (!importable.all.some(({ id }) => id === session)) await importable.refresh({ start: true, only });
  if (!isListed()) return { providerId: only, sessionId: session };
  const { agent, id } = byPrefix(importable.all, session, 'conversation');
  return { providerId: agent.id, sessionId: id };
}

export const importCommand = command({
  summary: "Make a thread of a conversation in an agent's own history",
  operands: { session: 'optional' },
  flags: { agent: { value: 'NAME', help: 'Ask only this agent.' }, ...JSON_FLAG },
  details: `Without SESSION, it lists this folder's conversations that are not threads yet.
SESSION is an id, or its start. One that its agent does not list takes its
whole id and --agent. Importing one again gives the same thread.`,
  examples: ['import', 'import 3c2bde32', 'import --agent claude --json'],
  async run({ session, agent, json }) {
    const conversations = await openWorkspace();
    const { client, importable } = conversations;
    requireBundled(client, 'importing conversations');
    const ids = (await client.request('provider/list', {})).providers?.map(({ id }) => id) ?? [];
    if (agent !== undefined && !ids.includes(agent))
      throw new Error(`There is no agent "${agent}".${ids.length > 0 ? ` The agents are ${ids.join(', ')}.` : ''}`);
    if (!session) return list(importable, agent, json);
    const { providerId, sessionId } = await find(conversations, session, agent);
    if (!providerId) reportFailures(importable);
    const { id, displayName = '', turnCount = 0 } = await conversations.import(providerId, sessionId);
    if (json) out.json({ threadId: id });
    else
      out.line(
        `Imported as thread ${shortId(id)}, with ${counted(turnCount, 'turn')}: ${harmlessLine(displayName ?? '')}`,
      );
    return 0;
  },
});
