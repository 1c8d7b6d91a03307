import type { VNode } from 'preact';
import type { ChatView, RecordedChanges } from '../../../state/chatMessages';
import type { Transcript } from '../../../state/transcript';
import { isNearlyFull } from '../composer/toolbar';
import { Boundary, Button, Icon } from '../controls';
import { post, runCommand, t } from '../host';
import { BannerView } from './banner';
import { Cards } from './cards';
import { PlanCard, PlanPanel } from './plan';
import { Queue } from './queue';
import { ServerLine } from './servers';
import { WorkBar } from './workBar';

function SignInCard({ view: { signIn, settingUp } }: { view: ChatView }): VNode | null {
  if (!signIn) return null;
  const title = t('Sign in to {0}', signIn.agent);
  return (
    <section class="card sign-in" role="group" aria-label={title}>
      <h2>
        <Icon name="account" />
        {title}
      </h2>
      <div class="scrolls">
        {signIn.methods.map(({ id, name, detail }) => (
          <button key={id} type="button" class="line" title={detail} onClick={() => post({ type: 'signIn', id })}>
            <Icon name={settingUp === id ? 'loading' : 'sign-in'} spin={settingUp === id} />
            <span class="name">{name}</span>
          </button>
        ))}
      </div>
    </section>
  );
}

interface Props {
  view: ChatView;
  transcript?: Transcript;
  changes?: RecordedChanges;
  busy: boolean;
  showsBanners: boolean;
}

/** What stays in view above the composer. A card comes last, and nothing can push it out. */
export function Dock({ view, transcript, changes, busy, showsBanners }: Props): VNode {
  const thread = transcript?.thread;
  const isAsking = view.requests.length > 0;
  const plan = thread?.plan;
  const awaitsGoAhead = !!plan && !!thread.runtime?.waitingOnPlanConfirmation && view.canSend && !busy;
  return (
    <>
      <div class="dock">
        {showsBanners && view.banners.map(banner => <BannerView key={banner.text} {...banner} />)}
        <Boundary data={thread}>
          {isNearlyFull(thread?.contextUsage) && (
            <p class="note nearly-full">
              <Icon name="warning" />
              <span>{t('The context is nearly full, so the agent may soon forget details.')}</span>
              {view.can.compact && view.canSend && !busy && (
                <Button look="link" onClick={({ detail }) => detail <= 1 && post({ type: 'compact' })}>
                  {t('Compact')}
                </Button>
              )}
              <Button look="link" onClick={() => runCommand('newThread')}>
                {t('New Thread')}
              </Button>
            </p>
          )}
          {view.connected && thread?.runtime?.servers?.map(server => <ServerLine key={server.pid} {...server} />)}
          {plan && !awaitsGoAhead && <PlanPanel plan={plan} hasRoom={busy && !isAsking} />}
          {thread && <Queue queue={thread.queuedInputs ?? []} isIdle={!busy && view.canSend} />}
          {transcript && view.connected && (
            <WorkBar view={view} transcript={transcript} changes={changes} busy={busy} />
          )}
        </Boundary>
      </div>
      <Boundary data={plan}>{awaitsGoAhead && <PlanCard plan={plan} />}</Boundary>
      {!busy && <SignInCard view={view} />}
      {isAsking && <Cards view={view} transcript={transcript} />}
    </>
  );
}
