// The yardstick for the Hub: a minimal HTTP server that publishes its address in the file given.
const server = require('node:http').createServer((request, response) =>
  request.resume().on('end', () => response.end('{}')),
);
server.listen(0, '127.0.0.1', () =>
  require('node:fs').writeFileSync(
    process.argv[2],
    JSON.stringify({ apiBaseUrl: `http://127.0.0.1:${server.address().port}` }),
  ),
);
