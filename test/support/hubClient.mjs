import { once } from 'node:events';
import http from 'node:http';
import { json } from 'node:stream/consumers';
import { HubClient } from '../../src/client/hub/hubClient';
import { sandbox, startHub } from './fixtures.mjs';
import { until } from './sandbox.mjs';

/** A Hub in a sandbox of its own, and short ways to call it. */
export async function hubWithClient(options) {
  const box = sandbox();
  const started = await startHub(box, options);
  const { apiBaseUrl, token } = box.hubLock();
  const client = new HubClient(apiBaseUrl, token);
  const post = (route, body) => client.call(`POST /v1/${route}`, body);
  const workspace = (name, behaviour) => box.workspace(name, behaviour ? { behaviour } : {});
  const [ensure, stop, restart] = ['ensure', 'stop', 'restart'].map(
    verb => (workspacePath, more) => post(`appservers/${verb}`, { workspacePath, ...more }),
  );
  const raw = async (route, { body, ...request } = {}) => {
    const [response] = await once(
      http
        .request(apiBaseUrl + route, { ...request, headers: { authorization: `Bearer ${token}`, ...request.headers } })
        .on('error', () => {})
        .end(body),
      'response',
    );
    return route === '/v1/events'
      ? response
      : { status: response.statusCode, code: (await json(response)).error?.code };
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
    reaches: (folder, state) => until(async () => (await client.inspect(folder)).state === state),
  };
}
