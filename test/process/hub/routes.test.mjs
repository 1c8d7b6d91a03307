import { expect, test, vi } from 'vitest';
import { Workspaces } from '../../../src/hub/workspaces';
import { hubWithClient } from '../../support/hubClient.mjs';

test('the remaining error codes, and the limits', async () => {
  const { box, workspace, ensure, post, raw, client } = await hubWithClient();
  const code = request =>
    request.then(
      () => 'accepted',
      error => `${error.status} ${error.code}`,
    );
  expect(await code(ensure(box.folder('bare')))).toBe('404 workspaceNotFound');
  expect(await code(ensure(workspace('a', 'noLock')))).toBe('500 appServerUnhealthy');
  expect(await code(post('notifications/request', { body: 'no title' }))).toBe('400 invalidNotification');
  expect(await code(post('shutdown', { expectedPid: 1 }))).toBe('409 hubIdentityMismatch');
  expect(await raw('/v1/appservers', { headers: { authorization: 'Bearer no' } })).toEqual({
    status: 401,
    code: 'unauthorized',
  });
  expect(await raw('/v1/status', { headers: { origin: 'https://example.com' } })).toEqual({
    status: 403,
    code: 'forbidden',
  });
  expect(await raw('/v1/shutdown')).toEqual({ status: 405, code: 'methodNotAllowed' });
  expect(
    await raw('/v1/notifications/request', {
      method: 'POST',
      headers: { 'transfer-encoding': 'chunked' },
      body: ' '.repeat(1024 * 1024 + 1),
    }),
  ).toEqual({ status: 413, code: 'requestTooLarge' });
  expect(await raw('/v1/notifications/request', { method: 'POST', body: '\uFEFF{"title":"a"}' })).toEqual({
    status: 200,
  });
  vi.spyOn(Workspaces.prototype, 'list').mockImplementationOnce(() => {
    throw new TypeError('MARKER');
  });
  await expect(client.call('GET /v1/appservers', {})).rejects.toMatchObject({
    code: 'hubInternalError',
    message: expect.not.stringContaining('MARKER'),
    details: { type: 'TypeError' },
  });
});

test('a lack of ports is named', async () => {
  const { ensure, workspace } = await hubWithClient({ freePort: () => Promise.reject(new Error('EMFILE')) });
  await expect(ensure(workspace('a'))).rejects.toMatchObject({ code: 'portUnavailable', status: 500 });
});
