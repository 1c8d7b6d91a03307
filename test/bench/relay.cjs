// The yardstick for streaming: an agent's lines as WebSocket frames, with nothing parsed or stored.
const { spawn } = require('node:child_process');
const { createInterface } = require('node:readline');
const { WebSocketServer } = require('ws');

const server = new WebSocketServer({ host: '127.0.0.1', port: 0 }, () => console.log(server.address().port));
server.on('connection', socket => {
  const agent = spawn(process.execPath, [process.argv[2]], { stdio: ['pipe', 'pipe', 'ignore'] });
  createInterface({ input: agent.stdout }).on('line', line => socket.send(line));
  socket.on('message', data => agent.stdin.write(`${data}\n`));
});
