// The first program in a private network. It hands its sockets out, so no byte of their traffic passes through it.
import type { ChildProcess } from 'node:child_process';
import net from 'node:net';
import { listen, LOOPBACK } from '../loopback';
import { RELAY_TITLE } from '../process/listeners';
import { nodeProgram, type Environment, type Program } from '../process/programs';

type Order =
  | { kind: 'run'; ports: number[]; command: string; args: string[]; env: Environment }
  | { kind: 'listen'; port: number }
  | { kind: 'connect'; port: number; id: number };

/** Sent as text, because our own files are not there. So it uses nothing but its arguments and Node's globals. */
function relay(sockets: typeof net, { spawn }: typeof import('node:child_process'), title: string): void {
  const handOutListener = (port: number): Promise<unknown> =>
    new Promise(resolve => {
      const server = sockets.createServer().on('error', resolve);
      server.listen(port, '127.0.0.1', () => process.send?.({ port }, server, {}, () => resolve(server.close())));
    });
  const handOutConnection = (id: number, port: number, [host, ...others]: string[]): void => {
    const socket = sockets.connect(port, host ?? '').pause();
    socket.on('connect', () => process.send?.({ id }, socket));
    socket.on('error', () => (others.length > 0 ? handOutConnection(id, port, others) : process.send?.({ id })));
  };
  // A `pkill node` inside is not meant for it.
  process.title = title;
  process.on('message', (order: Order) => {
    if (order.kind === 'listen') return void handOutListener(order.port);
    if (order.kind === 'connect') return handOutConnection(order.id, order.port, ['127.0.0.1', '::1']);
    const markers = Object.entries(process.env).filter(([name]) => name.startsWith('DOTCRAFT_'));
    void Promise.all(order.ports.map(handOutListener)).then(() =>
      spawn(order.command, order.args, { stdio: 'inherit', env: { ...Object.fromEntries(markers), ...order.env } })
        .on('error', error =>
          process.stderr.write(`${order.command} could not be started in the sandbox (${error.message}).\n`, () =>
            process.exit(127),
          ),
        )
        .on('exit', code => process.exit(code ?? 137)),
    );
  });
}

export const relayProgram = (): Program =>
  nodeProgram('-e', `(${String(relay)})(net, child_process, '${RELAY_TITLE}')`);

export function splice(a: net.Socket, b: net.Socket): void {
  for (const [from, to] of [
    [a, b],
    [b, a],
  ] as const) {
    from.allowHalfOpen = true;
    from.on('error', () => to.destroy()).pipe(to);
  }
}

/** Our end of a relay. */
export class Relay {
  private readonly servers: net.Server[] = [];
  private readonly connecting = new Map<number, net.Socket>();
  /** By the port inside. */
  private readonly exposed = new Map<number, Promise<number>>();
  private count = 0;

  /** `accept` gets each connection to a port that is listened on for us. */
  constructor(
    private readonly child: ChildProcess,
    accept: (port: number, socket: net.Socket) => void,
  ) {
    child.on('message', (message, handle) => {
      const { port = 0, id = 0 } = Object(message) as { port?: number; id?: number };
      const outer = this.connecting.get(id);
      this.connecting.delete(id);
      if (handle instanceof net.Server) this.servers.push(handle.on('connection', socket => accept(port, socket)));
      else if (outer && handle instanceof net.Socket) splice(outer, handle);
      else outer?.destroy();
    });
    child.once('exit', () => {
      for (const server of this.servers) server.close();
      for (const socket of this.connecting.values()) socket.destroy();
    });
  }

  get pid(): number | undefined {
    return this.child.pid;
  }

  send(order: Order): void {
    // It may have ended, which its exit tells.
    if (this.child.connected) this.child.send(order, () => {});
  }

  /** Gives a port of this machine that leads to one inside: `wanted`, if that is free. */
  expose(port: number, wanted: number): Promise<number> {
    const open = (): Promise<number> => {
      const server = net.createServer({ pauseOnConnect: true }, socket => {
        this.connecting.set(
          ++this.count,
          socket.on('error', () => {}),
        );
        this.send({ kind: 'connect', port, id: this.count });
      });
      this.servers.push(server);
      return listen(server, wanted, LOOPBACK).catch(() => listen(server));
    };
    const outer = this.exposed.get(port) ?? open();
    this.exposed.set(port, outer);
    return outer;
  }

  exposes(port: number): boolean {
    return this.exposed.has(port);
  }
}
