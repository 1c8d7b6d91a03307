// Recordings of real agents, which lie beside the project, are played to the runtime by a stand-in process.
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { sandbox } from '../support/fixtures.mjs';
import { acpAgents, startServer } from '../support/inProcessServer.mjs';
import { fake, signal, until } from '../support/sandbox.mjs';
import { inRoot } from '../../scripts/project.mjs';

const folder = inRoot('../shared/data/acp');

/** For each scenario: the turn's end, and the rows besides the user's, the reasoning and what an agent reads. */
const expected = {
  text: ['completed', /^agent: Hello from the scripted model\.$/],
  edit: ['completed', /^edit hello\.txt: done\nagent: Done\.$/],
  'edit-clientfs': ['completed', /^edit hello\.txt: done\nagent: Done\.$/],
  'edit-reject': [/completed|cancelled/, /^edit hello\.txt: declined/],
  shell: ['completed', /^command touch made\.txt && expr 6000 \+ 42: done\nagent: Done\.$/],
  cancel: ['cancelled', /^agent: tick0 /],
  'cancel-shell': ['cancelled', /^command tail -f hello\.txt: cancelled$/],
  'cancel-permission': ['cancelled', /^edit hello\.txt: cancelled$/],
  badkey: ['failed', /^error (modelError|notLoggedIn)$/],
  noauth: ['failed', /^error (modelError|notLoggedIn)$/],
  concurrent: ['completed', /^agent: (\w+?)0 (\1\d )+$/],
  load: ['completed', /agent: secret=PLUM-\d+ answer=true[^\n]*$/],
  resume: ['completed', /agent: secret=PLUM-\d+ answer=true[^\n]*$/],
};

test.each(fs.readdirSync(folder))('%s replays into sensible items', async name => {
  const scenario = name.replace(/^\w+-|\.jsonl$/g, '');
  const messages = fs
    .readFileSync(`${folder}/${name}`, 'utf8')
    .trim()
    .split('\n')
    .map(line => JSON.parse(line).msg);
  const box = sandbox();
  box.folder('project', { 'hello.txt': 'first line\nhello world\nlast line\n' });
  const usePart = REPLAY_PART =>
    box.useAgents({
      replay: { command: process.execPath, args: [fake('replayAgent.mjs'), `${folder}/${name}`], env: { REPLAY_PART } },
    });
  const agent = acpAgents(box, 60_000);
  const server = startServer(box, { agent });
  const viewer = await (await server.viewer()).open();
  usePart('0');
  const aside = /^(user|reasoning|read|agent: Warning|notice agentNotice)/;
  const shown = () => viewer.lines.filter(line => !aside.test(line)).join('\n');
  if (scenario !== 'cancel-permission')
    viewer.conversations.requests.on(
      'change',
      () => viewer.prompts[0] && void viewer.decide(scenario === 'edit-reject' ? 'decline' : 'accept'),
    );

  if (scenario === 'concurrent')
    await Promise.all([viewer.start('a'), (await (await server.viewer()).open()).say('b')]);
  else if (scenario === 'load' || scenario === 'resume') {
    const steps = messages.filter(({ method }) => method === 'initialize' || method === 'session/prompt').slice(1);
    // Each recording has its agent killed in the middle of a slow answer.
    for (const { method, params } of steps) {
      if (method === 'initialize') {
        await viewer.shows('tick0');
        for (const pid of box.pids(/replayAgent/)) signal(pid, 'SIGKILL');
        await viewer.ended();
        usePart('1');
      } else await (params.prompt[0].text.includes('slow') ? viewer.start('go') : viewer.say('go'));
    }
    expect(shown().match(/Hello from|notice/g)).toEqual(['Hello from']);
  } else await viewer.start('go');
  if (scenario.startsWith('cancel')) {
    await until(
      () =>
        ({
          cancel: shown().includes('tick'),
          'cancel-permission': viewer.prompts[0],
          'cancel-shell': viewer.notifications.some(({ method }) => method.endsWith('resolved')),
        })[scenario],
    );
    await viewer.interrupt();
  }

  const turn = await viewer.ended();
  expect(turn.status).toMatch(expected[scenario][0]);
  expect(shown()).toMatch(expected[scenario][1]);
  expect(viewer.transcript.live).toEqual({});
  // The replay hides OpenCode behind another command, which the user is told.
  expect(viewer.lines.includes('notice agentNotice')).toBe(name.startsWith('opencode'));
  if (/^edit(-clientfs)?$/.test(scenario))
    expect(turn.edits).toMatchObject([
      { change: { diff: expect.stringContaining(' first line\n-hello world\n+hello ACP\n last line') } },
    ]);
  if (scenario === 'shell')
    expect(
      viewer.transcript.chunks
        .flat()
        .find(row => row.items.commandExecution)
        .items.commandExecution.payload.aggregatedOutput.trim(),
    ).toBe('6042');
});
