import type { IncomingMessage, ServerResponse } from 'node:http';
import { EVENTS_PATH, hubRoutes, type HubReply, type HubRequest, type HubRoute } from '../protocol/hub';
import { HubError } from '../protocol/hubErrors';
import { parseJson } from '../system/errors';
import type { Log } from '../system/logging/logFile';
import { isLocalRequest } from '../system/loopback';
import { tokensMatch } from '../system/logging/secrets';

const MAX_BODY_BYTES = 1024 * 1024;

export type RouteHandlers = { [R in HubRoute]: (request: HubRequest<R>) => HubReply<R> | Promise<HubReply<R>> };

interface Router {
  token: string;
  handlers: RouteHandlers;
  subscribe(response: ServerResponse): void;
  log: Log;
}

const knownPaths = new Set([EVENTS_PATH, ...Object.keys(hubRoutes).map(route => route.split(' ')[1])]);

/** Guards, decodes and answers one HTTP request. Every refusal has the protocol's error shape. */
export async function handleRequest(router: Router, request: IncomingMessage, response: ServerResponse): Promise<void> {
  try {
    if (!isLocalRequest(request.headers))
      throw new HubError('forbidden', 'The Hub answers only requests whose Host and Origin are loopback.');
    const [, path = '', query] = /^([^?]*)(.*)$/.exec(request.url ?? '') ?? [];
    const route = `${request.method} ${path}`;
    if (!knownPaths.has(path)) throw new HubError('routeNotFound', 'The Hub has no such route.');
    if (route !== 'GET /v1/status') authorize(request, router.token);
    if (route === `GET ${EVENTS_PATH}`) return router.subscribe(response);
    if (!(route in hubRoutes)) throw new HubError('methodNotAllowed', `${path} does not take ${request.method}.`);
    const input = request.method === 'GET' ? Object.fromEntries(new URLSearchParams(query)) : await readJson(request);
    const parsed = hubRoutes[route as HubRoute].request.safeParse(input);
    if (!parsed.success) {
      const field = parsed.error.issues[0]?.path.join('.');
      throw new HubError(
        'invalidRequest',
        field ? `The field ${field} has the wrong type.` : 'The body is not a JSON object.',
      );
    }
    reply(response, 200, await router.handlers[route as HubRoute](parsed.data as never));
  } catch (thrown) {
    if (!(thrown instanceof HubError)) router.log(`Unexpected error: ${(thrown as Error).stack}`);
    const { status, code, message, details } =
      thrown instanceof HubError
        ? thrown
        : new HubError('hubInternalError', 'The Hub met an unexpected error. Its log has the cause.', {
            type: (thrown as Error).name,
          });
    reply(response, status, { error: { code, message, details } });
  }
}

function authorize(request: IncomingMessage, token: string): void {
  const given = /^Bearer +(.+)$/i.exec(request.headers.authorization ?? '')?.[1] ?? '';
  if (!tokensMatch(given, token)) throw new HubError('unauthorized', 'The Hub token is missing or wrong.');
}

function readJson(request: IncomingMessage): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const refuse = (): void => reject(new HubError('requestTooLarge', 'The request body is larger than 1 MiB.'));
    if (Number(request.headers['content-length']) > MAX_BODY_BYTES) return refuse();
    const chunks: Buffer[] = [];
    let size = 0;
    // Past the limit the rest is read and dropped, so that the caller can still receive the refusal.
    request.on('data', (chunk: Buffer) => ((size += chunk.length) > MAX_BODY_BYTES ? refuse() : chunks.push(chunk)));
    request.on('end', () => resolve(size === 0 ? {} : parseJson(new TextDecoder().decode(Buffer.concat(chunks)))));
    request.on('error', () => reject(new HubError('invalidRequest', 'The request was cut short.')));
  });
}

function reply(response: ServerResponse, status: number, body: unknown): void {
  const text = JSON.stringify(body);
  response
    .writeHead(status, { 'content-type': 'application/json; charset=utf-8', 'content-length': Buffer.byteLength(text) })
    .end(text);
}
