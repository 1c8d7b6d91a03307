import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { COPIED_MS } from '../controls';
import { post, t } from '../host';
import { renderBlocks, type RenderedBlock } from './markdownBlocks';

function onClick(event: MouseEvent): void {
  const target = event.target as Element;
  const path = target.closest<HTMLElement>('[data-path]')?.dataset.path;
  const button = target.closest<HTMLElement>('[data-action]');
  const code = button?.closest('.code')?.querySelector('code');
  if (path) {
    // VS Code would otherwise follow the link too.
    event.preventDefault();
    event.stopPropagation();
    post({ type: 'openFile', path });
  }
  if (!button || !code) return;
  const copies = button.dataset.action === 'copy';
  post({ type: copies ? 'copy' : 'insertInTerminal', text: code.textContent ?? '' });
  if (!copies) return;
  const icon = button.firstElementChild?.classList;
  icon?.replace('codicon-copy', 'codicon-check');
  setTimeout(() => icon?.replace('codicon-check', 'codicon-copy'), COPIED_MS);
}

/** Blocks that have not changed keep their elements, and with them the user's selection. */
export function Markdown({ text }: { text: string }): VNode {
  const root = useRef<HTMLDivElement>(null);
  const blocks = useRef<RenderedBlock[]>([]);
  blocks.current = renderBlocks(text, blocks.current);
  useLayoutEffect(() => {
    for (const button of root.current?.querySelectorAll<HTMLElement>('[data-action]:not([title])') ?? [])
      button.title = button.ariaLabel = button.dataset.action === 'copy' ? t('Copy') : t('Insert in Terminal');
  });
  return (
    <div class="markdown" ref={root} onClick={onClick}>
      {blocks.current.map(({ html }, index) => (
        <div key={index} dangerouslySetInnerHTML={{ __html: html }} />
      ))}
    </div>
  );
}
