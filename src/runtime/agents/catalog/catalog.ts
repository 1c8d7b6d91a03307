import fs from 'node:fs';
import { errorMessage } from '../../../system/errors';
import { agentsFilePath } from '../../../system/fs/paths';
import type { Environment } from '../../../system/process/programs';
import type { AgentCatalog } from '../agent';
import { Refusal, TurnFailure } from '../../errors';
import { AgentsFile } from './agentsFile';
import { keysFile, noKeys, type TypedKeys } from './keys';
import { installFolder, listProviders, type Provider } from './providers';
import { wellKnownAgents } from '../acp/quirks';
import type { Quirks } from '../acp/quirks/quirks';

const WATCH_INTERVAL_MS = 2000;
const UNKNOWN_WARNING = 'Its own settings decide whether it asks before it edits or runs commands.';

/** What has been learnt of an agent by running it. */
export interface Observed {
  usesEditorFiles?: boolean;
  approvalWarning?: string;
  quirks?: Quirks;
}

/** Which agents the user has, as of now. */
export class Catalog {
  private readonly file: AgentsFile;

  constructor(
    private readonly home: string,
    private readonly folder: () => string,
    private readonly onChange: () => void,
  ) {
    this.file = new AgentsFile(agentsFilePath(home));
    fs.watchFile(this.file.path, { interval: WATCH_INTERVAL_MS, persistent: false }, onChange);
  }

  dispose(): void {
    fs.unwatchFile(this.file.path, this.onChange);
  }

  describe(env: Environment, observed: (id: string) => Observed | undefined): AgentCatalog {
    const { providers, defaultId, error } = this.survey(env);
    return {
      providers: providers.map(({ id, displayName, quirks, folderTrust }) => {
        const { usesEditorFiles = false, approvalWarning, quirks: recognized } = observed(id) ?? {};
        return {
          id,
          displayName,
          isDefault: id === defaultId,
          usesEditorFiles: quirks?.usesEditorFiles ?? usesEditorFiles,
          readToolUsesDisk: !!quirks?.blindRewrite,
          folderTrust,
          resumesInTerminal: !!quirks?.resumeArgs,
          approvalWarning:
            approvalWarning ?? (quirks?.askingMode || recognized?.askingMode ? undefined : UNKNOWN_WARNING),
        };
      }),
      wellKnown: wellKnownAgents.map(quirks => ({
        id: quirks.id,
        displayName: quirks.displayName,
        install: `npm install -g ${quirks.packages.join(' ')}`,
        login: quirks.login,
        installed: providers.some(provider => provider.quirks?.id === quirks.id),
        canReinstall: providers.some(({ command }) => command.startsWith(installFolder(this.home, quirks))),
      })),
      settingsError: error,
    };
  }

  find(providerId: string | undefined, env: Environment): Provider {
    const { providers, defaultId, error } = this.survey(env);
    const wanted = providerId ?? defaultId;
    const provider = providers.find(({ id }) => id === wanted);
    if (provider) return provider;
    const problem = wanted ? `The agent "${wanted}" is neither configured nor on PATH.` : 'No coding agent was found.';
    throw new TurnFailure(
      'noAgent',
      `${problem} ${error ? `Fix ${error}.` : `Install an ACP agent, or add one to ${this.file.path}.`}`,
    );
  }

  trustFolder(providerId: string, env: Environment): void {
    const { quirks, displayName, env: own } = this.find(providerId, env);
    if (!quirks?.trust) throw new Refusal('unsupported', `${displayName} keeps no list of trusted folders.`);
    quirks.trust.grant({ ...env, ...own }, this.folder());
    this.onChange();
    if (this.find(providerId, env).folderTrust !== 'trusted')
      throw new Refusal(
        'invalid',
        `${displayName} still does not trust this folder. A variable in its environment forbids it.`,
      );
  }

  private survey(env: Environment): { providers: Provider[]; defaultId?: string; error?: string } {
    const { settings, error } = this.file.read();
    let [keys, keysError]: [TypedKeys, string?] = [noKeys];
    try {
      keys = keysFile(this.home).read();
    } catch (cause) {
      keysError = errorMessage(cause).replace(/\.$/, '');
    }
    const providers = listProviders(settings, keys, { env, home: this.home, folder: this.folder() });
    const ids = providers.map(({ id }) => id);
    const strayDefault =
      settings.default && !ids.includes(settings.default)
        ? `${this.file.path}, "default" names "${settings.default}", which is no agent${ids.length > 0 ? ` (the agents are ${ids.join(', ')})` : ''}`
        : undefined;
    return { providers, defaultId: settings.default || ids[0], error: error ?? strayDefault ?? keysError };
  }
}
