// The one bar above the composer: the thread's files, its check, Review, and the next step.
import type { VNode } from 'preact';
import type { ChatView, RecordedChanges } from '../../../state/chatMessages';
import { isSettled } from '../../../state/threadList';
import type { Transcript } from '../../../state/transcript';
import { Button, Counts, Fold, Icon } from '../controls';
import { post, t } from '../host';
import { FileList, reported, run } from '../transcript/changes';
import { fileCount } from '../words';
import { BannerView } from './banner';
import { CheckLine, Problems } from './verdicts';

interface Props {
  view: ChatView;
  transcript: Transcript;
  changes?: RecordedChanges;
  busy: boolean;
}

const Further = ({ view: { problems, worktree } }: Pick<Props, 'view'>): VNode => (
  <p class="further">
    {!worktree && (
      <Button look="link" aria-label={t("Stage This Thread's Changes")} onClick={run('stageChanges')}>
        {t('Stage')}
      </Button>
    )}
    <Button look="link" onClick={run('askForReview')}>
      {t('Ask Another Agent to Review')}
    </Button>
    {problems?.canLookFurther && (
      <Button
        look="link"
        title={t('Opens the changed files, since the editor reports errors only in those that are open')}
        onClick={() => post({ type: 'lookForProblems' })}
      >
        {t('Look for Errors')}
      </Button>
    )}
  </p>
);

/** Without snapshots they are those of the last turn that reported any. */
function Totals({ view, transcript: { chunks, turns }, changes, busy }: Props): VNode | null {
  const { isBundled, canSend, worktree } = view;
  const hasEdits = ({ turnId }: { turnId: string }): boolean => !!turns[turnId]?.edits.length;
  const turnId = isBundled ? undefined : chunks.findLast(rows => rows.some(hasEdits))?.findLast(hasEdits)?.turnId;
  const turn = turns[turnId ?? ''];
  const set = turn ? reported(turn) : changes?.total;
  const canWrite = isBundled && !busy;
  // What lands is the worktree's work, which the user may have added to, or have merged in part.
  const isOfWork = canWrite && !!view.branch;
  const count = (isOfWork ? worktree?.fileCount : undefined) ?? set?.fileCount;
  if (!count) return null;
  const summary = (
    <>
      <Icon name="diff-multiple" />
      <span class="name">{fileCount(count)}</span>
      {set?.fileCount === count && <Counts {...set} />}
      <span class="end">
        {canWrite && changes?.redo?.action === 'revert' && (
          <Button look="link" onClick={run('redo')}>
            {t('Redo')}
          </Button>
        )}
        <Button
          look="link"
          title={isBundled ? t("Review This Thread's Changes") : undefined}
          onClick={isOfWork ? run('reviewWorktree') : run('reviewChanges', turnId)}
        >
          {isBundled ? t('Review All') : t('Review')}
        </Button>
        {canWrite && canSend && !view.branch && (
          <Button look="link" onClick={run('commitChanges')}>
            {t('Commit…')}
          </Button>
        )}
      </span>
    </>
  );
  return (
    <Fold className="totals" summary={summary}>
      {() => (
        <>
          {canWrite && <Further view={view} />}
          {set && <FileList set={set} turnId={turnId} canOpen canRevert={canWrite} />}
        </>
      )}
    </Fold>
  );
}

export function WorkBar(props: Props): VNode {
  const { view, transcript, busy } = props;
  const { checkCommand, problems, canSend, worktree } = view;
  const { thread } = transcript;
  const isOpen = busy || !isSettled(thread);
  // A failure at landing says more than the thread's own result.
  const showsCheck = isOpen && canSend && !busy && !thread.stayedOut?.command;
  return (
    <section class="work" aria-label={t("This thread's work")}>
      {isOpen && <Totals {...props} />}
      {isOpen && problems && !busy && <Problems {...problems} />}
      {showsCheck && checkCommand && <CheckLine thread={thread} command={checkCommand} />}
      {worktree?.nextStep && <BannerView {...worktree.nextStep} />}
    </section>
  );
}
