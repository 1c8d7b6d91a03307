import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { ThreadItem } from '../../../protocol/items';
import type { PendingRequest } from '../../../protocol/threadFacts';
import type { Answers, ApprovalReply } from '../../../protocol/threads';
import type { ChatView } from '../../../state/chatMessages';
import { hasPlainAllow, proposedChanges } from '../../../state/proposals';
import { findRow, type Row } from '../../../state/rows';
import type { Transcript } from '../../../state/transcript';
import { box } from '../composer/box';
import { Boundary, IconButton } from '../controls';
import { post, t } from '../host';
import { useMessages, useNow } from '../signals';
import { duration } from '../words';
import { ApprovalCard } from './approvalCard';
import { QuestionCard } from './questionCard';
import { forgetKept } from './useKept';

/** Longer than a double click, and shorter than it takes to read a card. */
const ARMING_MS = 600;

/** False for a moment after another card has come, so that a click or a key meant for the last one does nothing. */
function useArmed(key: string | undefined): boolean {
  const [armedKey, setArmedKey] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(() => setArmedKey(key), ARMING_MS);
    return () => clearTimeout(timer);
  }, [key]);
  return armedKey === key;
}

function Waited({ request, transcript }: { request: PendingRequest; transcript?: Transcript }): VNode | null {
  const now = useNow(10_000);
  const itemIn = ({ turnId, items }: Row): ThreadItem | undefined =>
    [items.approvalRequest, items.userInputRequest].find(
      item => turnId === request.turnId && item?.id === request.itemId,
    );
  const row = findRow(transcript?.chunks ?? [], one => !!itemIn(one));
  const ms = now - Date.parse((row && itemIn(row)?.createdAt) ?? '');
  return ms >= 60_000 ? <p class="waited aside">{t('Waiting for {0}', duration(ms))}</p> : null;
}

const isFirstCard = (transcript?: Transcript): boolean =>
  !findRow(
    transcript?.chunks ?? [],
    ({ items }) => items.approvalResponse?.payload.rule === undefined && !!items.approvalResponse,
  );

/** One card at a time. It never takes the focus, so that a key meant for the composer cannot answer it. */
export function Cards({ view, transcript }: { view: ChatView; transcript?: Transcript }): VNode | null {
  const { requests, checkout, isBundled } = view;
  const [chosenKey, setChosenKey] = useState<string>();
  const index = Math.max(
    0,
    requests.findIndex(({ key }) => key === chosenKey),
  );
  const { key, request } = requests[index] ?? {};
  const isArmed = useArmed(key);
  const answer = (reply: ApprovalReply | { answers: Answers }): void => {
    if (!key || !isArmed) return;
    post({ type: 'answer', key, reply });
    forgetKept(key);
  };
  useMessages(message => {
    if (message.type !== 'decideShown' || request?.kind !== 'approval') return;
    if (message.decision === 'decline' || hasPlainAllow(request)) answer({ decision: message.decision });
  });
  if (!key || !request) return null;
  const turnTo = (step: number) => () => setChosenKey(requests.at((index + step) % requests.length)?.key);
  const card = {
    isArmed,
    // The card is about to go, and a keyboard user's place would go with it.
    answer: (reply: Parameters<typeof answer>[0]): void => {
      answer(reply);
      box.focus();
    },
  };
  return (
    <div class="cards">
      <Waited request={request} transcript={transcript} />
      {requests.length > 1 && (
        <nav class="pager aside">
          {t('Request {0} of {1}', index + 1, requests.length)}
          <IconButton icon="chevron-left" title={t('Previous request')} onClick={turnTo(-1)} />
          <IconButton icon="chevron-right" title={t('Next request')} onClick={turnTo(1)} />
        </nav>
      )}
      <Boundary key={key} data={request}>
        {request.kind === 'question' ? (
          <QuestionCard {...card} request={request} requestKey={key} />
        ) : (
          <ApprovalCard
            {...card}
            request={request}
            requestKey={key}
            checkout={checkout}
            isBundled={isBundled}
            offersSandbox={!!view.offersSandbox && !request.plan && !request.grant && isFirstCard(transcript)}
            changes={() => proposedChanges(transcript, request)}
          />
        )}
      </Boundary>
    </div>
  );
}
