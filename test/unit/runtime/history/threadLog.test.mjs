import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { identity, sandbox } from '../../../support/fixtures.mjs';
import { command, startServer } from '../../../support/inProcessServer.mjs';
import { openThread } from '../../../support/puppetThread.mjs';
import { inRoot } from '../../../../scripts/project.mjs';

/** From now on the disk takes `room` more bytes. Gives the function that frees it. */
function fillDisk(room = 0) {
  const write = fs.writeFileSync;
  const spy = vi.spyOn(fs, 'writeFileSync').mockImplementation((file, data, options) => {
    if (data.length === 0) return write(file, data, options);
    if (typeof file === 'number') write(file, data.slice(0, room));
    room = 0;
    throw Object.assign(new Error('write'), { code: 'ENOSPC' });
  });
  onTestFinished(() => spy.mockRestore());
  return () => spy.mockRestore();
}

describe('threads that the first release stored', () => {
  const asItReadThem = JSON.parse(fs.readFileSync(inRoot('test/stored/threads-v1.read.json'), 'utf8'));
  const [archivedId, crashedId] = Object.keys(asItReadThem);
  function released() {
    const box = sandbox();
    fs.cpSync(inRoot('test/stored/threads-v1'), path.join(box.home, 'threads'), { recursive: true });
    return box;
  }

  test.each([archivedId, crashedId])('%s reads as that release read it', async threadId => {
    const raw = await startServer(released()).raw({});
    const { result } = await raw.call('thread/read', { threadId, includeTurns: true });
    expect(result.thread).toMatchObject(asItReadThem[threadId]);
  });

  test('are listed', () => {
    const names = startServer(released())
      .runtime.threads.list()
      .map(({ name }) => name);
    expect(names.sort()).toEqual(['Edits, 改', 'plan ; think so ; say first']);
  });

  test('have only their number raised when they are opened, and go on in the current format', async () => {
    const box = released();
    const { file, request, prompted, viewer } = await openThread(box, { threadId: crashedId });
    const before = fs.readFileSync(inRoot('test/stored/threads-v1', `${crashedId}.jsonl`), 'utf8');
    const raised = before.replace('"version":1', '"version":2');
    expect(fs.readFileSync(file, 'utf8')).toBe(raised);
    const lines = viewer.lines;
    await prompted(() => request('turn/queue/start'));
    expect(fs.readFileSync(file, 'utf8').slice(0, before.length)).toBe(raised);
    const reopened = (await openThread(box, { threadId: crashedId })).viewer;
    expect(reopened.lines).toEqual([...lines, 'user: say queued']);
    expect(reopened.transcript.thread.queuedInputs).toMatchObject([{ displayText: 'say pictured' }]);
  });
});

test('a turn that a crash cut off does not give its status and date to the turns after it', async () => {
  const { box, threadId, start } = await openThread();
  await start('cut off');
  const later = await (await openThread(box, { threadId })).turn('later', 'fine');
  await (await openThread(box, { threadId })).request('thread/rename', { displayName: 'Renamed' });
  const { threads } = startServer(box).runtime;
  expect(threads.list()).toMatchObject([{ lastActiveAt: later.completedAt }]);
  expect(threads.activityOf(threads.list()[0])).toMatchObject({ lastTurnStatus: 'completed' });
});

test('the log and the traffic grow with the queue, not with its square', async () => {
  const { server, threadId, start, file } = await openThread();
  const raw = await server.raw({});
  await raw.call('thread/resume', { threadId });
  await start('go');
  const image = { type: 'image', url: `data:image/png;base64,${'A'.repeat(2 ** 20)}` };
  for (let count = 0; count < 11; count++) await raw.call('turn/enqueue', { threadId, input: [image] });
  expect(fs.statSync(file).size).toBeLessThan(12 * 2 ** 20);
  expect(JSON.stringify(raw.inbox).length).toBeLessThan(2 ** 20);
  const [{ id }] = (await raw.call('thread/read', { threadId })).result.thread.queuedInputs;
  const { result } = await raw.call('turn/queue/remove', { threadId, queuedInputId: id });
  expect(result.removed.nativeInputParts).toEqual([image]);
});

test('a message to a thread whose store was deleted is refused', async () => {
  const { server, viewer, request, file } = await openThread();
  fs.rmSync(server.storeFolder, { recursive: true });
  await request('thread/start', { identity });
  await expect(viewer.start('hello')).rejects.toThrow('has been deleted');
  expect(fs.existsSync(file)).toBe(false);
});

describe('a full disk', () => {
  test('that refuses a message half-way lets its resend run', async () => {
    const { box, threadId, viewer } = await openThread();
    const free = fillDisk(200);
    const message = { clientUserMessageId: 'once' };
    await expect(viewer.start('x'.repeat(1000), message)).rejects.toThrow('the disk is full');
    free();
    const again = await openThread(box, { threadId });
    await again.start('resent', message);
    await again.viewer.shows('user: resent');
    expect(Object.keys(again.viewer.transcript.turns)).toHaveLength(1);
  });

  test('leaves no empty log behind a refused thread', async () => {
    const { server, request } = await openThread();
    const before = fs.readdirSync(server.storeFolder);
    fillDisk();
    await expect(request('thread/start', { identity })).rejects.toThrow('the disk is full');
    expect(fs.readdirSync(server.storeFolder)).toEqual(before);
  });

  test('that is freed later has the failed turn stored, with its reason and the answer that was shown', async () => {
    const { box, server, threadId, viewer, start } = await openThread();
    const { say, sink } = await start('go');
    const free = fillDisk();
    say('shown');
    sink.tool(command('ls'));
    await viewer.ended();
    free();
    await server.runtime.close();
    const reopened = (await openThread(box, { threadId })).viewer;
    expect(reopened.lines).toEqual(viewer.lines);
    expect(reopened.lines).toContain('agent: shown');
    expect(await reopened.ended()).toMatchObject({ status: 'failed', error: expect.stringContaining('disk is full') });
  });
});
