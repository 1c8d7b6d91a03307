import type { VNode } from 'preact';
import type { Banner, ChatView } from '../../state/chatMessages';
import { runningTurnId, type Transcript } from '../../state/transcript';
import { Composer } from './composer';
import { Button, Icon } from './controls';
import { post, t } from './host';
import { PlanPanel, QueuePanel } from './panels';
import { PromptCard } from './prompts';
import { TranscriptView } from './transcriptView';

function BannerView({ tone, text, actions }: Banner): VNode {
  return (
    <div class={`banner ${tone}`} role={tone === 'error' ? 'alert' : 'status'}>
      <p>
        <Icon name={tone} />
        <span>{text}</span>
      </p>
      {actions.length > 0 && (
        <div class="actions">
          {actions.map(({ title, command }, index) => (
            <Button key={command} primary={index === 0} onClick={() => post({ type: 'command', command })}>
              {title}
            </Button>
          ))}
        </div>
      )}
    </div>
  );
}

/** What a screen reader is told. The transcript itself would read out every delta. */
function announcement(view: ChatView, transcript: Transcript | undefined, busy: boolean): string {
  if (view.prompts.length > 0) return t('Waiting for you');
  if (busy) return t('Working');
  const status = transcript?.turns[transcript.lastTurnId ?? '']?.status;
  return status === 'completed' ? t('The answer is complete.') : status === 'failed' ? t('Failed') : '';
}

export function Page({ view, transcript }: { view?: ChatView; transcript?: Transcript }): VNode {
  const busy = !!view?.connected && !!transcript && !!runningTurnId(transcript);
  return (
    <main class="chat">
      {view && transcript?.chunks.length ? (
        <TranscriptView
          key={transcript.thread.id}
          transcript={transcript}
          connected={view.connected}
          waiting={view.prompts.length > 0}
          hasAgents={view.hasAgents}
        />
      ) : (
        <div class="empty">
          {view?.loading ? (
            <Icon name="loading" spin />
          ) : (
            view?.canSend && (
              <>
                <Icon name="comment-discussion" />
                <p>{t('Ask the agent about this folder, or give it a task.')}</p>
              </>
            )
          )}
        </div>
      )}
      <div class="dock">
        {view?.banners.map(banner => (
          <BannerView key={banner.text} {...banner} />
        ))}
        {transcript?.thread.plan && <PlanPanel plan={transcript.thread.plan} />}
        {view?.prompts.map(entry => (
          <PromptCard key={entry.key} entry={entry} />
        ))}
        {transcript && (
          <QueuePanel
            queue={transcript.thread.queuedInputs ?? []}
            paused={!busy && !!view?.connected && !!transcript.thread.runtime?.queuePaused}
          />
        )}
      </div>
      <Composer view={view} busy={busy} />
      <div class="for-screen-readers" role="status">
        {view && announcement(view, transcript, busy)}
      </div>
    </main>
  );
}
