// Confines programs under one policy. `ProcessTree` starts them.
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import type { Server } from 'proxy-chain';
import { listen, LOOPBACK } from '../loopback';
import { networkOf } from '../process/listeners';
import { listProcesses } from '../process/processTable';
import type { Confined, Confinement } from '../process/processTree';
import { findProgram, searchFolders, type Environment, type Program } from '../process/programs';
import { bubblewrapArgs, missingBubblewrap } from './bubblewrap';
import { createGateway, lookupIn, type Admit } from './gateway';
import type { FilePolicy } from './policy';
import { Relay, relayProgram, splice } from './relay';
import { SEATBELT, seatbeltProfile } from './seatbelt';

/** Within a private network. It lies above the checkouts' ports, and below those that a system hands out. */
const GATEWAY_PORT = 30_128;
const BOTH_LOOPBACKS = lookupIn([
  { address: LOOPBACK, family: 4 },
  { address: '::1', family: 6 },
]);

export const hasPrivateNetwork = process.platform === 'linux';

export interface NetworkPolicy {
  admit: Admit;
  /** The ports of this machine that can be reached as they are. It is asked again for each connection. */
  ports(): number[];
  /** The user's variables, for their own proxy. */
  env: Environment;
}

/** The program that confines, or why there is none. */
export function findConfiner(env: Environment, platform = process.platform): { program: string } | { problem: string } {
  if (platform === 'darwin') return { program: SEATBELT };
  if (platform !== 'linux') return { problem: 'The sandbox needs WSL 2 on Windows. Open the folder in WSL.' };
  const program = findProgram('bwrap', searchFolders(env), '');
  return program ? { program } : { problem: missingBubblewrap() };
}

function proxyVariables(port: number, env: Environment): Environment {
  const [url, exempt] = [`http://${LOOPBACK}:${port}`, `localhost,${LOOPBACK},::1`];
  const java = ['http', 'https'].map(scheme => `-D${scheme}.proxyHost=${LOOPBACK} -D${scheme}.proxyPort=${port}`);
  const forJava = (name: string, ...more: string[]): string => [env[name] ?? [], java, more].flat().join(' ');
  return {
    ...{ HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY: exempt },
    ...{ http_proxy: url, https_proxy: url, no_proxy: exempt },
    ...{ YARN_HTTP_PROXY: url, YARN_HTTPS_PROXY: url },
    MAVEN_OPTS: forJava('MAVEN_OPTS', '-Daether.connector.http.useSystemProperties=true'),
    GRADLE_OPTS: forJava('GRADLE_OPTS'),
  };
}

export class Enclosure implements Confinement {
  private readonly relays = new Set<Relay>();

  private constructor(
    private readonly confiner: string,
    private readonly files: FilePolicy,
    private readonly network: NetworkPolicy,
    private readonly gateway: Server,
    private readonly gatewayPort: number,
  ) {}

  static async open(confiner: string, files: FilePolicy, network: NetworkPolicy): Promise<Enclosure> {
    const gateway = createGateway(network.admit, network.env);
    const port = hasPrivateNetwork ? GATEWAY_PORT : await listen(gateway.server);
    const readable = [...files.readable, path.dirname(process.execPath), path.resolve(process.execPath, '../../lib')];
    return new Enclosure(confiner, { ...files, readable: readable.filter(fs.existsSync) }, network, gateway, port);
  }

  confine({ command, args, env: own }: Program, cwd: string, given: Environment): Confined {
    const { confiner, files, network, gatewayPort } = this;
    const env = { ...given, ...own, ...proxyVariables(gatewayPort, given) };
    const ports = [gatewayPort, ...network.ports()];
    if (!hasPrivateNetwork)
      return { command: confiner, args: ['-p', seatbeltProfile(files, ports), command, ...args], env };
    const relay = relayProgram();
    return {
      command: confiner,
      args: [...bubblewrapArgs(files, cwd), relay.command, ...relay.args],
      env: relay.env,
      attach: child => {
        const end = new Relay(child, (port, socket) => this.accept(port, socket));
        this.relays.add(end);
        child.once('exit', () => this.relays.delete(end));
        end.send({ kind: 'run', ports, command, args, env });
      },
    };
  }

  /** Has the programs that run already reach a port that has been granted since. */
  forward(port: number): void {
    for (const relay of this.relays) relay.send({ kind: 'listen', port });
  }

  /** A port of this machine that leads to this process's. Undefined unless it runs in a private network of ours. */
  expose(pid: number, port: number, wanted: number): Promise<number> | undefined {
    const network = networkOf(pid);
    const first = listProcesses().filter(entry => network && networkOf(entry.pid) === network);
    return [...this.relays].find(relay => first.some(({ parent }) => parent === relay.pid))?.expose(port, wanted);
  }

  exposes(port: number): boolean {
    return [...this.relays].some(relay => relay.exposes(port));
  }

  close(): void {
    this.gateway.closeConnections();
    this.gateway.server.close();
  }

  private accept(port: number, socket: net.Socket): void {
    if (port === this.gatewayPort) this.gateway.server.emit('connection', socket.setNoDelay());
    else if (!this.network.ports().includes(port)) socket.destroy();
    else splice(socket.setNoDelay(), net.connect({ port, host: 'localhost', lookup: BOTH_LOOPBACKS, noDelay: true }));
  }
}
