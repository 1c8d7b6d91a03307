import type { ComponentChildren, VNode } from 'preact';
import type { FileChange } from '../../../protocol/threads';
import { sumChanges } from '../../../state/reportedChanges';
import type { Row } from '../../../state/rows';
import { summarizeTool, type ToolSummary } from '../../../state/toolSummary';
import { Counts, Fold, Icon, IconButton, Path } from '../controls';
import { Checklist, progressOf } from '../dock/plan';
import { post, t } from '../host';
import { useLive } from '../signals';
import { fileCount } from '../words';
import { DiffView, Output } from './output';

const PEEK_LINES = 6;
const DIFF_LINES = 200;

const OpenButton = ({ path }: { path: string }): VNode => (
  <span class="on-hover">
    <IconButton icon="go-to-file" title={t('Open {0}', path)} onClick={() => post({ type: 'openFile', path })} />
  </span>
);

function labelOf({ kind, title, path }: ToolSummary): ComponentChildren {
  const verb = { read: t('Read'), edit: t('Edit'), search: t('Search'), todos: t('To do') }[kind as string];
  const subject =
    path && verb ? (
      <Path path={path} />
    ) : (
      kind !== 'todos' && (
        <span class="name subject" title={title}>
          {title}
        </span>
      )
    );
  return (
    <>
      {(path || kind === 'search' || kind === 'todos') && verb && <span class="verb">{verb}</span>}
      {subject}
    </>
  );
}

type State = ToolSummary['outcome'] | 'waiting';

function iconOf({ kind, exitCode }: ToolSummary, state: State): string {
  if (state !== 'done')
    return { open: 'loading', waiting: 'shield', failed: 'error', declined: 'circle-slash', cancelled: 'circle-slash' }[
      state
    ];
  // Without an exit code nothing says that a command has passed.
  if (exitCode === 0) return 'pass';
  return { command: 'terminal', read: 'file', search: 'search', edit: 'edit', todos: 'checklist', other: 'tools' }[
    kind
  ];
}

function wordOf({ exitCode, todos }: ToolSummary, state: State): string | undefined {
  if (state === 'failed') return exitCode ? t('Exit code {0}', exitCode) : t('Failed');
  return { declined: t('Denied'), cancelled: t('Interrupted') }[state as string] ?? (todos && progressOf(todos));
}

/** Some agents never say how a command ended. */
const exitNote = ({ kind, outcome, exitCode }: ToolSummary): string | undefined =>
  kind === 'command' && outcome === 'done' && exitCode === undefined
    ? t('The agent reported no exit code.')
    : undefined;

function Details({ tool }: { tool: ToolSummary }): VNode {
  const { kind, input, output, images, todos, rule } = tool;
  const note = exitNote(tool);
  if (todos) return <Checklist todos={todos} />;
  return (
    <>
      {input && <Output text={JSON.stringify(input, null, 2)} />}
      {output && <Output text={output} followsEnd={kind === 'command'} />}
      {images.map(url => (
        <img key={url} src={url} alt={t('Image from the tool')} />
      ))}
      {!output && images.length === 0 && <p class="aside">{t('No output.')}</p>}
      {note && <p class="aside">{note}</p>}
      {rule && <p class="aside">{t('Allowed by your rule {0}', rule)}</p>}
    </>
  );
}

/** `active` says that its turn is running. */
export function ToolStep({ row, active }: { row: Row; active: boolean }): VNode {
  const { commandExecution: command, approvalRequest, approvalResponse } = row.items;
  const tool = summarizeTool(row, useLive(!!command && !command.completed));
  const { kind, path, output, outcome } = tool;
  const isAsking = approvalRequest && !approvalResponse;
  const state = outcome !== 'open' ? outcome : !active ? 'cancelled' : isAsking ? 'waiting' : 'open';
  const word = wordOf(tool, state);
  const summary = (
    <>
      <Icon name={iconOf(tool, state)} spin={state === 'open'} title={exitNote(tool)} />
      {labelOf(tool)}
      {tool.rule && <Icon name="unlock" title={t('Allowed by your rule {0}', tool.rule)} />}
      {word && <span class="aside">{word}</span>}
      {path && <OpenButton path={path} />}
    </>
  );
  const peek = output && (state === 'failed' || state === 'open') && (
    <Output text={output} lastLines={PEEK_LINES} hasFailed={state === 'failed'} />
  );
  return (
    <Fold className={`row step tool ${kind} ${state}`} summary={summary} peek={peek} startsOpen={kind === 'todos'}>
      {() => <Details tool={tool} />}
    </Fold>
  );
}

/** A run of reads and searches. */
export function Lookups({ rows, active }: { rows: Row[]; active: boolean }): VNode {
  const tools = rows.map(row => summarizeTool(row, {}));
  const files = new Set(tools.filter(({ kind }) => kind === 'read').map(({ path, title }) => path ?? title)).size;
  const searches = tools.filter(({ kind }) => kind === 'search').length;
  const isOpen = active && tools.some(({ outcome }) => outcome === 'open');
  const parts = [
    files > 0 && t('Read {0}', fileCount(files)),
    searches > 0 && (searches === 1 ? t('1 search') : t('{0} searches', searches)),
  ];
  const summary = (
    <>
      <Icon name={isOpen ? 'loading' : 'search'} spin={isOpen} />
      <span class="name">{parts.filter(Boolean).join(t(', '))}</span>
    </>
  );
  return (
    <Fold className="row step lookups" summary={summary}>
      {() => rows.map(row => <ToolStep key={row.key} row={row} active={active} />)}
    </Fold>
  );
}

/** A run of edits, as one row for each file. */
export function Edits({ rows }: { rows: Row[] }): VNode {
  const changes: FileChange[] = rows.flatMap(row => summarizeTool(row, {}).changes);
  const looks = { add: ['new-file', t('Create')], delete: ['trash', t('Delete')], rename: ['arrow-right', t('Move')] };
  return (
    <>
      {sumChanges(changes).files.map(({ path, kind, oldPath, ...counts }) => {
        const [icon = 'edit', verb = t('Edit')] = looks[kind as keyof typeof looks] ?? [];
        const diffs = changes.filter(change => change.path === path).flatMap(({ diff }) => diff ?? []);
        const summary = (
          <>
            <Icon name={icon} />
            <span class="verb">{verb}</span>
            <Path path={path} />
            <Counts {...counts} />
            {kind !== 'delete' && <OpenButton path={path} />}
          </>
        );
        return (
          <Fold key={path} className="row step tool edit done" summary={summary}>
            {() => (
              <>
                {oldPath && <p class="aside">{t('From {0}', oldPath)}</p>}
                {diffs.length === 0 && !oldPath && <p class="aside">{t('The agent sent no lines for this change.')}</p>}
                <DiffView
                  diffs={diffs}
                  limit={DIFF_LINES}
                  onMore={() => post({ type: 'openText', text: diffs.join('\n') })}
                />
              </>
            )}
          </Fold>
        );
      })}
    </>
  );
}
