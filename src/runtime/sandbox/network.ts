// Which hosts and ports a sandbox can reach.
import type { LookupAddress } from 'node:dns';
import dns from 'node:dns/promises';
import net from 'node:net';
import { attempt } from '../../system/errors';
import { readText } from '../../system/fs/jsonFile';
import { hubLockPath, workspaceLockPath } from '../../system/fs/paths';
import { BLOCK_SIZE } from '../../system/locks/portBlocks';
import { listeningSockets } from '../../system/process/listeners';
import type { Environment } from '../../system/process/programs';
import {
  hostAndPort,
  hostOf,
  isPrivateAddress,
  isThisMachine,
  matchesHost,
  portOf,
} from '../../system/sandbox/addresses';
import { hasPrivateNetwork, type NetworkPolicy } from '../../system/sandbox/enclosure';
import type { Admission } from '../../system/sandbox/gateway';
import { askForRegistries, knownRegistries, registriesIn } from '../../system/sandbox/registries';
import type { Grant } from '../model';
import type { Occupant, Site } from './model';

/** Agents report to these by themselves, and lose nothing without them, so nobody is told of the refusal. */
const TELEMETRY = [
  ...['play.googleapis.com', 'ab.chatgpt.com', 'statsig.anthropic.com', 'statsigapi.net', '*.statsig.com'],
  ...['*.sentry.io', '*.datadoghq.com', '*.rum.aliyuncs.com'],
];

export const portsInUse = (): number[] => listeningSockets(process.pid).map(([, port]) => port);

export class Network implements NetworkPolicy {
  /** What the user's settings name. These are trusted wherever they lead. */
  private readonly services: URL[];
  /** A repository's, which are trusted only as far as a granted host is. */
  private readonly projectHosts: string[];
  private readonly ownPorts: number[];
  private asking?: Promise<unknown>;

  constructor(
    private readonly occupant: Occupant,
    private readonly site: Site,
    readonly env: Environment,
    npmrc: string,
  ) {
    this.services = [...(occupant.services ?? []), ...knownRegistries(env, site.home)];
    this.projectHosts = registriesIn(npmrc).map(hostOf);
    const { port: first } = occupant;
    const block = first ? Array.from({ length: BLOCK_SIZE }, (_, index) => first + index) : [];
    const inUse = first && hasPrivateNetwork ? portsInUse() : block;
    // The worktree's set-up may have started a database on one.
    this.ownPorts = block.filter(port => inUse.includes(port) && !site.isExposed(port));
  }

  ports(): number[] {
    const named = this.services.filter(url => isThisMachine(hostOf(url))).map(portOf);
    const all = [...named, ...this.ownPorts, ...this.granted('port').map(Number)];
    return [...new Set(all)].filter(port => !this.isOurs(port));
  }

  /** The Hub's and the AppServer's, which no grant opens. */
  isOurs(port: number): boolean {
    const locks = [hubLockPath(this.site.home), workspaceLockPath(this.site.workspace)];
    return locks.some(file => new RegExp(`(http|ws)://[^/"]+:${port}\\b`).test(attempt(() => readText(file)) ?? ''));
  }

  readonly admit = async (host: string, port: number): Promise<Admission> => {
    let verdict = await this.judge(host, port);
    if ('kind' in verdict) {
      this.asking ??= askForRegistries(this.env, this.site.home).then(found => this.services.push(...found));
      await this.asking;
      verdict = await this.judge(host, port);
    }
    const isQuiet = TELEMETRY.some(pattern => matchesHost(pattern, host));
    // A host that has just been granted may turn out to be a private one.
    for (let asked: string | undefined; 'kind' in verdict && verdict.value !== asked && !isQuiet;) {
      asked = verdict.value;
      await this.occupant.onBlocked(verdict, true);
      verdict = await this.judge(host, port);
    }
    if (!('kind' in verdict)) return verdict;
    return {
      refusal: `The sandbox has refused ${hostAndPort(host, port)}. The user can allow it with: dotcraft-hub sandbox allow ${verdict.kind} ${verdict.value}`,
    };
  };

  private granted(kind: Grant['kind']): string[] {
    return this.site.grants().flatMap(grant => (grant.kind === kind ? grant.value : []));
  }

  /** Gives the grant that is missing, if one is. */
  private async judge(host: string, port: number): Promise<Admission | Grant> {
    if (isThisMachine(host)) return this.judgePort(port);
    const [exact, granted] = [hostAndPort(host, port), this.granted('host')];
    const isVendors = this.occupant.hosts?.some(pattern => matchesHost(pattern, host));
    if (isVendors || this.services.some(url => hostOf(url) === host && portOf(url) === port)) return {};
    const isExact = granted.includes(exact);
    // A lookup is a message too, so a name that is not allowed is never looked up.
    if (!isExact && ![...granted, ...this.projectHosts].some(pattern => matchesHost(pattern, host)))
      return { kind: 'host', value: isPrivateAddress(host) || net.isIPv6(host) ? exact : host };
    // Behind a proxy, only that may know the name.
    const addresses = await dns.lookup(host, { all: true }).catch(() => []);
    if (addresses.some(({ address }) => isThisMachine(address))) return this.judgePort(port, addresses);
    const isPrivate = addresses.some(({ address }) => isPrivateAddress(address));
    return isPrivate && !isExact && !granted.includes(net.isIP(host) ? host : '')
      ? { kind: 'host', value: exact }
      : { addresses };
  }

  private judgePort(port: number, addresses?: LookupAddress[]): Admission | Grant {
    if (this.isOurs(port)) return { refusal: "That port is DotCraft's own, and the sandbox never reaches it." };
    return this.ports().includes(port) ? { addresses } : { kind: 'port', value: String(port) };
  }
}
