import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ApprovalReply, ApprovalRequest, FileChange } from '../../../protocol/threads';
import { splitPath } from '../../../state/fileSearch';
import { relativeFolder } from '../../../state/proposals';
import { isComposing } from '../composer/composer';
import { Button, Counts, Icon, IconButton, Path } from '../controls';
import { post, t } from '../host';
import { Markdown } from '../markdown/markdown';
import { DiffView } from '../transcript/output';
import { approvalKey, placeOf, withHiddenShown } from '../words';
import { choicesFor, type Choice } from './approvalChoices';
import { Asker } from './asker';
import { useKept } from './useKept';

const PREVIEW_LINES = 12;

interface Props {
  request: ApprovalRequest;
  requestKey: string;
  changes: () => FileChange[];
  checkout: string;
  isBundled: boolean;
  isArmed: boolean;
  offersSandbox: boolean;
  answer: (reply: ApprovalReply) => void;
}

function titleOf({ approvalType, operation, target, plan, grant }: ApprovalRequest, changes: FileChange[]): string {
  if (grant) return t('Allow this connection?');
  if (plan) return t('Go ahead with this plan?');
  if (approvalType === 'shell') return t('Run this command?');
  if (changes.length > 1) return t('Change {0} files?', changes.length);
  if (approvalType !== 'file' && changes.length === 0) return t('Allow this action?');
  const { path = target, kind = operation, movedFrom = path } = changes[0] ?? {};
  const { name } = splitPath(path);
  const titles: Partial<Record<string, string>> = {
    add: t('Create {0}?', name),
    delete: t('Delete {0}?', name),
    move: t('Move {0}?', splitPath(movedFrom).name),
    write: t('Write {0}?', name),
    update: t('Edit {0}?', name),
    edit: t('Edit {0}?', name),
    read: t('Read {0}?', name),
  };
  return withHiddenShown(titles[kind] ?? t('Allow this file access?'));
}

function ProposedChange({ change, lines, open }: { change: FileChange; lines: number; open: () => void }): VNode {
  const { path, kind, movedFrom, diff } = change;
  return (
    <div>
      {movedFrom && <p class="aside">{t('From {0} to:', movedFrom)}</p>}
      <button type="button" class="line file" title={t('Show the change in the diff editor')} onClick={open}>
        <Icon name={kind === 'delete' ? 'trash' : 'diff'} />
        <Path path={path} />
        <Counts {...change} />
      </button>
      {diff === undefined ? (
        kind !== 'move' &&
        kind !== 'delete' && (
          <p class="aside">{t('This change is too long to show here. Click the file to read it.')}</p>
        )
      ) : (
        <DiffView diffs={[diff]} limit={lines} onMore={open} />
      )}
    </div>
  );
}

function RequestDetails({
  request,
  requestKey,
  changes,
  checkout,
}: Pick<Props, 'request' | 'requestKey' | 'checkout'> & { changes: FileChange[] }): VNode {
  const { approvalType, operation, target, reason, plan } = request;
  if (plan) return <Markdown text={plan} />;
  if (request.grant)
    return (
      <>
        <pre tabIndex={0}>{placeOf(request.grant)}</pre>
        <p class="aside">
          {t("It holds for this folder's sandbox. Without an answer in 30 s it is refused, and work goes on.")}
        </p>
      </>
    );
  const isShell = approvalType === 'shell';
  const folder = isShell && relativeFolder(checkout, target);
  const showsText = isShell || changes.length === 0;
  return (
    <>
      {showsText && <pre tabIndex={0}>{withHiddenShown(isShell ? operation : `${operation} ${target}`)}</pre>}
      {folder && <p class="aside">{t('in {0}', withHiddenShown(folder))}</p>}
      {showsText && reason && reason !== operation && <p class="aside">{reason}</p>}
      {changes.map(change => (
        <ProposedChange
          key={change.path}
          change={{ ...change, path: relativeFolder(checkout, change.path) }}
          lines={changes.length > 1 ? PREVIEW_LINES / 2 : PREVIEW_LINES}
          open={() => post({ type: 'showProposal', key: requestKey, path: change.path })}
        />
      ))}
    </>
  );
}

interface ReasonProps {
  reason: string;
  /** Undefined closes the box. */
  setReason: (reason?: string) => void;
  deny: (reason: string) => void;
}

function ReasonBox({ reason, setReason, deny }: ReasonProps): VNode {
  const input = useRef<HTMLInputElement>(null);
  // One that comes back with its card must not take keys that are meant for the composer.
  useLayoutEffect(() => void (reason || input.current?.focus()), []);
  const send = (): void => deny(reason.trim());
  const cancel = (): void => setReason(undefined);
  const onKeyDown = (event: KeyboardEvent): void => {
    if (isComposing(event) || (event.key !== 'Enter' && event.key !== 'Escape')) return;
    event.preventDefault();
    if (!event.repeat) (event.key === 'Enter' ? send : cancel)();
  };
  const label = t('What should it do instead?');
  return (
    <div class="actions reason">
      <input
        ref={input}
        type="text"
        aria-label={label}
        placeholder={label}
        value={reason}
        onInput={event => setReason(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <Button look="primary" onClick={send}>
        {t('Deny')}
      </Button>
      <IconButton icon="close" title={t('Cancel')} onClick={cancel} />
    </div>
  );
}

const reachOf = ({ reach }: Choice): VNode | null => (reach ? <p class="reach">{reach}</p> : null);

export function ApprovalCard(props: Props): VNode {
  const { request, isBundled, isArmed, answer } = props;
  const [reason, setReason] = useKept<string>(props.requestKey);
  useLayoutEffect(() => post({ type: 'reason', key: props.requestKey, text: reason ?? '' }), [reason]);
  const [showsMore, setShowsMore] = useState(false);
  const extra = reason === undefined ? showsMore && 'more' : 'reason';
  useLayoutEffect(() => {
    // Ahead of the page's own listener, which would stop the turn.
    const close = (event: KeyboardEvent): void => {
      if (event.key !== 'Escape' || isComposing(event)) return;
      event.preventDefault();
      setShowsMore(false);
    };
    if (extra === 'more') document.addEventListener('keydown', close, true);
    return () => document.removeEventListener('keydown', close, true);
  }, [extra]);
  const changes = props.changes();
  const title = titleOf(request, changes);
  const { main, standing, more } = choicesFor(request, isBundled);
  const button =
    (look: 'primary' | 'secondary' | 'link') =>
    (choice: Choice, index = 0) => (
      <Button
        key={choice.label}
        look={look === 'primary' && index > 0 ? 'secondary' : look}
        title={choice.title}
        disabled={!isArmed}
        onClick={() => answer(choice.reply)}
      >
        {choice.label}
      </Button>
    );
  return (
    <section class="card prompt" role="group" aria-label={title}>
      <h2>
        <Icon name="shield" />
        <span class="name">{title}</span>
      </h2>
      <Asker subAgent={request.subAgent} />
      <div class="scrolls">
        <RequestDetails {...props} changes={changes} />
      </div>
      {extra === 'more' && (
        <div class="more">
          {more.map(choice => (
            <div key={choice.label}>
              {button('link')(choice)}
              {reachOf(choice)}
            </div>
          ))}
        </div>
      )}
      {reason !== undefined ? (
        <ReasonBox
          reason={reason}
          setReason={setReason}
          deny={typed => answer({ decision: 'decline', reason: typed || undefined })}
        />
      ) : (
        <div class="actions">
          {main.map(button('primary'))}
          {button('secondary')({ label: t('Deny'), title: approvalKey('N'), reply: { decision: 'decline' } })}
          <IconButton
            icon="comment"
            title={t('Deny with a Reason…')}
            disabled={!isArmed}
            onClick={() => setReason('')}
          />
          {more.length > 0 && (
            <IconButton icon="ellipsis" title={t('More Choices')} onClick={() => setShowsMore(!showsMore)} />
          )}
          <span class="standing">{standing.map(button('secondary'))}</span>
        </div>
      )}
      {extra !== 'reason' && standing.map(reachOf)}
      {!extra && props.offersSandbox && (
        <p class="sandbox-offer">
          <Button look="link" disabled={!isArmed} onClick={() => post({ type: 'useSandbox', isOn: true })}>
            {t('Use the Sandbox')}
          </Button>{' '}
          {t('It then never asks, and can change nothing outside this checkout.')}
        </p>
      )}
    </section>
  );
}
