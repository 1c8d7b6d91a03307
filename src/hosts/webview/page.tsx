import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { ChatView, RecordedChanges } from '../../state/chatMessages';
import { isCompacting } from '../../state/threadList';
import { runningTurnId, type Transcript } from '../../state/transcript';
import { Composer } from './composer/composer';
import { onDragOver, onDrop } from './composer/transfer';
import { Boundary, Icon, IconButton } from './controls';
import { Dock } from './dock/dock';
import { Elsewhere } from './elsewhere';
import { post, runCommand, t } from './host';
import { sentCount } from './signals';
import { TranscriptView } from './transcript/transcriptView';
import { Welcome } from './welcome';

export interface PageState {
  view?: ChatView;
  transcript?: Transcript;
  changes?: RecordedChanges;
  /** The row that a search has found. */
  revealed?: { key: string };
}

/** What a screen reader is told. The transcript itself would read out every delta. */
function announcement(view: ChatView, transcript: Transcript | undefined, busy: boolean): string {
  if (view.requests.length > 0) return t('Waiting for you');
  if (busy) return t('Working');
  const status = transcript?.turns[transcript.lastTurnId ?? '']?.status;
  return status === 'completed' ? t('The answer is complete.') : status === 'failed' ? t('Failed') : '';
}

/** Whatever Escape closes first prevents its default. */
function stopOnEscape({ key, defaultPrevented, isComposing, repeat }: KeyboardEvent): void {
  if (key === 'Escape' && !defaultPrevented && !isComposing && !repeat) post({ type: 'stop' });
}

const Header = ({ view: { title, branch, can } }: { view: ChatView }): VNode => (
  <header class="thread-title">
    {title && (
      <h1 class="name" title={title}>
        {title}
      </h1>
    )}
    {branch && (
      <button
        type="button"
        class="quiet branch"
        title={branch}
        aria-label={t('Worktree: {0}', branch)}
        onClick={() => runCommand('worktreeActions')}
      >
        <Icon name="git-branch" />
        <span class="name">{branch.replace(/^dotcraft\//, '')}</span>
        <Icon name="chevron-down" />
      </button>
    )}
    {title && can.continueInTerminal && (
      <IconButton icon="terminal" title={t('Continue in Terminal')} onClick={() => runCommand('continueInTerminal')} />
    )}
    {title && <IconButton icon="go-to-file" title={t('Open in Editor')} onClick={() => runCommand('openInEditor')} />}
  </header>
);

export function Page({ view, transcript, changes, revealed }: PageState): VNode | null {
  useEffect(() => document.addEventListener('keydown', stopOnEscape), []);
  if (!view) return null;
  const hasTurn = view.connected && !!transcript && !!runningTurnId(transcript);
  const hasWork = hasTurn || (view.connected && !!transcript?.thread.runtime?.job);
  const compacts = view.connected && isCompacting(transcript?.thread);
  const busy = hasWork || compacts;
  const isBlank = !busy && !transcript?.lastTurnId && !transcript?.chunks.length && view.outgoing.length === 0;
  return (
    <main class="chat" data-busy={busy || undefined} onDragOver={onDragOver} onDrop={onDrop}>
      {(view.title ?? view.branch) && <Header view={view} />}
      <Elsewhere view={view} />
      {isBlank ? (
        <Welcome view={view} />
      ) : (
        <Boundary data={transcript?.thread}>
          <TranscriptView
            key={transcript?.thread.id}
            view={view}
            transcript={transcript}
            changes={changes}
            revealed={revealed}
            sentCount={sentCount.value}
          />
        </Boundary>
      )}
      <Dock
        view={view}
        transcript={transcript}
        changes={changes}
        busy={busy}
        showsBanners={!isBlank || view.connected}
      />
      <Composer
        view={view}
        transcript={transcript}
        hasTurn={hasTurn}
        canStop={hasWork || (compacts && view.can.stopCompacting)}
      />
      <div class="for-screen-readers" role="status">
        {announcement(view, transcript, busy)}
      </div>
    </main>
  );
}
