import fs from 'node:fs';
import type { Log } from '../../system/logFile';
import { agentsFilePath } from '../../system/paths';
import type { Environment, Program } from '../../system/programs';
import type { AgentCatalog, AgentOptions, Agents, AgentSession, SessionListener } from '../agent';
import { TurnFailure } from '../errors';
import type { WorkspaceFiles } from '../files/workspaceFiles';
import type { AgentProcess } from './agentProcess';
import type { AgentsFile } from './agentsFile';
import { listProviders, type Provider } from './providers';
import { wellKnownAgents } from './wellKnown';

const WATCH_INTERVAL_MS = 2000;

export interface AcpOptions {
  home: string;
  workspace: string;
  files: WorkspaceFiles;
  /** The user's login environment. Called only when an agent is sought or started. */
  environment(): Promise<Environment>;
  reaper: Program;
  idleMs: number;
  log: Log;
}

/** The user's ACP agents, each started on first use and shared by its threads. */
export class AcpAgents implements Agents {
  private file?: AgentsFile;
  /** By provider, launch settings included, so that an edit to them starts a new process. */
  private readonly processes = new Map<AgentProcess, Provider>();
  private readonly seenUsingFiles = new Set<string>();
  private onChange = (): void => {};
  private closed = false;

  constructor(private readonly settings: AcpOptions) {}

  onCatalogChange(listener: () => void): void {
    this.onChange = listener;
  }

  async catalog(): Promise<AgentCatalog> {
    const { providers, defaultId, error } = await this.survey();
    return {
      providers: providers.map(({ id, displayName, known }) => ({
        id,
        displayName,
        isDefault: id === defaultId,
        usesEditorFiles: known?.usesEditorFiles ?? this.seenUsingFiles.has(id),
        readToolUsesDisk: !!known?.blindRewrite,
      })),
      wellKnown: wellKnownAgents.map(({ id, displayName, install, login }) => ({
        id,
        displayName,
        install,
        login,
        installed: providers.some(provider => provider.known?.id === id),
      })),
      settingsError: error,
    };
  }

  async options(providerId?: string): Promise<AgentOptions> {
    return (await this.processFor(providerId)).options();
  }

  session(listener: SessionListener): AgentSession {
    return {
      prompt: async (request, interrupt) => {
        const process = await this.processFor(request.providerId);
        return interrupt.aborted ? { cancelled: true } : process.run(request, listener, interrupt);
      },
    };
  }

  async close(): Promise<void> {
    this.closed = true;
    if (this.file) fs.unwatchFile(this.file.path, this.onChange);
    await Promise.all([...this.processes.keys()].map(process => process.end()));
  }

  private async survey(): Promise<{ providers: Provider[]; defaultId?: string; env: Environment; error?: string }> {
    const [{ AgentsFile }, env] = await Promise.all([import('./agentsFile'), this.settings.environment()]);
    if (!this.file && !this.closed)
      fs.watchFile(
        agentsFilePath(this.settings.home),
        { interval: WATCH_INTERVAL_MS, persistent: false },
        this.onChange,
      );
    this.file ??= new AgentsFile(agentsFilePath(this.settings.home));
    const { settings, error } = this.file.read();
    const providers = listProviders(settings, env, this.settings.home);
    return { providers, defaultId: settings.default || providers[0]?.id, env, error };
  }

  private async processFor(providerId?: string): Promise<AgentProcess> {
    const { providers, defaultId, env, error } = await this.survey();
    const wanted = providerId ?? defaultId;
    const provider = providers.find(({ id }) => id === wanted);
    if (!provider) {
      const problem = wanted
        ? `The agent "${wanted}" is neither configured nor on PATH.`
        : 'No coding agent was found.';
      throw new TurnFailure(
        'noAgent',
        `${problem} ${error ? `Fix ${error}.` : `Install an ACP agent, or add one to ${agentsFilePath(this.settings.home)}.`}`,
      );
    }
    // The SDK is a third of the server, and a workspace that never talks to an agent does not load it.
    const { AgentProcess } = await import('./agentProcess');
    if (this.closed) throw new TurnFailure('agentCrashed', 'The runtime is stopping.');
    for (const [process, launched] of this.processes) {
      if (launched.id !== provider.id || process.retired) continue;
      if (JSON.stringify(launched) === JSON.stringify(provider)) return process;
      process.retire();
    }
    const process = new AgentProcess(provider, env, {
      ...this.settings,
      onFileUse: () => this.seenUsingFiles.add(provider.id),
    });
    this.processes.set(process, provider);
    void process.exited.then(() => this.processes.delete(process));
    return process;
  }
}
