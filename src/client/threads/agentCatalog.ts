import { EventEmitter } from 'node:events';
import type { Permission, SignInMethod } from '../../protocol/agents';
import type { ResultOf } from '../../protocol/clientRequests';
import type { ModelList, Provider, ProviderList } from '../../protocol/threads';
import type { AppServerClient } from '../connection/appServerClient';
import { listAutomations, type ListedAutomation } from './automations';

interface Answer {
  value?: unknown;
  isStale: boolean;
  /** Counts the reads, so that a slow one cannot replace a later one. */
  reads: number;
}

/**
 * What a runtime offers around its threads: agents, their models and sign-in methods, defaults, permissions and the check.
 * A getter gives what is known so far. It asks the server on first use and once that is stale, and `change` follows.
 */
export class AgentCatalog extends EventEmitter<{ change: [] }> {
  private readonly answers = new Map<string, Answer>();

  constructor(private readonly client: AppServerClient) {
    super();
    client.on('notification', ({ method }) => {
      if (method === 'config/changed') this.refresh();
      if (method.startsWith('automation/')) this.refresh('automations');
      if (method === 'check/updated') this.refresh('check');
      if (method === 'preferences/updated') this.refresh('permissions', 'defaults', 'sandbox');
      if (method === 'item/approval/resolved') this.refresh('permissions');
    });
  }

  get providers(): ProviderList | undefined {
    return this.cachedOrRequested('providers', () => this.client.request('provider/list', {}));
  }

  /** Without an id, the default one. */
  provider(providerId?: string | null): Provider | undefined {
    return this.providers?.providers?.find(({ id, isDefault }) => (providerId ? id === providerId : isDefault));
  }

  /** Resolves once {@link providers} has its answer, where the runtime has agents. */
  async loadProviders(): Promise<void> {
    if (this.client.isBundled && !this.answers.get('providers')?.value)
      await this.read('providers', () => this.client.request('provider/list', {}));
  }

  get defaults(): ResultOf<'workspace/defaults/read'> | undefined {
    return this.cachedOrRequested('defaults', () => this.client.request('workspace/defaults/read', {}));
  }

  get check(): ResultOf<'check/read'> | undefined {
    return this.cachedOrRequested('check', () => this.client.request('check/read', {}));
  }

  get sandbox(): ResultOf<'sandbox/read'> | undefined {
    const read = (): Promise<ResultOf<'sandbox/read'>> => this.client.request('sandbox/read', {});
    return this.client.capabilities.sandbox ? this.cachedOrRequested('sandbox', read) : undefined;
  }

  /** Both runtimes have these. */
  get automations(): ListedAutomation[] {
    if (this.client.capabilities.automations && this.isStale('automations'))
      this.read('automations', () => listAutomations(this.client)).catch(() => {});
    return (this.answers.get('automations')?.value ?? []) as ListedAutomation[];
  }

  get permissions(): Permission[] {
    return this.cachedOrRequested('permissions', () => this.client.request('permission/list', {}))?.permissions ?? [];
  }

  /** Unlike the getters, it never asks. */
  cachedModels(providerId: string | undefined): ModelList | undefined {
    return this.answers.get(`models ${providerId}`)?.value as ModelList | undefined;
  }

  /** Asks unless the answer is fresh, which may start the agent. */
  prefetchModels(providerId: string | undefined, threadId?: string): void {
    if (this.client.capabilities.modelCatalogManagement && this.isStale(`models ${providerId}`))
      this.readModels(providerId, threadId).catch(() => {});
  }

  /** Asks afresh. A thread's own agent knows best, since its settings can depend on its model. */
  readModels(providerId: string | undefined, threadId?: string): Promise<ModelList> {
    return this.read(`models ${providerId}`, () => this.client.request('model/list', { providerId, threadId }));
  }

  signInMethods(providerId: string): SignInMethod[] | undefined {
    const read = (): Promise<ResultOf<'provider/signIn/list'>> =>
      this.client.request('provider/signIn/list', { providerId });
    return this.cachedOrRequested(`signIn ${providerId}`, read)?.methods;
  }

  /** Makes the named answers stale, or all of them. */
  refresh(...names: ('providers' | 'defaults' | 'permissions' | 'check' | 'sandbox' | 'automations')[]): void {
    const stale = [...this.answers].filter(([key]) => names.length === 0 || names.some(name => name === key));
    for (const [, answer] of stale) answer.isStale = true;
    if (stale.length > 0) this.emit('change');
  }

  private isStale(key: string): boolean {
    return this.answers.get(key)?.isStale ?? true;
  }

  /** Only the bundled runtime is asked. */
  private cachedOrRequested<T>(key: string, request: () => Promise<T>): T | undefined {
    // These only name things. The action that needs one asks again, and reports the failure.
    if (this.client.isBundled && this.isStale(key)) this.read(key, request).catch(() => {});
    return this.answers.get(key)?.value as T | undefined;
  }

  private async read<T>(key: string, request: () => Promise<T>): Promise<T> {
    const answer = this.answers.get(key) ?? { isStale: false, reads: 0 };
    this.answers.set(key, answer);
    answer.isStale = false;
    const attempt = ++answer.reads;
    const value = await request();
    if (attempt === answer.reads || !answer.value) answer.value = value;
    this.emit('change');
    return value;
  }
}
