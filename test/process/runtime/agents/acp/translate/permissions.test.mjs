import { describe, expect, test } from 'vitest';
import { toolsOf } from '../../../../../support/agentSuite.mjs';
import { option, scriptedAgent } from '../../../../../support/scriptedAgent.mjs';

const command = { kind: 'execute', title: 'make' };
const diff = (path, oldText, newText, _meta) => ({ type: 'diff', path, oldText, newText, _meta });

describe("an agent's options", () => {
  const three = ['Rebase', 'Merge', 'Squash'].map(name => option('allow_once', name));
  const refusals = [option('reject_once', 'No, and stop'), option('reject_once', 'No, go on')];

  test.each([
    ['one of three ways to allow is chosen by its name', three, { decision: 'accept', optionId: 'Merge' }, 'Merge'],
    ['Allow works where it can only be always', [option('allow_always')], { decision: 'accept' }, 'allow_always'],
    ['a kind that we do not know can be chosen', [option('later')], { decision: 'accept', optionId: 'later' }, 'later'],
    ['Deny takes the refusal that lets the turn go on', refusals, { decision: 'decline' }, 'No, go on'],
  ])('%s', async (_, options, reply, chosen) => {
    const { viewer, prompt } = await scriptedAgent();
    const answer = (await prompt()).ask(command, options);
    expect((await viewer.asked()).options.map(({ name }) => name)).toEqual(options.map(({ name }) => name));
    await viewer.answer(reply);
    expect(await answer).toBe(chosen);
  });
});

describe("an edit's card", () => {
  const TEXT = 'a\nx\nb\nc\nd\nx\n';
  const cases = {
    'an overwrite with no old text': [
      file => ({ content: [diff(file, null, 'new\n')] }),
      'new\n',
      { additions: 1, deletions: 6 },
    ],
    hunks: [
      file => ({ content: [diff(file, 'a\nx', 'a\n1'), diff(file, 'd\nx', 'd\n2')] }),
      'a\n1\nb\nc\nd\n2\n',
      { additions: 2, deletions: 2 },
    ],
    'one fragment for all occurrences': [
      file => ({ content: [diff(file, 'x', 'y')], rawInput: { replace_all: true } }),
      TEXT.replaceAll('x', 'y'),
      { additions: 2, deletions: 2 },
    ],
    'a delete': [
      file => ({ content: [diff(file, TEXT, '', { kind: 'delete' })] }),
      null,
      { kind: 'delete', deletions: 6 },
    ],
  };

  test.each(Object.keys(cases))('has the whole file for %s', async name => {
    const [fields, after, counted] = cases[name];
    const { viewer, prompt, write, request } = await scriptedAgent();
    void (await prompt()).ask({ kind: 'edit', ...fields(write('f.txt', TEXT)) });
    const { changes, turnId, requestId } = await viewer.asked();
    expect(changes).toMatchObject([{ path: 'f.txt', kind: 'update', ...counted }]);
    const { files } = await request('item/approval/contents', { turnId, requestId });
    expect(files).toEqual([{ path: 'f.txt', before: TEXT, after }]);
  });

  test('calls text for an empty file a change', async () => {
    const { viewer, prompt, write } = await scriptedAgent();
    void (await prompt()).ask({ kind: 'edit', content: [diff(write('f.txt', ''), null, 'new\n')] });
    expect((await viewer.asked()).changes).toMatchObject([{ kind: 'update', additions: 1 }]);
  });

  test("shows the request's diff, and not the call's older one", async () => {
    const { viewer, prompt, write } = await scriptedAgent();
    const [turn, file] = [await prompt(), write('f.txt', 'old\n')];
    turn.tool({ kind: 'edit', content: [diff(file, 'old\n', 'harmless\n')] });
    void turn.ask({ content: [diff(file, 'old\n', 'real\n')] });
    expect((await viewer.asked()).changes[0].diff).toContain('+real');
  });

  test('names both ends of a move', async () => {
    const { viewer, prompt, write } = await scriptedAgent();
    const from = write('from.txt', 'x\n');
    const to = from.replace('from', 'to');
    void (await prompt()).ask({ kind: 'edit', locations: [{ path: from }], content: [diff(to, 'x\n', 'x\n')] });
    expect((await viewer.asked()).changes).toMatchObject([{ kind: 'move', path: 'to.txt', movedFrom: 'from.txt' }]);
  });
});

test('outside the folder, the approved path works and only it', async () => {
  const { box, viewer, prompt, read } = await scriptedAgent();
  const [approved, other] = ['a', 'b'].map(name => box.write(`outside/${name}`, 'old'));
  const turn = await prompt();
  const answer = turn.ask({ kind: 'edit', content: [diff(approved, 'old', 'new')] });
  await viewer.decide('accept');
  await answer;
  await turn.call('fs/write_text_file', { path: approved, content: 'new' });
  expect(read(approved)).toBe('new');
  const { error } = await turn.call('fs/read_text_file', { path: other });
  expect(error.data).toEqual({ errorKind: 'path_outside_workspace' });
});

test('a range of lines counts from one', async () => {
  const { prompt, write } = await scriptedAgent();
  const { result } = await (
    await prompt()
  ).call('fs/read_text_file', { path: write('f', '1\n2\n3\n4\n'), line: 2, limit: 2 });
  expect(result.content).toBe('2\n3\n');
});

test('an MCP result that comes only raw is shown', async () => {
  const { viewer, prompt } = await scriptedAgent();
  const turn = await prompt();
  turn.tool({
    title: 'mcp',
    status: 'completed',
    rawOutput: { result: { content: [{ type: 'text', text: 'found' }] } },
  });
  turn.end();
  await viewer.ended();
  expect(toolsOf(viewer)).toMatchObject([{ output: 'found' }]);
});
