// What an agent needs in the sandbox: its program, its own settings and login, and its service.
import fs from 'node:fs';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { attempt } from '../../../system/errors';
import { readText, replaceFile } from '../../../system/fs/jsonFile';
import { canonicalPath, isFile, isFolder, relativeInside, resolveInside } from '../../../system/fs/paths';
import type { Environment } from '../../../system/process/programs';
import { PrivateHome } from '../../../system/sandbox/privateHome';
import { urlsIn } from '../../../system/sandbox/registries';
import { installationOf, locate } from '../../../system/sandbox/toolchains';
import type { Occupant } from '../../sandbox/model';
import type { SandboxNeeds } from '../acp/quirks/quirks';
import { anyVendor } from '../acp/quirks/vendors';
import type { ReadyServer } from './mcpServers';
import type { Provider } from './providers';

/** The value of a setting such as `baseURL`, `base_url` or `endpoint`, in JSON, TOML or a file of variables. */
const ADDRESS = /(?:url|endpoint|api_base|host)"?\s*[:=]\s*["']?(https?:\/\/[^\s"']+)/gi;
const RENEWED = /token|access|refresh|expir|last_|scope/i;

/** A login without the parts that renewing it changes. */
const identityOf = (text: string): unknown =>
  attempt(
    () => JSON.parse(text, (key, value: unknown) => (RENEWED.test(key) && !isTree(value) ? 0 : value)) as unknown,
  );
const isTree = (value: unknown): boolean => typeof value === 'object' && value !== null && !Array.isArray(value);

/** One agent's two homes: the user's, and its private one. */
export class AgentHomes {
  private readonly needs: SandboxNeeds;

  constructor(
    private readonly provider: Provider,
    /** What it gets outside. */
    private readonly env: Environment,
    private readonly places: { home: string; privateHome: string; cwd: string },
  ) {
    this.needs = provider.quirks?.sandbox ?? anyVendor;
  }

  occupant(command: string, servers: ReadyServer[]): Pick<Occupant, 'env' | 'owns' | 'furnish' | 'hosts' | 'services'> {
    const { provider, env, needs } = this;
    const owns = (name: string): boolean =>
      name in provider.env || needs.variables.test(name) || name === 'OPENCODE_SERVER_PASSWORD';
    const settings = (needs.settings ?? []).map(name => [name, this.copyOf(name)] as const);
    const variables = Object.entries(env).flatMap(([name, value]) => (owns(name) ? `${name}=${value}` : []));
    const addresses = [...[...variables, ...settings.map(([, text]) => text)].join('\n').matchAll(ADDRESS)];
    const words = [
      ...[command, ...provider.args, ...(env.NODE_OPTIONS?.match(/\/[^\s"]+/g) ?? [])],
      ...servers.flatMap(server => ('url' in server ? [] : [server.command, ...server.args])),
    ];
    const unmoved = Object.entries(env).filter(([name]) => !Object.values(needs.movedBy ?? {}).includes(name));
    return {
      // Without this Node's own `fetch` knows no proxy. With it, every Node 22 prints a warning.
      env: { ...(needs === anyVendor && { NODE_USE_ENV_PROXY: '1' }), ...Object.fromEntries(unmoved) },
      owns,
      hosts: needs.hosts,
      services: urlsIn(
        [...addresses.map(([, url]) => url), ...servers.map(server => ('url' in server ? server.url : ''))].join(' '),
      ),
      furnish: home => {
        this.keepLogin();
        for (const name of needs.logins ?? [])
          home.write(
            name,
            attempt(() => readText(this.real(name))),
          );
        const folders = settings.filter(([name]) => isFolder(this.real(name))).map(([name]) => name);
        for (const [name, text] of settings)
          if (folders.includes(name)) home.link(name, this.real(name));
          else if (text !== undefined || home.read(name)) home.write(name, text);
        const programs = words.filter(word => path.isAbsolute(word) && isFile(word)).flatMap(installationOf);
        return [...programs, ...folders.map(name => this.real(name))];
      },
    };
  }

  /** Renewing a login can void the old one, so the user's file gets the new tokens, and nothing but those. */
  keepLogin(): void {
    for (const name of this.needs.logins ?? []) {
      const file = canonicalPath(this.real(name));
      const [own, usual] = [new PrivateHome(this.places.privateHome).read(name), attempt(() => readText(file))];
      if (!own || !usual || own.text === usual || own.modifiedAt <= fs.statSync(file).mtimeMs) continue;
      if (isDeepStrictEqual(identityOf(own.text), identityOf(usual) ?? NaN)) replaceFile(file, own.text);
    }
  }

  /** Copies one conversation into the sandbox or out of it, since the others are none of its business. */
  carry(sessionId: string, direction: 'in' | 'out'): boolean {
    const { privateHome, cwd } = this.places;
    const outer = this.needs.historyFolder?.(this.env, cwd);
    const inner = outer && resolveInside(privateHome, this.needs.historyFolder?.({ HOME: privateHome }, cwd) ?? '');
    if (!outer || !inner) return false;
    const [from, to] = direction === 'in' ? [outer, inner] : [inner, outer];
    const isOfSession = (name: string): boolean =>
      /\.jsonl?$/.test(name) && (name.includes(sessionId) || name.includes(`-${sessionId.slice(0, 8)}.json`));
    const names = (attempt(() => fs.readdirSync(from, { recursive: true, encoding: 'utf8' })) ?? [])
      .filter(isOfSession)
      .filter(name => resolveInside(from, name) && isFile(path.join(from, name)));
    for (const name of names) {
      const [text, target] = [fs.readFileSync(path.join(from, name), 'utf8'), path.join(to, name)];
      if (direction === 'out') replaceFile(target, text);
      else new PrivateHome(privateHome).write(relativeInside(canonicalPath(privateHome), target) ?? '', text);
    }
    return names.length > 0;
  }

  private real(name: string): string {
    return locate(name, this.env, this.places.home, this.needs.movedBy);
  }

  private copyOf(name: string): string | undefined {
    const text = attempt(() => readText(this.real(name)));
    return text && (this.needs.trim?.(name, text, this.places.cwd) ?? text);
  }
}
