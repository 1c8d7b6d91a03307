import type { Agents } from '../agents/agent';
import { Refusal } from '../errors';
import type { Config } from '../model';
import type { Preferences } from '../permissions/preferences';

/** The agent, model and mode with which a folder's threads start. A thread's own settings never change them. */
export class ThreadDefaults {
  constructor(
    private readonly preferences: Preferences,
    private readonly agents: Pick<Agents, 'catalog'>,
  ) {}

  /** The settings of a new thread, with the folder's own where the caller names none. */
  async applyTo(config: Config): Promise<Config> {
    const { mode, providerId, model } = this.preferences.read();
    const isUsual = !config.providerId && providerId && (await this.usualAgent()) === providerId;
    const settings: Config = isUsual ? { providerId, ...(model && { model }), ...config } : config;
    return mode && (await this.modeFits(settings.providerId)) ? { mode, ...settings } : settings;
  }

  /** The folder's choice of the sandbox is for its worktrees. */
  inWorktree(config: Config): Config {
    return this.preferences.read().sandbox ? { sandbox: true, ...config } : config;
  }

  /** For work that begins when nobody is there to see a mistyped name fail. */
  async requireAgent(providerId: string | undefined): Promise<void> {
    const ids = providerId ? (await this.agents.catalog()).providers.map(({ id }) => id) : [];
    if (providerId && !ids.includes(providerId))
      throw new Refusal('invalid', `There is no agent "${providerId}". There are: ${ids.join(', ') || 'none'}.`);
  }

  async chooseAgent({ providerId, model }: Config): Promise<void> {
    const mode = (await this.modeFits(providerId)) ? this.preferences.read().mode : undefined;
    this.preferences.update({ providerId, model, mode });
  }

  /** The one that was chosen while it is still there, and else the catalog's default. */
  private async usualAgent(): Promise<string | undefined> {
    const { providers } = await this.agents.catalog();
    const chosen = this.preferences.read().providerId;
    return (providers.find(({ id }) => id === chosen) ?? providers.find(({ isDefault }) => isDefault))?.id;
  }

  /** An agent's own modes are its alone. */
  private async modeFits(providerId: string | undefined): Promise<boolean> {
    const { mode, providerId: chosen } = this.preferences.read();
    if (!mode?.startsWith('native:') || providerId === chosen) return true;
    return !chosen && providerId === (await this.usualAgent());
  }
}
