import { Component, type ComponentChildren, type VNode } from 'preact';
import { useState } from 'preact/hooks';
import { splitPath } from '../../state/fileSearch';
import { post, t } from './host';

export const COPIED_MS = 1200;

export const Icon = ({ name, spin, title }: { name: string; spin?: boolean; title?: string }): VNode => (
  <span class={`codicon codicon-${name}${spin ? ' codicon-modifier-spin' : ''}`} title={title} aria-hidden="true" />
);

interface ButtonProps {
  title?: string;
  disabled?: boolean;
  onClick: (event: MouseEvent) => void;
}

export const IconButton = ({ icon, ...props }: ButtonProps & { icon: string; title: string }): VNode => (
  <button type="button" class="quiet" aria-label={props.title} {...props}>
    <Icon name={icon} />
  </button>
);

export const Button = ({
  look = 'secondary',
  ...props
}: ButtonProps & {
  look?: 'primary' | 'secondary' | 'link';
  'aria-label'?: string;
  children: ComponentChildren;
}): VNode => <button type="button" class={look} {...props} />;

export function CopyButton({ title, text }: { title: string; text: () => string }): VNode {
  const [copied, setCopied] = useState(false);
  const copy = (): void => {
    post({ type: 'copy', text: text() });
    setCopied(true);
    setTimeout(() => setCopied(false), COPIED_MS);
  };
  return <IconButton icon={copied ? 'check' : 'copy'} title={title} onClick={copy} />;
}

/** The name first, since the folder is what gets cut off. */
export function Path({ path }: { path: string }): VNode {
  const { name, folder } = splitPath(path);
  return (
    <span class="path name" title={path}>
      {name} {folder && <span class="folder">{folder}</span>}
    </span>
  );
}

export const Counts = ({ additions, deletions }: { additions?: number; deletions?: number }): VNode => (
  <span class="counts">
    {!!additions && <span class="added">+{additions}</span>} {!!deletions && <span class="removed">−{deletions}</span>}
  </span>
);

interface FoldProps {
  className: string;
  summary: ComponentChildren;
  /** Holds until the user opens or closes it. */
  startsOpen?: boolean;
  /** Stands in for the content while it is closed. */
  peek?: ComponentChildren;
  children: () => ComponentChildren;
}

/** Its content is built only while it is open. */
export function Fold({ className, summary, startsOpen = false, peek, children }: FoldProps): VNode {
  const [chosen, setChosen] = useState<boolean>();
  const open = chosen ?? startsOpen;
  const toggle = (event: MouseEvent): void => {
    event.preventDefault();
    if (!(event.target as Element).closest('button')) setChosen(!open);
  };
  return (
    <div class={className}>
      <details open={open}>
        <summary onClick={toggle}>
          {summary}
          <Icon name="chevron-right" />
        </summary>
        {open && <div class="body">{children()}</div>}
      </details>
      {!open && peek && <div class="body">{peek}</div>}
    </div>
  );
}

/** What fails to draw is shown as plain data, and the rest of the page goes on. */
export class Boundary extends Component<{ data: unknown; children: ComponentChildren }, { failedOn?: unknown }> {
  override componentDidCatch(): void {
    this.setState({ failedOn: this.props.data });
  }

  render({ data, children }: this['props']): ComponentChildren {
    if (data === undefined || this.state.failedOn !== data) return children;
    return (
      <Fold className="row step unreadable" summary={<span class="name">{t('This could not be shown')}</span>}>
        {() => <pre class="output">{JSON.stringify(data, null, 2)}</pre>}
      </Fold>
    );
  }
}
