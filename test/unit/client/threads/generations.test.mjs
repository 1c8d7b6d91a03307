import { describe, expect, test } from 'vitest';
import { sendMessage } from '../../../../src/client/threads/sendMessage';
import { lastTurn } from '../../../../src/client/threads/threadHistory';
import { startDotcraftAppServer } from '../../../fakes/dotcraftAppServer.mjs';
import { dial, sandbox, text, Viewer } from '../../../support/fixtures.mjs';
import { until } from '../../../support/sandbox.mjs';

describe.each(['may', 'oct', 'current'])("the typed client and DotCraft's %s shapes", generation => {
  async function connect() {
    const box = sandbox();
    const server = await startDotcraftAppServer(generation, '/workspace');
    box.defer(server.close);
    const viewer = async () => new Viewer(await dial(box, server.url));
    return { server, viewer, first: await (await viewer()).open('thread_1') };
  }

  test("lists Desktop's thread, reads its history and streams a turn whose ids repeat", async () => {
    const { first } = await connect();
    expect(await first.conversations.list()).toMatchObject([{ displayName: 'From Desktop' }]);
    await first.say('hi');
    expect(first.lines).toEqual([
      'user: An old question',
      'agent: An old answer',
      'user: hi',
      'other NewThing: done',
      'agent: Hello from DotCraft',
    ]);
    expect(first.transcript.thread).toMatchObject({ runtime: { running: false }, plan: { title: 'The plan' } });
  });

  test('answers an approval, and queues a message meanwhile', async () => {
    const { first, server } = await connect();
    await first.start('edit');
    await first.asked();
    await sendMessage(first.client, 'thread_1', { id: 'm', input: text('later') }, { busy: false, isResend: false });
    await first.decide('accept');
    await first.shows('You chose accept');
    expect(first.lines).toContain('edit a.txt: done');
    expect(server.threads.get('thread_1').queuedInputs).toHaveLength(1);
  });

  test('reads before it resends', async () => {
    const { first, server } = await connect();
    const send = (words, isResend) =>
      sendMessage(
        first.client,
        'thread_1',
        { id: words, input: text(words), afterTurnId: 'turn_001' },
        { busy: false, isResend },
      );
    await send('once', false);
    await first.ended('turn_002');
    await send('once', true);
    await send('An old question', true);
    expect(
      server.calls.filter(({ method }) => method === 'turn/start').map(({ params }) => params.input[0].text),
    ).toEqual(['once', 'An old question']);
  });

  test('learns of a failure and of archiving, and keeps settings that it does not know', async () => {
    const { first, server } = await connect();
    expect(await first.say('fail')).toMatchObject({ status: 'failed', error: 'Rate limit reached' });
    expect((await lastTurn(first.client, 'thread_1')).status).toBe('failed');
    await first.conversations.configure('thread_1', { model: 'acme-2', mode: 'plan' });
    expect(server.threads.get('thread_1').configuration).toEqual({
      providerId: 'acme',
      speed: 'fast',
      model: 'acme-2',
      mode: 'plan',
    });
    await first.client.request('thread/archive', { threadId: 'thread_1' });
    await until(() => first.transcript.thread.status === 'archived');
  });
});
