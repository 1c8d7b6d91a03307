import { EventEmitter } from 'node:events';
import { expect, test } from 'vitest';
import { AgentCatalog } from '../../../../src/client/threads/agentCatalog';

/** `answers` settles each request, in the order in which they were made. */
function openCatalog() {
  const answers = [];
  const client = Object.assign(new EventEmitter(), {
    isBundled: true,
    request: () => new Promise(resolve => answers.push(resolve)),
  });
  return { catalog: new AgentCatalog(client), answers };
}

test('the agents can be waited for, also while a later read is under way', async () => {
  const { catalog, answers } = openCatalog();
  const known = catalog.loadProviders();
  catalog.refresh();
  expect(catalog.providers).toBeUndefined();
  answers[0]({ providers: [{ id: 'first' }] });
  await known;
  expect(catalog.providers).toEqual({ providers: [{ id: 'first' }] });
});

test('a slow answer does not replace a later one', async () => {
  const { catalog, answers } = openCatalog();
  const [slow, later] = [catalog.loadProviders(), catalog.loadProviders()];
  answers[1]({ providers: [{ id: 'later' }] });
  await later;
  answers[0]({ providers: [{ id: 'slow' }] });
  await slow;
  expect(catalog.providers).toEqual({ providers: [{ id: 'later' }] });
});
