import type { ComponentChildren, VNode } from 'preact';

export const Icon = ({ name, spin }: { name: string; spin?: boolean }): VNode => (
  <span class={`codicon codicon-${name}${spin ? ' codicon-modifier-spin' : ''}`} aria-hidden="true" />
);

export function IconButton({
  icon,
  title,
  onClick,
  disabled,
}: {
  icon: string;
  title: string;
  onClick: () => void;
  disabled?: boolean;
}): VNode {
  return (
    <button type="button" class="quiet" title={title} aria-label={title} disabled={disabled} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}

export function Button({
  primary,
  title,
  onClick,
  children,
}: {
  primary?: boolean;
  title?: string;
  onClick: () => void;
  children: ComponentChildren;
}): VNode {
  return (
    <button type="button" class={primary ? 'primary' : 'secondary'} title={title} onClick={onClick}>
      {children}
    </button>
  );
}

export function FileButton({
  path,
  title,
  additions,
  deletions,
  onClick,
}: {
  path: string;
  title: string;
  additions?: number;
  deletions?: number;
  onClick: () => void;
}): VNode {
  return (
    <button type="button" class="file" title={title} onClick={onClick}>
      <Icon name="diff" />
      <span class="name">{path}</span>
      {additions !== undefined && <span class="added">+{additions}</span>}
      {deletions !== undefined && <span class="removed">−{deletions}</span>}
    </button>
  );
}
