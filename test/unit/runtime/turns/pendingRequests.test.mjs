import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { inRoot } from '../../../../scripts/project.mjs';
import { identity, sandbox, text } from '../../../support/fixtures.mjs';
import { command } from '../../../support/inProcessServer.mjs';
import { openThread } from '../../../support/puppetThread.mjs';
import { until } from '../../../support/sandbox.mjs';

const edit = file => command(file, { kind: 'edit', paths: [file], edits: [{ path: file, newText: 'x' }] });
const run = line => command(line, { command: line });

test('approvals are asked of everyone, and the first answer wins', async () => {
  const { server, viewer, agent, threadId } = await openThread();
  const late = await server.raw({});
  await late.call('thread/resume', { threadId });
  await viewer.start('go');
  await agent.prompted();
  const decision = agent.turn.approve(command('make'));
  const { id } = await late.next('item/approval/request');
  await viewer.decide('accept');
  await late.next('item/approval/resolved');
  await late.send({ id, result: { decision: 'cancel' } });
  await late.call('ping');
  expect(await decision).toBe('accept');
  expect(server.runtime.busy).toBe(true);
});

test('approvals outlast a bad reply and every connection, and are asked again on resume', async () => {
  const { server, viewer, agent, threadId } = await openThread();
  const raw = await server.raw({});
  await raw.call('turn/start', { threadId, input: text('go') });
  await agent.prompted();
  const decision = agent.turn.approve(command('make'));
  await raw.send({ id: (await raw.next('item/approval/request')).id, result: { decision: 'sure' } });
  await raw.call('ping');
  raw.transport.destroy();
  viewer.client.close();
  const later = await (await server.viewer()).open(threadId);
  await later.decide('decline');
  expect(await decision).toBe('decline');
});

test('"for this thread" covers the same request, and no other', async () => {
  const { viewer, agent } = await openThread();
  await viewer.start('go');
  await agent.prompted();
  void agent.turn.approve(command('1', { command: 'make', description: 'Build it' }));
  await viewer.decide('acceptForSession');
  await until(() => viewer.notifications.some(({ method }) => method === 'item/approval/resolved'));
  expect(await agent.turn.approve(command('2', { command: 'make', description: 'Once more' }))).toBe(
    'acceptForSession',
  );
  void agent.turn.approve(command('3', { command: 'make clean' }));
  expect((await viewer.asked()).operation).toBe('make clean');
});

test('approvals are declined when the starter cannot answer them', async () => {
  const { server, agent, threadId } = await openThread();
  await (await server.raw({ approvalSupport: false })).call('turn/start', { threadId, input: text('go') });
  await agent.prompted();
  expect(await agent.turn.approve(command('make'))).toBe('decline');
});

describe('standing permission', () => {
  /** A running turn in which the user has allowed `call`, and asked for that to be remembered. */
  async function remembered(call, remember, box = sandbox()) {
    const thread = await openThread(box);
    const { approve } = await thread.start('go');
    const first = approve(call);
    await thread.viewer.decide('accept', { remember });
    await first;
    const isAskedFor = async other => {
      void approve(other);
      return (await thread.request('thread/read')).thread.runtime.waitingOnApproval;
    };
    return { ...thread, approve, isAskedFor };
  }

  test('for all edits settles the cards that wait, and later ones', async () => {
    const { viewer, start } = await openThread();
    const { approve } = await start('go');
    const waiting = [approve(edit('a')), approve(edit('b'))];
    await viewer.decide('accept', { remember: 'threadEdits' });
    expect(await Promise.all(waiting)).toEqual(['accept', 'accept']);
    expect(await approve(edit('c'))).toBe('accept');
  });

  test.each([
    ['a command', run('make')],
    ['a file that makes code run', edit('.vscode/tasks.json')],
  ])('for all edits does not cover %s', async (_, call) => {
    const { isAskedFor } = await remembered(edit('a'), 'threadEdits');
    expect(await isAskedFor(call)).toBe(true);
  });

  test('for all edits stays in its thread', async () => {
    const { box } = await remembered(edit('a'), 'threadEdits');
    const { start, viewer } = await openThread(box);
    void (await start('go')).approve(edit('b'));
    expect((await viewer.asked()).target).toBe('b');
  });

  test('for a prefix holds in another thread, after a restart', async () => {
    const { box } = await remembered(run('npm test'), 'commandRules');
    const { approve } = await (await openThread(box)).start('go');
    expect(await approve(run('npm test --watch'))).toBe('accept');
  });

  test('is not granted where the card did not offer it', async () => {
    const { request } = await remembered(run('npm test > out'), 'commandRules');
    expect((await request('permission/list')).permissions).toEqual([]);
  });

  test.each([
    ['threadEdits', edit, 'threadEdits'],
    ['commandPrefix', run, 'commandRules'],
  ])('of the kind %s is listed, and ends when it is removed', async (kind, call, remember) => {
    const { request, isAskedFor } = await remembered(call('pytest'), remember);
    const { permissions } = await request('permission/list');
    expect(permissions).toMatchObject([{ kind }]);
    expect(await isAskedFor(call('pytest'))).toBe(false);
    await request('permission/remove', { id: permissions[0].id });
    expect(await isAskedFor(call('pytest'))).toBe(true);
  });

  test('is named by the answer that it gives', async () => {
    const { approve, viewer } = await remembered(run('npm run lint && npm test'), 'commandRules');
    await approve(command('again', { command: 'npm test | tail -3' }));
    await expect
      .poll(() => viewer.transcript.chunks.flat().at(-1).items.approvalResponse?.payload.rule)
      .toBe('npm test …');
  });

  test("that was given through the agent's own option is listed, and answers nothing", async () => {
    const { viewer, start, request } = await openThread();
    const { sink } = await start('go');
    const options = ['allow_once', 'allow_always'].map(kind => ({ id: kind, name: kind, kind }));
    const ask = () => sink.approve(run('make'), new AbortController().signal, options);
    await Promise.all([ask(), viewer.decide('accept', { optionId: 'allow_always' })]);
    expect((await request('permission/list')).permissions).toMatchObject([
      { kind: 'agentChoice', text: 'allow_always: make' },
    ]);
    void ask();
    expect((await request('thread/read')).thread.runtime.waitingOnApproval).toBe(true);
  });

  test('that an older release stored too widely is listed as switched off', async () => {
    const { box, server, viewer, start, request } = await openThread();
    // Written by the Preferences class of c675eda.
    box.write(
      `${server.storeFolder}.preferences.json`,
      fs.readFileSync(inRoot('test/stored/preferences-v1.json'), 'utf8'),
    );
    const { approve } = await start('go');
    expect(await approve(run('npm test'))).toBe('accept');
    void approve(run('poetry run python'));
    await viewer.asked();
    expect((await request('permission/list')).permissions.map(({ switchedOff }) => !!switchedOff)).toEqual([
      true,
      false,
    ]);
  });

  test('and the defaults of the first format are kept through a change, a prefix with unknown arguments as exact', async () => {
    const { box, server, request } = await openThread();
    const stored = {
      version: 1,
      commandPrefixes: ['cp', 'pytest --pdb', 'pytest -q'],
      exactCommands: ['make'],
      toldOfSwitchedOff: true,
      mode: 'plan',
      providerId: 'gemini',
    };
    box.write(`${server.storeFolder}.preferences.json`, JSON.stringify(stored));
    await request('permission/add', { rule: 'tsc' });
    expect((await request('permission/list')).permissions).toEqual([
      { id: 'prefix cp', kind: 'commandPrefix', text: 'cp', switchedOff: true },
      { id: 'exact pytest --pdb', kind: 'exactCommand', text: 'pytest --pdb' },
      { id: 'prefix pytest -q', kind: 'commandPrefix', text: 'pytest -q' },
      { id: 'exact make', kind: 'exactCommand', text: 'make' },
      { id: 'prefix tsc', kind: 'commandPrefix', text: 'tsc' },
    ]);
    expect(await request('workspace/defaults/read')).toEqual({ mode: 'plan', providerId: 'gemini' });
  });

  test('as an older release offered it and told of it leaves the thread whole', async () => {
    const { box, viewer, start, file, threadId } = await openThread();
    const { approve, sink, finish } = await start('go');
    sink.notice('These older rules covered too much, and are switched off: cp …');
    await Promise.all([approve(run('npm test')), viewer.decide('accept')]);
    finish();
    await viewer.ended();
    const log = fs.readFileSync(file, 'utf8');
    fs.writeFileSync(
      file,
      log.replace('agentNotice', 'rulesSwitchedOff').replace('"offers":{', '$&"commandPrefix":"npm test",'),
    );
    const reopened = await openThread(box, { threadId });
    expect(viewer.lines).toContain('notice agentNotice');
    expect(reopened.viewer.lines).toEqual(viewer.lines.map(line => line.replace('agentNotice', 'rulesSwitchedOff')));
  });

  test('does not apply in Plan', async () => {
    const { request, isAskedFor } = await remembered(edit('a'), 'threadEdits');
    await request('thread/mode/set', { mode: 'plan' });
    expect(await isAskedFor(edit('b'))).toBe(true);
  });

  test("a folder's threads start in the mode that the user has set", async () => {
    const { request } = await openThread();
    await request('workspace/defaults/update', { mode: 'plan' });
    expect((await request('thread/start', { identity })).thread.configuration.mode).toBe('plan');
  });
});
