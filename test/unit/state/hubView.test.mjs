import { expect, test } from 'vitest';
import { emptyHubView, reduceHubView } from '../../../src/state/hubView';

test("the Hub view holds no service's credentials and no event's endpoints", () => {
  const actions = [
    {
      type: 'services',
      services: [{ serviceId: 'oratorio', state: 'running', endpoint: 'SECRET', accessToken: 'SECRET' }],
    },
    { type: 'event', event: { kind: 'appserver.running', data: { pid: 1, endpoints: { a: 'SECRET' } } } },
  ];
  const view = actions.reduce(reduceHubView, emptyHubView);
  expect(view).toMatchObject({ services: [{ serviceId: 'oratorio' }], events: [{ kind: 'appserver.running' }] });
  expect(JSON.stringify(view)).not.toContain('SECRET');
});
