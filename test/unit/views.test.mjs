import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { factOf } from '../../src/client/threads/facts';
import { parseItem } from '../../src/protocol/items';
import { renderBlocks } from '../../src/hosts/webview/markdown/markdownBlocks';
import { fileChange } from '../../src/runtime/fileChanges';
import { appliedSides, proposedSides, sidesFromArguments } from '../../src/state/diffSides';
import { emptyHubView, reduceHubView } from '../../src/state/hubView';
import { claimDelay, isOpenableUrl, plain } from '../../src/state/toastRules';
import { reduceTranscript } from '../../src/state/transcript';
import { linesOf } from '../support/fixtures.mjs';

describe('Markdown from an agent', () => {
  const html = text =>
    renderBlocks(text)
      .map(block => block.html)
      .join('');

  test.each([
    '<img src=x onerror=alert(1)> <script>alert(1)</script>',
    '![x](https://example.com/track.png)',
    '[x](command:workbench.action.terminal.new) <command:a.b> [y](javascript:alert(1)) [z](vscode://a/b)',
    '[x](//example.com/share) [y](\\\\\\\\example.com\\\\share) [z](file:////example.com/share)',
    '```"><img src=x>\n</code><img src=x>\n```',
  ])('stays inert: %s', text => {
    expect(html(text)).not.toMatch(/<(img|script)|href=|data-path/);
  });

  test('links to the web and to files, and highlights code', () => {
    expect(
      html('[a](https://example.com) [b](src/a%20b.ts:3) [c](a.ts:3) `lib/x.py:10` `a.b()`').match(
        /(href|data-path)="[^#"]+"/g,
      ),
    ).toEqual([
      'href="https://example.com"',
      'data-path="src/a b.ts:3"',
      'data-path="a.ts:3"',
      'data-path="lib/x.py:10"',
    ]);
    expect(html('```ts\nconst a = 1;\n```')).toContain('<span class="hljs-keyword">const</span>');
  });

  test('keeps the blocks that a delta has not touched', () => {
    const before = renderBlocks('# One\n\n- two\n- three\n\nfo');
    const after = renderBlocks('# One\n\n- two\n- three\n\nfour', before);
    expect(after.map((block, index) => block === before[index])).toEqual([true, true, false]);
  });
});

describe('the transcript', () => {
  const item = (id, type, status, payload) => ({ id, turnId: 't', type, status, payload });
  const parsed = items => items.map(one => parseItem(one, 't'));
  const snapshot = (items, activeItems = []) =>
    reduceTranscript(undefined, {
      type: 'snapshot',
      thread: { id: 'x', status: 'active' },
      history: { turns: [{ id: 't', status: 'running' }], items: parsed(items), hasOlder: true },
      activeItems: parsed(activeItems),
    });
  const after = (state, method, params) => reduceTranscript(state, factOf({ method, params }));

  test('a delta touches no row, and a new item only the last chunk', () => {
    const state = snapshot(
      [...Array.from({ length: 1050 }, (_, id) => item(`i${id}`, 'agentMessage', 'completed', { text: 'x' }))],
      [item('open', 'agentMessage', 'started', { text: 'a' })],
    );
    const streamed = after(state, 'item/agentMessage/delta', { turnId: 't', itemId: 'open', delta: 'b' });
    expect([streamed.chunks === state.chunks, linesOf(streamed).at(-1)]).toEqual([true, 'agent: ab']);
    const grown = after(streamed, 'item/started', { item: item('new', 'agentMessage', 'started') });
    expect(grown.chunks.filter(chunk => !state.chunks.includes(chunk))).toHaveLength(1);
  });

  test('a call that is split across pages is one row, and a late start does not reopen it', () => {
    const result = item('b', 'toolResult', 'completed', { callId: 'c', success: true });
    const older = [
      item('a', 'toolCall', 'completed', { callId: 'c', toolName: 'ReadFile', arguments: { path: 'f' } }),
      item('k', 'userMessage', 'completed', { text: 'hidden', triggerKind: 'kickoff' }),
    ];
    const state = reduceTranscript(snapshot([result]), {
      type: 'older',
      history: { turns: [], items: parsed(older), hasOlder: false },
    });
    expect(linesOf(after(state, 'item/started', { item: { ...result, status: 'started' } }))).toEqual(['read f: done']);
  });
});

describe('diffs', () => {
  test('both sides can be had from either, for any change', () => {
    const text = fc
      .array(fc.constantFrom('a\n', 'b\n', '-- c\n', '\n', '🌍'), { maxLength: 20 })
      .map(parts => parts.join(''));
    fc.assert(
      fc.property(text, text, (before, after) => {
        const { diff } = fileChange('/w', { path: 'a b.txt', oldText: before, newText: after });
        expect(proposedSides(before.replaceAll('\n', '\r\n'), [diff])).toEqual({ before, after, whole: true });
        expect(appliedSides(after, [diff])).toEqual({ before, after, whole: true });
      }),
      { seed: 5, numRuns: 300 },
    );
  });

  test('a file that has moved on shows the changed passages, and arguments stand in for a missing diff', () => {
    const { diff } = fileChange('/w', { path: 'a', oldText: 'a\n', newText: 'b\n' });
    expect(appliedSides('other\n', [diff])).toEqual({ before: 'a\n', after: 'b\n', whole: false });
    expect(sidesFromArguments('x a', { oldText: 'a', newText: '$&$&' }).after).toBe('x $&$&');
  });
});

describe('toasts', () => {
  test('a focused window with the folder claims first, and one without it only when asked to', () => {
    const delays = [
      { focused: true, hasFolder: true },
      { focused: false, hasFolder: true },
      { focused: true, hasFolder: false },
    ].map(standing => claimDelay('all', standing));
    expect(delays[0] < delays[1] && delays[1] < delays[2]).toBe(true);
    expect([
      claimDelay('workspace', { focused: true, hasFolder: false }),
      claimDelay('off', { focused: true }),
    ]).toEqual([undefined, undefined]);
  });

  test('only three schemes open, and link and icon syntax is broken up', () => {
    expect(
      ['https://a', 'HTTP://a', 'dotcraft://w/open', 'command:x', 'file:///a', 'vscode://a', ' https://a', null].filter(
        isOpenableUrl,
      ),
    ).toHaveLength(3);
    expect(plain('[a](command:b) $(zap)')).not.toMatch(/\]\(|\$\(/);
  });
});

test("the Hub view holds no service's credentials and no event's endpoints", () => {
  const actions = [
    {
      type: 'services',
      services: [{ serviceId: 'oratorio', state: 'running', endpoint: 'SECRET', accessToken: 'SECRET' }],
    },
    { type: 'event', event: { kind: 'appserver.running', data: { pid: 1, endpoints: { a: 'SECRET' } } } },
  ];
  const view = actions.reduce(reduceHubView, emptyHubView);
  expect([view.services.length, view.events.length, JSON.stringify(view).includes('SECRET')]).toEqual([1, 1, false]);
});
