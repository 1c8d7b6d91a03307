import { text } from 'node:stream/consumers';
import { parseJson } from '../../system/errors';
import { openRequest } from '../hub/http';
import { hubErrorFrom } from '../hub/hubClient';
import type { LiveHub } from '../hub/hubDiscovery';

const TIMEOUT_MS = 8000;

/** Puts a folder among the projects that DotCraft's own apps list, which ensuring its AppServer does not. */
export async function openProject({ client: { baseUrl, token } }: LiveHub, path: string): Promise<void> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const response = await openRequest(new URL('/v1/projects/open', baseUrl), {
    method: 'POST',
    token,
    body: { path },
    signal,
  });
  const [status, body] = [response.statusCode ?? 500, parseJson(await text(response))];
  const error = status >= 300 && hubErrorFrom(status, body);
  // No capability says whether a Hub has this route.
  if (error && error.code !== 'routeNotFound') throw error;
}
