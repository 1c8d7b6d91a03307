import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  hubRoutes,
  type AppServerRecord,
  type HubReply,
  type HubRequest,
  type HubRoute,
  type ServiceRecord,
} from '../../protocol/hub';
import { HubError, type HubErrorCode } from '../../protocol/hubErrors';
import { withDeadline } from '../../system/async';
import { errorCode, errorMessage, parseJson } from '../../system/errors';
import { redact, rememberSecret } from '../../system/logging/secrets';
import { openRequest } from './http';

const QUERY_TIMEOUT_MS = 8000;
const COMMAND_DEADLINE_MS = 120_000;
const ENSURE_ATTEMPTS = 3;

/** DotCraft answers these with an empty body. */
const codeOfStatus: Record<number, HubErrorCode> = {
  400: 'invalidRequest',
  401: 'unauthorized',
  403: 'forbidden',
  404: 'routeNotFound',
  405: 'methodNotAllowed',
  413: 'requestTooLarge',
  415: 'invalidRequest',
};

export function hubErrorFrom(status: number, body: unknown): HubError {
  const error = (
    body as { error?: { code?: unknown; message?: unknown; details?: Record<string, unknown> } } | undefined
  )?.error;
  const code =
    typeof error?.code === 'string' ? (error.code as HubErrorCode) : (codeOfStatus[status] ?? 'hubInternalError');
  const message = typeof error?.message === 'string' ? error.message : `The Hub answered with HTTP ${status}.`;
  return new HubError(code, redact(message), error?.details ?? null, status);
}

export class HubClient {
  constructor(
    readonly baseUrl: string,
    readonly token?: string,
  ) {
    if (token) rememberSecret(token);
  }

  /** A command is never aborted, because DotCraft's Hub cancels a start whose caller leaves. */
  call<R extends HubRoute>(route: R, request: HubRequest<R>, timeoutMs?: number): Promise<HubReply<R>> {
    const abortAfterMs = timeoutMs ?? (route.startsWith('GET') ? QUERY_TIMEOUT_MS : undefined);
    const reply = this.send(route, request, abortAfterMs === undefined ? undefined : AbortSignal.timeout(abortAfterMs));
    return withDeadline(
      reply,
      COMMAND_DEADLINE_MS,
      () => new HubError('hubUnavailable', 'The Hub has not answered for two minutes.'),
    );
  }

  inspect(path: string): Promise<AppServerRecord> {
    return this.call('GET /v1/appservers/by-workspace', { path });
  }

  async ensure(request: HubRequest<'POST /v1/appservers/ensure'>): Promise<AppServerRecord> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.call('POST /v1/appservers/ensure', { ...request, startIfMissing: true });
      } catch (error) {
        // Parallel ensures trip over one temporary file in DotCraft's Hub.
        if (attempt === ENSURE_ATTEMPTS || !(error instanceof HubError) || error.code !== 'hubInternalError')
          throw error;
        await sleep(attempt * 100 * (1 + Math.random()));
      }
    }
  }

  private async send<R extends HubRoute>(route: R, request: HubRequest<R>, signal?: AbortSignal): Promise<HubReply<R>> {
    const [method, path = ''] = route.split(' ');
    const url = new URL(path, this.baseUrl);
    if (method === 'GET') url.search = new URLSearchParams(request as Record<string, string>).toString();
    let status: number;
    let body: unknown;
    try {
      const response = await openRequest(url, {
        method,
        token: this.token,
        body: method === 'GET' ? undefined : request,
        signal,
      });
      status = response.statusCode ?? 500;
      body = parseJson(await text(response));
    } catch (error) {
      const reason = signal?.aborted ? 'it did not answer in time' : errorMessage(error);
      throw new HubError('hubUnavailable', `The Hub cannot be reached: ${reason}.`, { cause: errorCode(error) });
    }
    if (status >= 300) throw hubErrorFrom(status, body);
    const reply = hubRoutes[route].reply.safeParse(body);
    if (!reply.success) throw new HubError('hubInternalError', `The reply to ${route} is not what a Hub sends.`);
    rememberSecret((reply.data as Partial<ServiceRecord> | undefined)?.accessToken ?? '');
    return reply.data as HubReply<R>;
  }
}
