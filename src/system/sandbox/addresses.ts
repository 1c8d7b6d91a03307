import net from 'node:net';
import type { Environment } from '../process/programs';

function blockOf(...ranges: string[]): net.BlockList {
  const block = new net.BlockList();
  for (const [address = '', bits] of ranges.map(range => range.split('/')))
    block.addSubnet(address, Number(bits), net.isIPv6(address) ? 'ipv6' : 'ipv4');
  return block;
}

const THIS_MACHINE = blockOf('127.0.0.0/8', '0.0.0.0/8', '::1/128', '::/128');
const PRIVATE = blockOf(
  ...['10.0.0.0/8', '100.64.0.0/10', '169.254.0.0/16', '172.16.0.0/12', '192.168.0.0/16', '224.0.0.0/3'],
  ...['fc00::/7', 'fe80::/10', 'ff00::/8'],
);

const isIn = (block: net.BlockList, address: string): boolean =>
  net.isIP(address) > 0 && block.check(address, net.isIPv6(address) ? 'ipv6' : 'ipv4');

export const isThisMachine = (host: string): boolean => /(^|\.)localhost$/.test(host) || isIn(THIS_MACHINE, host);
export const isPrivateAddress = (address: string): boolean => isIn(PRIVATE, address);

/** One spelling for each host: lower case, numbers in their usual form, and no brackets or final dot. */
export const hostOf = (url: URL): string => new URL(`http://${url.hostname}`).hostname.replace(/^\[|\]$|\.$/g, '');

export const portOf = (url: URL): number => Number(url.port) || (url.protocol === 'http:' ? 80 : 443);

export const hostAndPort = (host: string, port: number): string => `${net.isIPv6(host) ? `[${host}]` : host}:${port}`;

/** A pattern is a host, or `*.` and a domain. */
export const matchesHost = (pattern: string, host: string): boolean =>
  pattern.startsWith('*.') ? host.endsWith(pattern.slice(1)) : pattern === host;

/** The proxy that the user's variables name for this request. */
export function proxyFor(env: Environment, host: string, port: number, isHttp: boolean): string | undefined {
  const variable = (name: string): string | undefined => env[name] || env[name.toUpperCase()];
  const isExempt = (variable('no_proxy') ?? '')
    .toLowerCase()
    .split(/[,\s]+/)
    .map(entry => entry.replace(/^\*?\./, ''))
    .some(entry => entry === '*' || [host, `${host}:${port}`].some(name => `.${name}`.endsWith(`.${entry}`)));
  const proxy = variable(isHttp ? 'http_proxy' : 'https_proxy') || variable('all_proxy');
  if (!proxy || isExempt || isThisMachine(host)) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}
