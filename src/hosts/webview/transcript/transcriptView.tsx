import { Component, createRef, type VNode } from 'preact';
import type { ChatView, RecordedChanges } from '../../../state/chatMessages';
import type { Row } from '../../../state/rows';
import { isCompacting } from '../../../state/threadList';
import { runningTurnId, type Transcript } from '../../../state/transcript';
import { IconButton } from '../controls';
import { post, t } from '../host';
import { CompactionProgress, JobProgress, TurnProgress } from './progress';
import { Turns } from './turns';

const NEAR_BOTTOM_PX = 24;
const LOAD_OLDER_WITHIN_PX = 400;

interface Props {
  view: ChatView;
  /** Absent while a first message creates its thread. */
  transcript?: Transcript;
  changes?: RecordedChanges;
  revealed?: { key: string };
  sentCount: number;
}

const isAtBottom = ({ scrollHeight, scrollTop, clientHeight }: HTMLElement): boolean =>
  scrollHeight - scrollTop - clientHeight < NEAR_BOTTOM_PX;

const runningTurnIdOf = ({ view, transcript }: Props): string | undefined =>
  view.connected && transcript ? runningTurnId(transcript) : undefined;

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
    if (transcript?.chunks[0] !== this.props.transcript?.chunks[0] && element?.scrollTop === 0) element.scrollTop = 1;
  }

  override componentDidUpdate({ sentCount, revealed }: Props): void {
    if (this.props.sentCount !== sentCount) this.jumpToEnd();
    if (this.props.revealed && this.props.revealed !== revealed) this.reveal(this.props.revealed.key);
  }

  private reveal(key: string): void {
    const row = this.scroller.current?.querySelector(`[data-row="${CSS.escape(key)}"]`);
    this.scroller.current?.querySelector('.found')?.classList.remove('found');
    this.setFollowing(false);
    row?.classList.add('found');
    row?.scrollIntoView({ block: 'center' });
    this.onScroll();
  }

  private follow(): void {
    const element = this.scroller.current;
    if (!element) return;
    if (this.following) this.lastTop = element.scrollTop = element.scrollHeight - element.clientHeight;
    this.loadOlderIfNear(element);
  }

  private loadOlderIfNear(element: HTMLElement): void {
    const { chunks = [], hasOlder } = this.props.transcript ?? {};
    if (
      !hasOlder ||
      !this.props.view.connected ||
      element.scrollTop > LOAD_OLDER_WITHIN_PX ||
      this.askedAt === chunks[0]
    )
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
    const atBottom = isAtBottom(element);
    // Growing content also leaves the bottom, so only a move upwards ends following.
    if (atBottom || element.scrollTop < this.lastTop - 1) this.setFollowing(atBottom);
    this.lastTop = element.scrollTop;
    this.loadOlderIfNear(element);
  };

  private readonly jumpToEnd = (): void => {
    this.setFollowing(true);
    this.follow();
  };

  /** Opening a step makes the content grow, which must not carry it out of view. */
  private readonly onClick = ({ target }: MouseEvent): void => {
    if (!(target as Element).closest('summary, .fold')) return;
    this.following = false;
    requestAnimationFrame(() => this.scroller.current && this.setFollowing(isAtBottom(this.scroller.current)));
  };

  private readonly isAway = (): boolean => !this.following;

  render({ view, transcript, changes, revealed }: Props): VNode {
    const job = view.connected ? transcript?.thread.runtime?.job : undefined;
    return (
      <div class="transcript-frame">
        <div
          class={`transcript${this.state.away ? '' : ' following'}`}
          ref={this.scroller}
          role="log"
          aria-live="off"
          aria-label={t('Conversation')}
          tabIndex={0}
          onScroll={this.onScroll}
          onClick={this.onClick}
        >
          <div>
            {transcript?.hasOlder && (
              <button type="button" class="quiet older" onClick={() => post({ type: 'loadOlder' })}>
                {t('Load earlier messages')}
              </button>
            )}
            {transcript && (
              <Turns
                transcript={transcript}
                view={view}
                changes={changes}
                revealedKey={revealed?.key}
                isAway={this.isAway}
              />
            )}
            {job && <JobProgress key={job.id} job={job} update={transcript?.jobUpdates?.[job.id]} />}
            {transcript && !job && runningTurnIdOf(this.props) && view.requests.length === 0 && (
              <TurnProgress transcript={transcript} />
            )}
            {view.connected && isCompacting(transcript?.thread) && !runningTurnIdOf(this.props) && (
              <CompactionProgress />
            )}
            {view.outgoing.map(({ id, text }) => (
              <p key={id} class="outgoing" aria-label={t('Sending')}>
                {text}
              </p>
            ))}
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
