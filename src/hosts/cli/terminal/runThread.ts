// The thread in which `run` works, with the settings that its flags ask for.
import type { AppServerClient } from '../../../client/connection/appServerClient';
import type { Conversations } from '../../../client/threads/conversations';
import type { OpenThread } from '../../../client/threads/openThread';
import type { Choice, ThreadConfig } from '../../../protocol/threads';
import { timeText } from '../../../state/laterTime';
import { listOf, newestFirst, parentIdOf } from '../../../state/threadList';
import { shortId } from './ids';
import { findThread, loadThread } from './workspaceLink';
import { startInWorktree, type StartFlags } from './worktreeStart';

interface ThreadFlags extends StartFlags {
  continue?: boolean;
  agent?: string;
  model?: string;
  mode?: string;
  at?: string;
  sandbox?: boolean;
  'no-sandbox'?: boolean;
}

/** Where the runtime lists no choices, it is left to judge the name itself. */
function idOf(noun: string, name: string, choices: Choice[] | undefined): string {
  const plain = ({ id }: Choice): string => id.replace(/^native:/, '');
  const found =
    choices?.find(({ id }) => id === name) ?? choices?.find(one => [plain(one), one.displayName].includes(name));
  if (found ?? !choices) return found?.id ?? name;
  throw new Error(`There is no ${noun} "${name}". There are: ${choices?.map(plain).join(', ') || 'none'}.`);
}

export async function configFor(
  client: AppServerClient,
  { agent, model, mode, sandbox, 'no-sandbox': noSandbox }: ThreadFlags,
  current?: ThreadConfig | null,
): Promise<ThreadConfig> {
  const config: ThreadConfig = {};
  const { problem } = sandbox ? await (await import('./sandboxCommand')).readSandbox(client) : {};
  if (problem) throw new Error(problem);
  if (sandbox ?? (noSandbox && client.isBundled)) config.sandbox = !!sandbox;
  if (agent && agent !== current?.providerId) {
    config.providerId = idOf(
      'agent',
      agent,
      client.isBundled ? ((await client.request('provider/list', {})).providers ?? []) : undefined,
    );
    if (current) config.model = undefined;
  }
  if (!model && !mode) return config;
  const usual = current ?? (client.isBundled ? await client.request('workspace/defaults/read', {}) : {});
  const offer = client.capabilities.modelCatalogManagement
    ? await client.request('model/list', { providerId: config.providerId ?? usual.providerId })
    : undefined;
  if (model) config.model = idOf('model', model, offer?.models?.length ? offer.models : undefined);
  if (mode) config.mode = idOf('mode', mode, offer?.modes);
  return config;
}

async function latestThread(conversations: Conversations): Promise<string> {
  const listed = listOf(await conversations.list({ includeArchived: false, limit: 1 }));
  const latest = newestFirst(listed).find(thread => thread.status !== 'archived' && !parentIdOf(thread));
  if (!latest) throw new Error('There is no thread to continue.');
  return latest.id;
}

/** This comes before any change to the thread's settings, which a refused command must leave alone. */
function requireAccepting({ id, transcript, runningTurnId }: OpenThread, { at }: ThreadFlags): void {
  const name = shortId(id);
  if (transcript?.thread.status === 'archived')
    throw new Error(`The thread is archived. Bring it back with: dotcraft-hub archive ${name} --undo`);
  const sendAt = at && transcript?.thread.queuedInputs?.find(queued => queued.sendAt)?.sendAt;
  if (!sendAt) return;
  const cancel = runningTurnId ? 'Once the running turn has ended, cancel' : 'Cancel';
  throw new Error(
    `Nothing was scheduled, because this thread already has a message for ${timeText(sendAt)}. ${cancel} that with: dotcraft-hub interrupt ${name}`,
  );
}

export async function threadFor(conversations: Conversations, flags: ThreadFlags, task: string): Promise<OpenThread> {
  const { client } = conversations;
  if (flags.thread ?? flags.continue) {
    const id = flags.thread ? (await findThread(conversations, flags.thread)).id : await latestThread(conversations);
    const open = await loadThread(conversations, id);
    requireAccepting(open, flags);
    const change = await configFor(client, flags, open.transcript?.thread.configuration);
    if (Object.keys(change).length > 0) await open.configure(change);
    return open;
  }
  const config = await configFor(client, flags);
  if (!flags.worktree) return loadThread(conversations, (await conversations.create(config)).id);
  return loadThread(conversations, await startInWorktree(conversations, config, task, flags));
}
