import { Component, type ComponentChildren, type VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ThreadItem } from '../../protocol/items';
import type { InputPart } from '../../protocol/threads';
import type { ChatCommand } from '../../state/chatMessages';
import type { Row } from '../../state/rows';
import { summarizeTool } from '../../state/toolSummary';
import { textOf, type Transcript, type TurnState } from '../../state/transcript';
import { Button, FileButton, Icon, IconButton } from './controls';
import { post, t } from './host';
import { Markdown } from './markdown';

/** Laying out more than this would make typing lag. The whole text opens in an editor. */
const MAX_SHOWN_OUTPUT = 20_000;

/** Its content is built only once it is opened. */
function Fold({
  className,
  summary,
  children,
}: {
  className: string;
  summary: ComponentChildren;
  children: () => ComponentChildren;
}): VNode {
  const [open, setOpen] = useState(false);
  return (
    <details class={`row ${className}`} onToggle={event => setOpen(event.currentTarget.open)}>
      <summary>
        <Icon name="chevron-right" />
        {summary}
      </summary>
      {open && children()}
    </details>
  );
}

function Output({ text }: { text: string }): VNode {
  // eslint-disable-next-line no-control-regex -- terminal colour codes
  const shown = text.slice(-MAX_SHOWN_OUTPUT).replace(/\u001b\[[\d;?]*[A-Za-z]/g, '');
  return (
    <>
      <pre class="output" tabIndex={0}>
        {shown}
      </pre>
      {text.length > MAX_SHOWN_OUTPUT && (
        <Button onClick={() => post({ type: 'openText', text })}>{t('Open Whole Output')}</Button>
      )}
    </>
  );
}

function ToolRow({ row, live, active }: Required<Omit<RowProps, 'hasAgents'>>): VNode {
  const { kind, title, path, input, changes, outcome, exitCode, output: result } = summarizeTool(row, live);
  const output =
    (outcome !== 'failed' && changes.map(({ diff }) => diff?.replace(/^[^]*?(?=^@@)/m, '')).join('')) || result;
  const state = outcome === 'open' && !active ? 'cancelled' : outcome;
  const icon = {
    open: 'loading',
    done: { command: 'terminal', read: 'file', edit: 'edit', other: 'tools', search: 'search', todos: 'checklist' }[
      kind
    ],
    failed: 'error',
    declined: 'circle-slash',
    cancelled: 'circle-slash',
  }[state];
  const word = {
    open: '',
    done: '',
    failed: exitCode ? `${t('Exit code')} ${exitCode}` : t('Failed'),
    declined: t('Denied'),
    cancelled: t('Interrupted'),
  }[state];
  const label = path && kind === 'read' ? t('Read {0}', path) : path && kind === 'edit' ? t('Edit {0}', path) : title;
  const summary = (
    <>
      <Icon name={icon} spin={state === 'open'} />
      <span class="name" title={label}>
        {label}
      </span>
      {word && <span class="aside">{word}</span>}
      {path && (
        <IconButton icon="go-to-file" title={t('Open {0}', path)} onClick={() => post({ type: 'openFile', path })} />
      )}
    </>
  );
  return (
    <Fold className={`tool ${kind} ${state}`} summary={summary}>
      {() => (
        <>
          {input && <Output text={JSON.stringify(input, null, 2)} />}
          {output ? <Output text={output} /> : <p class="note">{t('No output.')}</p>}
        </>
      )}
    </Fold>
  );
}

function UserPart({ part: { type, text, path, displayPath, url, name } }: { part: InputPart }): VNode {
  if (type === 'image' && url?.startsWith('data:image/')) return <img src={url} alt={t('Attached image')} />;
  if (!path) return <p>{text ?? name ?? type}</p>;
  return (
    <button type="button" class="file" onClick={() => post({ type: 'openFile', path })}>
      <Icon name={type === 'localImage' ? 'file-media' : 'file'} />
      <span class="name">{displayPath ?? path}</span>
    </button>
  );
}

function ErrorRow({
  payload: { message, code },
  hasAgents,
}: {
  payload: ThreadItem<'error'>['payload'];
  hasAgents: boolean;
}): VNode {
  const chooseAgent: [string, ChatCommand] = [t('Choose Agent…'), 'chooseAgent'];
  const showLog: [string, ChatCommand] = [t('Show Log'), 'showLog'];
  const known = new Map<string | undefined, [heading: string, ...remedies: [string, ChatCommand][]]>([
    ['noAgent', [t('No agent to run. Choose or install one.'), chooseAgent]],
    [
      'notLoggedIn',
      [
        t('The agent is not logged in. Log in, then send again.'),
        chooseAgent,
        [t('Open Agents File'), 'openAgentsFile'],
      ],
    ],
    ['agentCrashed', [t('The agent stopped. Send again to restart it.'), showLog]],
    ['modelError', [t('The model failed. Check its key and limits, then send again.')]],
    ['storageFailed', [t('The thread could not be saved. Free some disk space.')]],
  ]);
  const [heading, ...remedies] = (hasAgents ? known.get(code) : undefined) ?? [
    t('The turn failed. You can send again.'),
  ];
  return (
    <div class="row banner error">
      <p>
        <Icon name="error" />
        <strong>{heading}</strong>
      </p>
      <p class="detail">{message}</p>
      {remedies.length > 0 && (
        <div class="actions">
          {remedies.map(([title, command]) => (
            <Button key={command} onClick={() => post({ type: 'command', command })}>
              {title}
            </Button>
          ))}
        </div>
      )}
    </div>
  );
}

function noticeText({ kind, message }: ThreadItem<'systemNotice'>['payload']): string {
  if (kind === 'contextLost')
    return t('The agent could not restore this conversation, so it does not know the messages above.');
  return kind === 'compacted' ? t('Earlier messages were summarised.') : (message ?? kind ?? '');
}

interface RowProps {
  row: Row;
  /** Given only to rows with an unfinished item. */
  live?: Transcript['live'];
  /** Its turn is running. */
  active: boolean;
  hasAgents: boolean;
}

export class RowView extends Component<RowProps> {
  override shouldComponentUpdate(next: RowProps): boolean {
    return (['row', 'live', 'active', 'hasAgents'] as const).some(name => next[name] !== this.props[name]);
  }

  render({ row, live = {}, active, hasAgents }: RowProps): VNode {
    const item = Object.values(row.items)[0] as ThreadItem;
    if (row.kind === 'question') return <></>;
    switch (item.type) {
      case 'userMessage':
        return (
          <article class="row user" aria-label={t('You')}>
            {(item.payload.nativeInputParts ?? [{ type: 'text', text: item.payload.text }]).map((part, index) => (
              <UserPart key={index} part={part} />
            ))}
          </article>
        );
      case 'agentMessage':
        return (
          <article class="row agent" aria-label={t('Agent')}>
            <Markdown text={textOf(live, item)} />
          </article>
        );
      case 'reasoningContent':
        return (
          <Fold
            className="reasoning"
            summary={
              <>
                <Icon name="lightbulb" />
                <span class="name">{t('Reasoning')}</span>
              </>
            }
          >
            {() => <Markdown text={textOf(live, item)} />}
          </Fold>
        );
      case 'error':
        return <ErrorRow payload={item.payload} hasAgents={hasAgents} />;
      case 'systemNotice':
        return <p class="row notice">{noticeText(item.payload)}</p>;
      default:
        return <ToolRow row={row} live={live} active={active} />;
    }
  }
}

export function TurnFooter({
  turnId,
  turn: { status, error, edits },
  hasErrorItem,
}: {
  turnId: string;
  turn: TurnState;
  hasErrorItem: boolean;
}): VNode {
  const files = [...new Set(edits.map(({ change }) => change.path))];
  const total = (path: string, count: 'additions' | 'deletions'): number =>
    edits.reduce((sum, { change }) => sum + (change.path === path ? (change[count] ?? 0) : 0), 0);
  return (
    <>
      {status === 'failed' && !hasErrorItem && <ErrorRow payload={{ message: error ?? '' }} hasAgents={false} />}
      {status !== 'completed' && status !== 'failed' && (
        <p class="note ending">
          <Icon name="circle-slash" />
          {status === 'cancelled' ? t('Interrupted') : t('Disconnected')}
        </p>
      )}
      {files.length > 0 && (
        <section class="row panel changes" aria-label={t('Changed files')}>
          <h2>{t('Changed files')}</h2>
          {files.map(path => (
            <FileButton
              key={path}
              path={path}
              title={t('Show the change in the diff editor')}
              additions={total(path, 'additions')}
              deletions={total(path, 'deletions')}
              onClick={() => post({ type: 'showEdits', turnId, path })}
            />
          ))}
        </section>
      )}
    </>
  );
}
