import { once } from 'node:events';
import http from 'node:http';
import { json } from 'node:stream/consumers';
import { HubClient } from '../../src/client/hub/hubClient';
import type { HubRequest, HubRoute, ProcessState } from '../../src/protocol/hub';
import { sandbox, startHub, type HubChoices } from './fixtures.mjs';
import { until } from './sandbox.mjs';

type Posted = HubRoute extends infer R ? (R extends `POST /v1/${infer P}` ? P : never) : never;

/** A Hub in a sandbox of its own, and short ways to call it. */
export async function hubWithClient(options?: HubChoices) {
  const box = sandbox();
  const started = await startHub(box, options);
  const { apiBaseUrl, token } = box.hubLock();
  const client = new HubClient(apiBaseUrl, token);
  const post = <P extends Posted>(route: P, body: HubRequest<`POST /v1/${P}`>) =>
    client.call(`POST /v1/${route}`, body);
  const workspace = (name: string, behaviour?: string) => box.workspace(name, behaviour ? { behaviour } : {});
  const [ensure, stop, restart] = (['ensure', 'stop', 'restart'] as const).map(
    verb => (workspacePath: string, more?: object) => post(`appservers/${verb}`, { workspacePath, ...more }),
  );
  const raw = async (route: string, { body, ...request }: http.RequestOptions & { body?: string } = {}) => {
    const [response] = await once(
      http
        .request(apiBaseUrl + route, { ...request, headers: { authorization: `Bearer ${token}`, ...request.headers } })
        .on('error', () => {})
        .end(body),
      'response',
    );
    return route === '/v1/events'
      ? response
      : { status: response.statusCode, code: ((await json(response)) as { error?: { code: string } }).error?.code };
  };
  return {
    box,
    ...started,
    client,
    post,
    workspace,
    ensure,
    stop,
    restart,
    raw,
    reaches: (folder: string, state: ProcessState) => until(async () => (await client.inspect(folder)).state === state),
  };
}
