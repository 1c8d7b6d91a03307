// An agent's process whose mind is in the test: it joins its stdio to a loopback port.
import net from 'node:net';

const socket = net.connect(Number(process.env.RELAY_PORT), '127.0.0.1').setNoDelay();
socket.on('close', () => process.exit()).write(`${JSON.stringify({ env: process.env })}\n`);
process.stdin.pipe(socket).pipe(process.stdout);
