import MarkdownIt from 'markdown-it';
import { highlight } from './highlight';

const markdown = new MarkdownIt({ html: false, linkify: true });
const { escapeHtml } = markdown.utils;
markdown.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
// Every link is judged below instead, which lets `file:` through and keeps the text of the rest.
markdown.validateLink = () => true;

const isWeb = (url: string): boolean => /^https?:\/\//i.test(url);
const looksLikeFile = (text: string): boolean =>
  /^(?:[A-Za-z]:)?[\p{L}\d_.@\\/-]*(?:[\\/][\p{L}\d_.@-]+\.\w{1,8}|\.(?:[cm]?[jt]sx?|json|md|py|rs|go|java|cs|cpp|[ch]|rb|css|html|ya?ml|toml|sh|txt))(?::\d+){0,2}$/u.test(
    text,
  );
const fileLink = (path: string): string => `<a href="#" data-path="${escapeHtml(path)}">`;

/** Web links open in the browser and paths open in the editor. Any other scheme gives no link. */
function openingTag(url: string): string {
  if (isWeb(url)) return `<a href="${escapeHtml(url)}" title="${escapeHtml(url)}">`;
  const path = markdown.utils.lib.mdurl.decode(url.replace(/^file:\/\/(\/(?=[A-Za-z]:))?/i, ''), '');
  // A network path would make Windows contact its host.
  const isPath = !/^([a-z][a-z\d+.-]+:(?!\d+(:\d+)?$)|#|[\\/]{2}|$)/i.test(path);
  return isPath ? fileLink(path) : '<a>';
}

const { rules } = markdown.renderer;
rules.link_open = (tokens, index) => openingTag(String(tokens[index]?.attrGet('href')));
rules.image = (tokens, index) => `[${escapeHtml(tokens[index]?.content || 'image')}]`;
rules.code_inline = (tokens, index) => {
  const text = tokens[index]?.content ?? '';
  const code = `<code>${escapeHtml(text)}</code>`;
  const isLink =
    text.length < 300 && looksLikeFile(text) && !/^[\\/]{2}/.test(text) && tokens[index - 1]?.type !== 'link_open';
  return isLink ? `${fileLink(text)}${code}</a>` : code;
};
rules.fence = rules.code_block = (tokens, index) => {
  const { content = '', info = '' } = tokens[index] ?? {};
  const language = info.trim().split(/\s/)[0] ?? '';
  const header = `<header><span>${escapeHtml(language)}</span><button type="button" class="quiet" data-copy><span class="codicon codicon-copy" aria-hidden="true"></span></button></header>`;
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
