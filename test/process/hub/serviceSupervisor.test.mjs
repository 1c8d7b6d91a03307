import { describe, expect, test } from 'vitest';
import { hubWithClient } from '../../support/hubClient.mjs';
import { fake, isRunning, signal, until } from '../../support/sandbox.mjs';

describe('the service', () => {
  test('is shared, replaced, never restarted unasked, stopped with the Hub, and leaves no credential behind', async () => {
    const { box, hub, post, client, log } = await hubWithClient();
    const request = { serviceId: 'Oratorio', executable: box.program('oratorio', fake('service.mjs')) };
    const inspect = () => client.call('GET /v1/services/by-id', { id: 'oratorio' });
    expect((await post('services/ensure', { ...request, startIfMissing: false })).state).toBe('stopped');
    const [first, second] = await Promise.all([post('services/ensure', request), post('services/ensure', request)]);
    expect(first).toMatchObject({ state: 'running', version: '3.1', pid: second.pid });
    const replaced = await post('services/restart', request);
    signal(replaced.pid, 'SIGKILL');
    await until(async () => (await inspect()).state === 'exited');
    expect(isRunning(first.pid)).toBe(false);
    expect((await inspect()).recentStderr).toBe('starting with ***\n');
    expect((await post('services/stop', request)).state).toBe('stopped');
    const last = await post('services/ensure', request);
    await hub.stop('the test asked');
    expect(isRunning(last.pid)).toBe(false);
    expect(log.join()).not.toMatch(
      new RegExp([first, replaced, last].flatMap(({ accessToken, endpoint }) => [accessToken, endpoint]).join('|')),
    );
  });

  test('has its four errors', async () => {
    const { box, post } = await hubWithClient();
    const requests = [
      { serviceId: 'other' },
      {},
      { executable: '/absent' },
      { executable: box.program('sick', fake('service.mjs'), 500) },
    ];
    const codes = await Promise.all(
      requests.map(request =>
        post('services/ensure', { serviceId: 'oratorio', ...request }).catch(error => `${error.status} ${error.code}`),
      ),
    );
    expect(codes).toEqual([
      '404 managedServiceNotRegistered',
      '400 managedServiceExecutableRequired',
      '400 managedServiceExecutableNotFound',
      '503 managedServiceStartFailed',
    ]);
    await until(() => box.pids().length === 0);
  });
});
