import type { AgentCatalog } from '../../../../client/threads/agentCatalog';
import type { OpenThread } from '../../../../client/threads/openThread';
import type { ModelList, Provider, ThreadConfig } from '../../../../protocol/threads';
import type { Folder } from '../../folder';
import type { ChatMemory } from '../chatMemory';
import type { Draft } from '../drafts/draft';

/** The agent, model and mode of a thread, or those that a new thread will get. */
export class AgentChoice {
  /** The agent or the sign-in method that is being set up. */
  settingUp?: string;

  constructor(
    private readonly memory: ChatMemory,
    private readonly onChange: () => void,
    private readonly draft: Draft,
    private readonly folder?: Folder,
    private readonly thread?: OpenThread,
  ) {}

  get provider(): Provider | undefined {
    return this.catalog?.provider(this.agentAndModel.providerId);
  }

  get providerId(): string | undefined {
    return this.provider?.id ?? this.agentAndModel.providerId ?? undefined;
  }

  /** As far as {@link prefetchModels} has got. */
  get models(): ModelList | undefined {
    return this.hasAgent ? this.catalog?.cachedModels(this.providerId) : undefined;
  }

  get config(): ThreadConfig {
    if (this.thread) return this.agentAndModel;
    // The folder's mode may be one that only another agent has.
    const usual = this.catalog?.defaults?.mode;
    const isOffered = this.models?.modes?.some(({ id }) => id === usual) ?? true;
    return {
      ...this.agentAndModel,
      ...(usual && { mode: isOffered ? usual : 'agent' }),
      ...(this.draft.choices?.worktree && this.catalog?.sandbox?.isDefault && { sandbox: true }),
      ...this.draft.choices?.config,
    };
  }

  /** May start the agent. */
  prefetchModels(): void {
    const { thread } = this;
    // A worktree thread's own agent is asked, once it may run, so that no second one starts in the folder.
    const inWorktree = this.folder?.isBundled && thread?.transcript?.thread.worktree;
    const isReady =
      !inWorktree ||
      (!!thread.worktree?.value?.exists && !/^(running|failed)$/.test(thread.worktree.value.setup?.status ?? ''));
    if (this.hasAgent && isReady && (!thread || thread.transcript))
      this.catalog?.prefetchModels(this.providerId, inWorktree ? thread.id : undefined);
  }

  async configure(change: ThreadConfig): Promise<void> {
    const { folder, thread } = this;
    if (!folder) return;
    const { providerId, model, ...others } = { ...this.config, ...change };
    // A mode that asks less is not remembered here: the user sets the folder's own.
    if ('providerId' in change || 'model' in change) this.remember(folder, { providerId, model });
    if (thread) await thread.configure(change);
    else this.draft.choose({ config: others });
    this.onChange();
  }

  /** Marks an install or a sign-in as under way for as long as it takes. */
  async whileSettingUp(id: string, work: () => Promise<void>): Promise<void> {
    this.settingUp = id;
    this.onChange();
    await work().finally(() => {
      if (this.settingUp === id) this.settingUp = undefined;
      this.onChange();
    });
  }

  /** Only what the user picks here becomes the folder's agent. */
  private remember(folder: Folder, choice: ThreadConfig): void {
    this.memory.setConfig(folder, choice);
    // This window goes by its own memory, so a failure here costs only the other clients the choice.
    if (folder.isBundled) folder.connection.client?.request('workspace/agent/set', choice).catch(() => {});
  }

  private get catalog(): AgentCatalog | undefined {
    return this.folder?.threads.conversations?.catalog;
  }

  private get hasAgent(): boolean {
    return !!this.provider || !this.folder?.isBundled;
  }

  /** A new thread gets the agent and model that were picked last, here or else by any client of the folder. */
  private get agentAndModel(): ThreadConfig {
    if (this.thread) return this.thread.transcript?.thread.configuration ?? {};
    const { providerId, model } = (this.folder && this.memory.configFor(this.folder)) ?? this.catalog?.defaults ?? {};
    return { ...(providerId && { providerId }), ...(model && { model }) };
  }
}
