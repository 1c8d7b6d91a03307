import { once } from 'node:events';
import http from 'node:http';

// An agent of our own keeps proxy settings from rerouting loopback calls. Without keep-alive no call meets a half-open socket.
const agent = new http.Agent({ keepAlive: false });

interface Options {
  method?: string;
  token?: string;
  headers?: Record<string, string>;
  body?: object;
  signal?: AbortSignal;
}

/** Resolves when the response's head has arrived. Unlike `fetch`, it puts no limit on a silent body. */
export async function openRequest(
  url: string | URL,
  { method = 'GET', token, headers, body, signal }: Options,
): Promise<http.IncomingMessage> {
  const request = http.request(url, {
    method,
    agent,
    signal,
    headers: {
      ...headers,
      ...(token && { authorization: `Bearer ${token}` }),
      ...(body && { 'content-type': 'application/json' }),
    },
  });
  // Later errors also end the response, where the reader sees them.
  request.on('error', () => {}).end(body && JSON.stringify(body));
  const [response] = (await once(request, 'response')) as [http.IncomingMessage];
  return response;
}
