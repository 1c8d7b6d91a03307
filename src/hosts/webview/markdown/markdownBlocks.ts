import MarkdownIt from 'markdown-it';
import { looksLikeFile, splitAtPlaces } from '../../../state/fileLinks';
import { highlight } from './highlight';

const markdown = new MarkdownIt({ html: false, linkify: true });
const { escapeHtml } = markdown.utils;
markdown.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
// Every link is judged below instead, which lets `file:` through and keeps the text of the rest.
markdown.validateLink = () => true;

const isWeb = (url: string): boolean => /^https?:\/\//i.test(url);
const fileLink = (path: string): string => `<a href="#" data-path="${escapeHtml(path)}">`;

/** Web links open in the browser and paths open in the editor. Any other scheme gives no link. */
function openingTag(url: string): string {
  if (isWeb(url)) return `<a href="${escapeHtml(url)}" title="${escapeHtml(url)}">`;
  const path = markdown.utils.lib.mdurl.decode(url.replace(/^file:\/\/(\/(?=[A-Za-z]:))?/i, ''), '');
  // A network path would make Windows contact its host.
  const isPath = !/^([a-z][a-z\d+.-]+:(?!\d+([:-]\d+)?$)|#|[\\/]{2}|$)/i.test(path);
  return isPath ? fileLink(path) : '<a>';
}

const isInLink = (tokens: { type: string }[], index: number): boolean =>
  tokens.slice(0, index).findLast(({ type }) => type.startsWith('link_'))?.type === 'link_open';

const codeButton = (action: string, icon: string): string =>
  `<button type="button" class="quiet" data-action="${action}"><span class="codicon codicon-${icon}" aria-hidden="true"></span></button>`;

const { rules } = markdown.renderer;
rules.link_open = (tokens, index) => openingTag(String(tokens[index]?.attrGet('href')));
rules.image = (tokens, index) => `[${escapeHtml(tokens[index]?.content || 'image')}]`;
rules.code_inline = (tokens, index) => {
  const text = tokens[index]?.content ?? '';
  if (!looksLikeFile(text) || isInLink(tokens, index)) return `<code>${escapeHtml(text)}</code>`;
  // A path that must wrap does so between its folders.
  return `${fileLink(text)}<code>${escapeHtml(text).replaceAll('/', '/<wbr>')}</code></a>`;
};
rules.text = (tokens, index) => {
  const text = tokens[index]?.content ?? '';
  if (!/:\d|#L/.test(text) || isInLink(tokens, index)) return escapeHtml(text);
  return splitAtPlaces(text)
    .map(piece => (piece.isPlace ? `${fileLink(piece.text)}${escapeHtml(piece.text)}</a>` : escapeHtml(piece.text)))
    .join('');
};
// A disabled input is too faint to read in a light theme.
rules.task = (tokens, index) =>
  `<span class="codicon codicon-check" role="checkbox" aria-readonly="true" aria-checked="${tokens[index]?.content !== ' '}"></span>`;
markdown.core.ruler.push('tasks', ({ tokens, Token }) =>
  tokens.forEach(({ children }, index) => {
    const first = tokens[index - 2]?.type === 'list_item_open' ? children?.[0] : undefined;
    const [mark, state] = /^\[([ xX])\] /.exec(first?.type === 'text' ? first.content : '') ?? [];
    if (!first || !mark) return;
    first.content = first.content.slice(mark.length);
    children?.unshift(Object.assign(new Token('task', '', 0), { content: state }));
    tokens[index - 2]?.attrSet('class', 'task');
  }),
);
// The page allows no inline styles, which is how alignment comes.
for (const cell of ['th', 'td'])
  rules[`${cell}_open`] = (tokens, index) =>
    `<${cell} class="${/right|center/.exec(String(tokens[index]?.attrGet('style')))?.[0] ?? ''}">`;
rules.table_open = () => '<div class="table" tabindex="0"><table>';
rules.table_close = () => '</table></div>';
rules.fence = rules.code_block = (tokens, index) => {
  const { content = '', info = '' } = tokens[index] ?? {};
  const language = info.trim().split(/\s/)[0] ?? '';
  const isShell = /^(ba|z|fi)?sh$|^(shell|powershell|pwsh|ps1|bat|cmd)$/i.test(language);
  const buttons = (isShell ? codeButton('insertInTerminal', 'terminal') : '') + codeButton('copy', 'copy');
  const header = `<header><span>${escapeHtml(language)}</span>${buttons}</header>`;
  return `<div class="code">${header}<pre tabindex="0"><code>${highlight(content, language) ?? escapeHtml(content)}</code></pre></div>`;
};

export interface RenderedBlock {
  source: string;
  html: string;
}

/** Renders each top-level block apart, reusing those of `previous` whose source is the same. */
export function renderBlocks(text: string, previous: RenderedBlock[] = []): RenderedBlock[] {
  const env = {};
  const tokens = markdown.parse(text, env);
  const lines = text.split(/\r\n?|\n/);
  const blocks: RenderedBlock[] = [];
  let start = 0;
  tokens.forEach((token, index) => {
    if (token.level > 0 || token.nesting === 1) return;
    const source = lines.slice(...(tokens[start]?.map ?? [0, 0])).join('\n');
    const known = previous[blocks.length];
    blocks.push(
      known?.source === source
        ? known
        : { source, html: markdown.renderer.render(tokens.slice(start, index + 1), markdown.options, env) },
    );
    start = index + 1;
  });
  return blocks;
}
