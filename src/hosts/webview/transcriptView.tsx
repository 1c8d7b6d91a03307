import { Component, createRef, type VNode } from 'preact';
import type { Row } from '../../state/rows';
import { isTurnOver, runningTurnId, type Transcript } from '../../state/transcript';
import { Icon, IconButton } from './controls';
import { post, t } from './host';
import { RowView, TurnFooter } from './rowViews';

const NEAR_BOTTOM_PX = 24;
const LOAD_OLDER_WITHIN_PX = 400;

interface ChunkProps extends Pick<Transcript, 'live' | 'turns'> {
  rows: readonly Row[];
  /** The turn of the row after this chunk, which tells whether its last row ends a turn. */
  nextTurnId?: string;
  connected: boolean;
  hasAgents: boolean;
}

/** Redraws only for a change of its own, which is what keeps a delta's cost apart from the thread's length. */
class Chunk extends Component<ChunkProps> {
  private isStreaming = false;

  override shouldComponentUpdate(next: ChunkProps): boolean {
    const { rows, live, turns, nextTurnId, connected, hasAgents } = this.props;
    if (
      next.rows !== rows ||
      next.nextTurnId !== nextTurnId ||
      next.connected !== connected ||
      next.hasAgents !== hasAgents
    )
      return true;
    return (
      (this.isStreaming && next.live !== live) ||
      (next.turns !== turns && rows.some(({ turnId }) => next.turns[turnId] !== turns[turnId]))
    );
  }

  render({ rows, live, turns, nextTurnId, connected, hasAgents }: ChunkProps): VNode {
    const isOpen = (row: Row): boolean => Object.values(row.items).some(item => !item.completed);
    this.isStreaming = rows.some(isOpen);
    return (
      <div class="chunk">
        {rows.flatMap((row, index) => {
          const turn = turns[row.turnId];
          const active = connected && !isTurnOver(turn?.status);
          const endsTurn = (rows[index + 1]?.turnId ?? nextTurnId) !== row.turnId;
          return [
            <RowView
              key={row.key}
              row={row}
              live={isOpen(row) ? live : undefined}
              active={active}
              hasAgents={hasAgents}
            />,
            ...(endsTurn && turn && !active
              ? [
                  <TurnFooter
                    key={`${row.key} end`}
                    turnId={row.turnId}
                    turn={turn}
                    hasErrorItem={row.kind === 'error'}
                  />,
                ]
              : []),
          ];
        })}
      </div>
    );
  }
}

interface Props {
  transcript: Transcript;
  connected: boolean;
  waiting: boolean;
  hasAgents: boolean;
}

/** Follows the end while the user is there, and holds still while they are not. */
export class TranscriptView extends Component<Props, { away: boolean }> {
  private readonly scroller = createRef<HTMLDivElement>();
  private readonly resizes = new ResizeObserver(() => this.follow());
  private following = true;
  private lastTop = 0;
  /** The first chunk for which older history has been asked. */
  private askedAt?: readonly Row[];

  override componentDidMount(): void {
    const element = this.scroller.current;
    for (const box of [element, element?.firstElementChild]) if (box) this.resizes.observe(box);
    this.follow();
  }

  override componentWillUnmount(): void {
    this.resizes.disconnect();
  }

  override componentWillUpdate({ transcript }: Props): void {
    // The browser keeps the view on its row when rows are put above it, except at the very top.
    const element = this.scroller.current;
    if (transcript.chunks[0] !== this.props.transcript.chunks[0] && element?.scrollTop === 0) element.scrollTop = 1;
  }

  private follow(): void {
    const element = this.scroller.current;
    if (!element) return;
    if (this.following) this.lastTop = element.scrollTop = element.scrollHeight - element.clientHeight;
    this.loadOlderIfNear(element);
  }

  private loadOlderIfNear(element: HTMLElement): void {
    const { chunks, hasOlder } = this.props.transcript;
    if (!hasOlder || !this.props.connected || element.scrollTop > LOAD_OLDER_WITHIN_PX || this.askedAt === chunks[0])
      return;
    this.askedAt = chunks[0];
    post({ type: 'loadOlder' });
  }

  private setFollowing(following: boolean): void {
    this.following = following;
    if (this.state.away !== !following) this.setState({ away: !following });
  }

  private readonly onScroll = (): void => {
    const element = this.scroller.current;
    if (!element) return;
    const atBottom = element.scrollHeight - element.scrollTop - element.clientHeight < NEAR_BOTTOM_PX;
    // Growing content also leaves the bottom, so only a move upwards ends following.
    if (atBottom || element.scrollTop < this.lastTop - 1) this.setFollowing(atBottom);
    this.lastTop = element.scrollTop;
    this.loadOlderIfNear(element);
  };

  private readonly jumpToEnd = (): void => {
    this.setFollowing(true);
    this.follow();
  };

  render({ transcript, connected, waiting, hasAgents }: Props): VNode {
    const { chunks, live, turns, hasOlder } = transcript;
    return (
      <div class="transcript-frame">
        <div
          class="transcript"
          ref={this.scroller}
          role="log"
          aria-live="off"
          aria-label={t('Conversation')}
          tabIndex={0}
          onScroll={this.onScroll}
        >
          <div>
            {hasOlder && (
              <button type="button" class="quiet older" onClick={() => post({ type: 'loadOlder' })}>
                {t('Load earlier messages')}
              </button>
            )}
            {chunks.map((rows, index) => (
              <Chunk
                key={rows.at(0)?.key}
                rows={rows}
                live={live}
                turns={turns}
                nextTurnId={chunks[index + 1]?.[0]?.turnId}
                connected={connected}
                hasAgents={hasAgents}
              />
            ))}
            {connected && runningTurnId(transcript) && (
              <p class="note working">
                <Icon name={waiting ? 'bell-dot' : 'loading'} spin={!waiting} />
                {waiting ? t('Waiting for you') : t('Working')}
              </p>
            )}
          </div>
        </div>
        {this.state.away && (
          <div class="to-end">
            <IconButton icon="arrow-down" title={t('Go to the end')} onClick={this.jumpToEnd} />
          </div>
        )}
      </div>
    );
  }
}
