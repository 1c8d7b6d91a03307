import { errorMessage } from '../../system/errors';
import type { Log } from '../../system/logging/logFile';
import type { Agents } from '../agents/agent';
import type { Config } from '../model';
import type { Preferences } from '../permissions/preferences';

/** The agent, model and mode with which a folder's threads start. */
export class ThreadDefaults {
  constructor(
    private readonly preferences: Preferences,
    private readonly agents: Pick<Agents, 'catalog'>,
    private readonly log: Log,
  ) {}

  /** The settings of a new thread, with the folder's own where the caller names none. */
  async applyTo(config: Config): Promise<Config> {
    const { mode, providerId, model } = this.preferences.read();
    if (config.providerId) this.rememberChoice(config);
    const isThere = async (): Promise<boolean> =>
      (await this.agents.catalog()).providers.some(({ id }) => id === providerId);
    const remembered =
      !config.providerId && providerId && (await isThere()) ? { providerId, ...(model && { model }) } : {};
    const settings: Config = { ...remembered, ...config };
    // An agent's own modes are its alone.
    const fits = !mode?.startsWith('native:') || !providerId || settings.providerId === providerId;
    return mode && fits ? { mode, ...settings } : settings;
  }

  rememberChoice({ providerId, model }: Config): void {
    const known = this.preferences.read();
    if (!providerId || (known.providerId === providerId && known.model === model)) return;
    const modeIsLeftOver = known.mode?.startsWith('native:') && known.providerId && known.providerId !== providerId;
    try {
      this.preferences.update({ providerId, model, ...(modeIsLeftOver && { mode: undefined }) });
    } catch (error) {
      this.log(`The choice of agent was not remembered: ${errorMessage(error)}`);
    }
  }
}
