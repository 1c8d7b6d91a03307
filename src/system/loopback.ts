import { once } from 'node:events';
import net from 'node:net';

export const LOOPBACK = '127.0.0.1';

export function isLoopbackUrl(url: string): boolean {
  return URL.canParse(url) && /^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(url).hostname);
}

/** False for what a web page sends: a foreign `Origin`, or a foreign `Host` after DNS rebinding. */
export function isLocalRequest({ host, origin }: { host?: string; origin?: string }): boolean {
  return isLoopbackUrl(`http://${host}`) && (origin === undefined || isLoopbackUrl(origin));
}

export async function listen(server: net.Server, port = 0, host = LOOPBACK): Promise<number> {
  await once(server.listen(port, host), 'listening');
  return (server.address() as net.AddressInfo).port;
}

/** The OS may offer a port again before the child that it was meant for has bound it. */
const recentPorts: number[] = [];

export async function freePort(): Promise<number> {
  const server = net.createServer();
  try {
    const port = await listen(server);
    if (recentPorts.includes(port)) return await freePort();
    if (recentPorts.push(port) > 256) recentPorts.shift();
    return port;
  } finally {
    server.close();
  }
}
