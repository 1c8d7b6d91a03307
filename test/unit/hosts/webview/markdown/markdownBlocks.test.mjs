import { expect, test } from 'vitest';
import { renderBlocks } from '../../../../../src/hosts/webview/markdown/markdownBlocks';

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

test('links to the web and to files', () => {
  const text = '[a](https://example.com) [b](src/a%20b.ts:3) [c](a.ts:3) `lib/x.py:10` `a.b()` in file.ts:180-190.';
  expect(html(text).match(/(href|data-path)="[^#"]+"/g)).toEqual([
    'href="https://example.com"',
    'data-path="src/a b.ts:3"',
    'data-path="a.ts:3"',
    'data-path="lib/x.py:10"',
    'data-path="file.ts:180-190"',
  ]);
});

test('highlights code', () => {
  expect(html('```ts\nconst a = 1;\n```')).toContain('<span class="hljs-keyword">const</span>');
});

test('only a shell block can be inserted in the terminal', () => {
  expect(html('```sh\nls\n```')).toContain('insertInTerminal');
  expect(html('```js\nls\n```')).not.toContain('insertInTerminal');
});

test('a task list has checkboxes', () => {
  expect(html('- [x] done\n- [ ] open').match(/aria-checked=.*?>\w+/g)).toEqual([
    'aria-checked="true"></span>done',
    'aria-checked="false"></span>open',
  ]);
});

test('keeps the blocks that a delta has not touched', () => {
  const before = renderBlocks('# One\n\n- two\n- three\n\nfo');
  const after = renderBlocks('# One\n\n- two\n- three\n\nfour', before);
  expect(after.map((block, index) => block === before[index])).toEqual([true, true, false]);
});
