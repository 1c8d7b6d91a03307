import { Component, type VNode } from 'preact';
import type { ChatView } from '../../../state/chatMessages';
import { answerOf, foldOf, nest, rowsOf, type Block, type Fold, type Segment } from '../../../state/outline';
import type { Row } from '../../../state/rows';
import { isTurnOver, type TurnState } from '../../../state/transcript';
import { Boundary, Button, CopyButton, Icon, IconButton } from '../controls';
import { post, t } from '../host';
import { duration } from '../words';
import { TurnChangesView, type TurnChangesProps } from './changes';
import { FailureView } from './failure';
import { BlockView } from './rowView';

interface Props extends TurnChangesProps {
  segments: Segment[];
  connected: boolean;
  canFork: boolean;
  /** Given only to the last turn, if it has failed or was interrupted. */
  view?: ChatView;
  /** The key of a row that must be on show. */
  revealedKey?: string;
  /** Whether the user has scrolled away from the end. */
  isAway: () => boolean;
}

function foldLabel({ startedAt = '', completedAt = '', waitedMs = 0 }: TurnState, { stepCount }: Fold): string {
  const ms = Date.parse(completedAt) - Date.parse(startedAt) - waitedMs;
  return ms >= 1000 ? t('Worked {0} · {1} steps', duration(ms), stepCount) : t('{0} steps', stepCount);
}

function Ending({ rows, ...props }: Props & { rows: Row[] }): VNode {
  const { turnId, turn, view, canFork, isLast } = props;
  const { status, error, providerError, resetsAt } = turn;
  const { message = error, code } = rows.findLast(({ kind }) => kind === 'error')?.items.error?.payload ?? {};
  const answer = answerOf(rows);
  const isOver = isTurnOver(status);
  return (
    <>
      {status === 'failed' && <FailureView failure={{ message, code, providerError, resetsAt }} view={view} />}
      {(status === 'cancelled' || !isOver) && (
        <p class="note ending">
          <Icon name="circle-slash" />
          {isOver ? t('Interrupted') : t('Disconnected')}
          {view?.canSend && view.isBundled && (
            <Button look="link" onClick={({ detail }) => detail <= 1 && post({ type: 'retry' })}>
              {t('Retry')}
            </Button>
          )}
        </p>
      )}
      {status === 'completed' && rows.every(({ kind }) => kind === 'userMessage') && (
        <p class="note ending">
          <Icon name="info" />
          {t('The agent ended the turn without an answer.')}
        </p>
      )}
      {isOver && <TurnChangesView {...props} />}
      {isOver && answer.length > 0 && (
        <div class={`turn-actions${isLast ? '' : ' on-hover'}`}>
          <CopyButton
            title={t('Copy Answer')}
            text={() => answer.map(({ items }) => items.agentMessage?.payload.text).join('\n\n')}
          />
          {canFork && (
            <IconButton
              icon="repo-forked"
              title={t('Fork from Here')}
              onClick={({ detail }) => detail <= 1 && post({ type: 'fork', turnId })}
            />
          )}
        </div>
      )}
    </>
  );
}

/** One turn. Once it is over its steps fold away, unless the user is reading them just then. */
export class TurnView extends Component<Props, { isOpen?: boolean }> {
  private wasRead = false;

  override shouldComponentUpdate(next: Props, { isOpen }: { isOpen?: boolean }): boolean {
    const { segments, ...others }: Props = this.props;
    return (
      isOpen !== this.state.isOpen ||
      segments.length !== next.segments.length ||
      segments.some((segment, index) => segment !== next.segments[index]) ||
      (Object.keys(others) as (keyof typeof others)[]).some(name => others[name] !== next[name])
    );
  }

  override componentWillUpdate({ turn, isAway }: Props): void {
    if (isTurnOver(turn.status) && !isTurnOver(this.props.turn.status)) this.wasRead ||= isAway();
  }

  private readonly noteReading = ({ target }: MouseEvent): void => {
    this.wasRead ||= !isTurnOver(this.props.turn.status) && !!(target as Element).closest('.step');
  };

  render(props: Props): VNode {
    const { turn, connected, canFork, isLast, revealedKey = '' } = props;
    const [segments, nesting] = nest(props.segments);
    const active = connected && !isTurnOver(turn.status);
    const rows = active ? [] : rowsOf(segments);
    const fold = isTurnOver(turn.status) ? foldOf(rows) : undefined;
    // Where the last turn broke off is what the user wants to see.
    const isOpen =
      this.state.isOpen ?? (this.wasRead || (isLast && turn.status !== 'completed') || !!fold?.hidden.has(revealedKey));
    const [firstHidden] = fold?.hidden ?? [];
    const failureKey = turn.status === 'failed' && rows.findLast(({ kind }) => kind === 'error')?.key;
    const toggle = fold && (
      <button
        key="fold"
        type="button"
        class="line fold"
        aria-expanded={isOpen}
        onClick={() => this.setState({ isOpen: !isOpen })}
      >
        <span class="name">{foldLabel(turn, fold)}</span>
        <Icon name={isOpen ? 'chevron-down' : 'chevron-right'} />
      </button>
    );
    // A job that ran after the turn is kept with it, and stands below its ending.
    const ranAfterwards = ({ rows: [row] }: Block): boolean =>
      row.kind === 'ownCommand' &&
      Date.parse(row.items.commandExecution?.createdAt ?? '') > Date.parse(turn.completedAt ?? '');
    const draw = (block: Block): VNode[] => {
      const isShown = block.key !== failureKey && (isOpen || !fold?.hidden.has(block.key));
      return [
        ...(toggle && block.key === firstHidden ? [toggle] : []),
        ...(isShown
          ? [
              <BlockView
                key={block.key}
                block={block}
                active={active}
                canResend={canFork && !active}
                nesting={nesting}
              />,
            ]
          : []),
      ];
    };
    return (
      <section class="turn" onClick={this.noteReading}>
        {segments.map(({ key, blocks }) => (
          <div key={key} class="segment">
            {blocks.filter(block => !ranAfterwards(block)).flatMap(draw)}
          </div>
        ))}
        <Boundary data={turn}>{!active && <Ending {...props} rows={rows} />}</Boundary>
        {segments.flatMap(({ blocks }) => blocks.filter(ranAfterwards)).flatMap(draw)}
      </section>
    );
  }
}
