// A managed service. Its argument is the status of its health check.
import http from 'node:http';

const {
  DOTCRAFT_MANAGED_SERVICE_URL: endpoint,
  DOTCRAFT_MANAGED_SERVICE_ID: serviceId,
  DOTCRAFT_MANAGED_SERVICE_TOKEN: token,
} = process.env;
console.error(`starting with ${token}`);
http
  .createServer((_, response) => response.writeHead(Number(process.argv[2] ?? 200)).end())
  .listen(new URL(endpoint).port, '127.0.0.1', () =>
    console.log(
      `warming up\n${JSON.stringify({ type: 'dotcraft.managed-service.ready', serviceId, endpoint, version: '3.1' })}`,
    ),
  );
