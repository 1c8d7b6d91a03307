import { expect, test } from 'vitest';
import { serviceViewOf, withEvent } from '../../../src/state/hubView';

test("the Hub view holds no service's credentials and no event's endpoints", () => {
  const view = {
    services: [serviceViewOf({ serviceId: 'oratorio', state: 'running', endpoint: 'SECRET', accessToken: 'SECRET' })],
    events: withEvent([], { kind: 'appserver.running', data: { pid: 1, endpoints: { a: 'SECRET' } } }),
  };
  expect(view).toMatchObject({ services: [{ serviceId: 'oratorio' }], events: [{ kind: 'appserver.running' }] });
  expect(JSON.stringify(view)).not.toContain('SECRET');
});
