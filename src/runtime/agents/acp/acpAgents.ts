import { errorMessage } from '../../../system/errors';
import type { AgentCatalog, AgentHistory, AgentPlace, Agents, AgentSession, SessionListener } from '../agent';
import type { AgentSessionRef } from '../../model';
import type { Catalog } from '../catalog/catalog';
import type { AcpOptions, Pool } from './pool';

/**
 * The user's ACP agents, each started on first use and shared by its threads.
 * The SDK is a third of the server, so all that needs it is loaded only when an agent is first started.
 */
export class AcpAgents implements Agents {
  private loadedCatalog?: Promise<Catalog>;
  private loadedPool?: Promise<Pool>;
  private loadedHistory?: Promise<AgentHistory>;
  private onChange = (): void => {};

  constructor(private readonly settings: AcpOptions) {}

  onCatalogChange(listener: () => void): void {
    this.onChange = listener;
  }

  async catalog(): Promise<AgentCatalog> {
    const [catalog, env, pool] = await Promise.all([this.load(), this.settings.environment(false), this.loadedPool]);
    return catalog.describe(env, id => pool?.latest.get(id));
  }

  options: Agents['options'] = async (...request) => (await this.pool()).offer(...request);
  commands: Agents['commands'] = async (...request) => (await this.pool()).commands(...request);
  signInMethods: Agents['signInMethods'] = async providerId => (await this.pool()).signInMethods(providerId);
  signIn: Agents['signIn'] = async (...request) => (await this.pool()).signIn(...request);

  async installCommand(providerId: string): ReturnType<Agents['installCommand']> {
    const { installCommand } = await import('../catalog/install');
    return installCommand(providerId, this.settings.home, await this.settings.environment(true));
  }

  async trustFolder(providerId: string): Promise<void> {
    (await this.load()).trustFolder(providerId, await this.settings.environment(false));
  }

  warm(providerId: string | undefined, checkout: AgentPlace): void {
    this.inBackground('An agent was not made ready', pool => pool.warm(providerId, checkout));
  }

  async leave(checkout: string): Promise<void> {
    await (await this.loadedPool)?.leave(checkout);
  }

  discard(session: AgentSessionRef, how: 'close' | 'delete'): void {
    this.inBackground('An agent was not told of a deleted thread', pool => pool.discard(session, how));
  }

  history(): Promise<AgentHistory> {
    return (this.loadedHistory ??= Promise.all([import('./history/acpHistory'), this.pool()]).then(
      ([{ AcpHistory }, pool]) => new AcpHistory(pool, this.settings),
    ));
  }

  session(listener: SessionListener, checkout: AgentPlace): AgentSession {
    let inner: AgentSession | undefined;
    return {
      get isOpen() {
        return !!inner?.isOpen;
      },
      get hasBackgroundWork() {
        return !!inner?.hasBackgroundWork;
      },
      prompt: async (request, interrupt) => {
        const pool = await this.pool();
        return (inner ??= pool.session(listener, checkout)).prompt(request, interrupt);
      },
      follow: async interrupt => inner?.follow(interrupt) ?? { cancelled: false },
      inject: input => inner?.inject(input),
      stopSubAgent: id => !!inner?.stopSubAgent(id),
      configure: async settings => inner?.configure(settings),
    };
  }

  async close(): Promise<void> {
    (await this.loadedCatalog)?.dispose();
    await (await this.loadedPool)?.close();
  }

  private inBackground(failure: string, work: (pool: Pool) => Promise<void>): void {
    this.pool()
      .then(work)
      .catch((error: unknown) => this.settings.log(`${failure}: ${errorMessage(error)}`));
  }

  private load(): Promise<Catalog> {
    return (this.loadedCatalog ??= import('../catalog/catalog').then(
      ({ Catalog }) =>
        new Catalog(
          this.settings.home,
          () => this.settings.folder().root,
          () => this.onChange(),
        ),
    ));
  }

  private pool(): Promise<Pool> {
    return (this.loadedPool ??= Promise.all([import('./pool'), this.load()]).then(
      ([{ Pool }, catalog]) => new Pool(this.settings, catalog, () => this.onChange()),
    ));
  }
}
