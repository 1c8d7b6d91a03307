import { placeFor, type AgentPlace } from '../../runtime/agents/agent';
import { TurnFailure } from '../../runtime/errors';
import type { ThreadHeader } from '../../runtime/history/model';
import type { Runtime } from '../../runtime/runtime';
import type { Handlers } from './handler';

type Named = { providerId?: string | null; threadId?: string | null };

const headerOf = (runtime: Runtime, { threadId }: Named): ThreadHeader | undefined =>
  threadId ? runtime.threads.use(threadId, ({ header }) => header) : undefined;

const agentOf = (runtime: Runtime, named: Named): string | undefined =>
  named.providerId ?? headerOf(runtime, named)?.config.providerId;

/** A worktree thread's agent is asked where it runs anyway. */
function placeOf(runtime: Runtime, named: Named): AgentPlace | undefined {
  const header = headerOf(runtime, named);
  const checkout = runtime.checkouts.of(header ?? {});
  return checkout.isReady ? placeFor(checkout, header?.config ?? {}) : undefined;
}

export const agentHandlers: Handlers = {
  'provider/list': (_, { runtime }) => runtime.agents.catalog(),

  'model/list': async (params, { runtime }) => {
    const providerId = agentOf(runtime, params);
    try {
      return {
        success: true,
        ...(await runtime.agents.options(providerId, headerOf(runtime, params)?.session, placeOf(runtime, params))),
      };
    } catch (error) {
      if (!(error instanceof TurnFailure)) throw error;
      return { success: false, models: [], providerId, errorCode: error.code, errorMessage: error.message };
    }
  },

  'command/list': async (params, { runtime }) => {
    const commands = await runtime.agents.commands(agentOf(runtime, params), placeOf(runtime, params));
    // DotCraft's schema requires these.
    const fixed = { aliases: [], descriptionKey: '', category: 'workflow', requiresAdmin: false };
    return { commands: commands.map(command => ({ ...fixed, ...command, fallbackDescription: command.description })) };
  },

  // An ACP agent takes a command as the text of a prompt.
  'command/execute': ({ command, arguments: words }) => ({
    handled: false,
    isMarkdown: false,
    expandedPrompt: [command.replace(/^\/?/, '/'), ...(words ?? [])].join(' '),
  }),

  'provider/installCommand': ({ providerId }, { runtime }) => runtime.agents.installCommand(providerId),

  'provider/trustFolder': async ({ providerId }, { runtime }) => {
    await runtime.agents.trustFolder(providerId);
    return {};
  },

  'provider/signIn/list': ({ providerId }, { runtime }) => runtime.agents.signInMethods(providerId ?? undefined),

  'provider/signIn': async ({ providerId, methodId, key, answers }, { runtime }) => {
    const given = answers && Object.fromEntries(Object.entries(answers).map(([id, one]) => [id, one.answers]));
    const input = { key: key ?? undefined, answers: given ?? undefined };
    return { questions: await runtime.agents.signIn(providerId ?? undefined, methodId, input) };
  },
};
