import type { VNode } from 'preact';
import type { ChangedFile, ChangeSet, TurnChanges } from '../../../protocol/changes';
import type { ChatCommand } from '../../../state/chatMessages';
import { meanwhileText } from '../../../state/changeText';
import { sumChanges } from '../../../state/reportedChanges';
import type { TurnState } from '../../../state/transcript';
import { Button, Counts, Fold, Icon, IconButton, Path } from '../controls';
import { post, t } from '../host';
import { fileCount } from '../words';

/** More than this many files start out folded. */
const OPEN_FILES = 8;

/** Undo and Redo take each other's place, where the second click of two would land. */
export const run =
  (command: ChatCommand, turnId?: string, file?: string, meanwhile?: boolean) =>
  ({ detail }: MouseEvent): unknown =>
    detail <= 1 && post({ type: 'command', command, turnId, file, meanwhile });

interface ListProps {
  set: ChangeSet;
  turnId?: string;
  canOpen: boolean;
  canRevert: boolean;
  /** The files changed meanwhile, and are not the turn's. */
  meanwhile?: boolean;
}

function FileLine({
  file,
  turnId,
  canOpen,
  canRevert,
  meanwhile,
}: Omit<ListProps, 'set'> & { file: ChangedFile }): VNode {
  const { path, kind, oldPath = '', binary, shared, reason } = file;
  const [icon, word] = {
    add: ['diff-added', t('Added')],
    update: ['diff-modified', t('Changed')],
    delete: ['diff-removed', t('Deleted')],
    rename: ['diff-renamed', t('From {0}', oldPath)],
    mode: ['diff-modified', t('Its permissions were changed')],
  }[kind] as [string, string];
  const warning = shared && t('Another thread changed this file too');
  const why = reason && meanwhileText(reason, t);
  return (
    <li class={kind}>
      <button
        type="button"
        class="line file"
        title={word}
        disabled={!canOpen}
        onClick={run('reviewChanges', turnId, path, meanwhile)}
      >
        <Icon name={icon} />
        <Path path={path} />
        <span class="for-screen-readers">{word}</span>
        {warning && (
          <span class="shared" role="img" title={warning} aria-label={warning}>
            <Icon name="warning" />
          </span>
        )}
        {binary ? <span class="counts aside">{t('binary')}</span> : <Counts {...file} />}
      </button>
      {canRevert && (
        <span class="on-hover">
          {turnId && reason && (
            <IconButton
              icon={meanwhile ? 'add' : 'remove'}
              title={meanwhile ? t("Count {0} as the Turn's", path) : t("Do Not Count {0} as the Turn's", path)}
              onClick={run(meanwhile ? 'includeChanges' : 'excludeChanges', turnId, path)}
            />
          )}
          {!meanwhile && (
            <IconButton icon="discard" title={t('Revert {0}', path)} onClick={run('revertFile', turnId, path)} />
          )}
        </span>
      )}
      {why && <span class="why aside">{meanwhile ? why : t('included by you')}</span>}
    </li>
  );
}

export function FileList({ set: { files, fileCount: count }, ...rest }: ListProps): VNode {
  return (
    <ul class="files">
      {files.map(file => (
        <FileLine key={file.path} file={file} {...rest} />
      ))}
      {count > files.length && <li class="aside">{t('and {0} more', count - files.length)}</li>}
    </ul>
  );
}

export const reported = ({ edits }: TurnState): ChangeSet => sumChanges(edits.map(({ change }) => change));

function limitsOf({ state, failure, unrecorded }: TurnChanges): string[] {
  const causes = {
    noGit: t('git is not installed'),
    diskFull: t('the disk is full'),
    tooLarge: t('the folder is too large'),
    tooSlow: t('recording the folder took too long'),
    failed: failure?.message ?? '',
  };
  return [
    state === 'unrecorded' && t('This turn cannot be undone: {0}', causes[failure?.kind ?? 'failed']),
    state === 'expired' && t('This turn is too old to be reviewed or undone.'),
    unrecorded.length > 0 && t('Also touched, but not recorded: {0}', unrecorded.join(', ')),
  ].filter(text => text !== false);
}

/** What others changed while the turn ran. Nothing takes it for the turn's until the user says so. */
function Meanwhile({
  recorded,
  canWrite,
  isLast,
}: {
  recorded: TurnChanges;
  canWrite: boolean;
  isLast: boolean;
}): VNode | null {
  const { turnId, state, meanwhile: set } = recorded;
  if (!set) return null;
  const isKept = state !== 'expired';
  const summary = (
    <>
      <span class="name">{t('Changed meanwhile: {0}', fileCount(set.fileCount))}</span>
      <span class="end">
        {isKept && canWrite && (
          <Button
            look="link"
            title={
              state === 'undone'
                ? t('Take these back as well. Redo brings them back.')
                : t("Count these as the turn's in Review, Undo and staging")
            }
            onClick={run(state === 'undone' ? 'undoTurn' : 'includeChanges', turnId, undefined, true)}
          >
            {state === 'undone' ? t('Undo These Too') : t('Include')}
          </Button>
        )}
      </span>
    </>
  );
  return (
    <Fold className="panel meanwhile" summary={summary} startsOpen={isLast && set.fileCount <= OPEN_FILES}>
      {() => <FileList set={set} turnId={turnId} canOpen={isKept} canRevert={isKept && canWrite} meanwhile />}
    </Fold>
  );
}

export interface TurnChangesProps {
  turnId: string;
  turn: TurnState;
  /** Whether the runtime records changes. If not, the tools' own reports stand in. */
  isRecorded: boolean;
  recorded?: TurnChanges;
  /** The runtime is there, and no turn is running. */
  canWrite: boolean;
  canRedo: boolean;
  hasLaterChanges: boolean;
  isLast: boolean;
}

export function TurnChangesView(props: TurnChangesProps): VNode | null {
  const { turnId, turn, isRecorded, recorded, canWrite, canRedo, hasLaterChanges, isLast } = props;
  const set = recorded && recorded.state !== 'unrecorded' ? recorded : reported(turn);
  const state = recorded?.state;
  const canOpen = isRecorded ? state === 'applied' || state === 'undone' : true;
  const canUndo = canWrite && state === 'applied';
  const summary = (
    <>
      <span class="name">
        {state === 'undone' ? t('Undone: {0}', fileCount(set.fileCount)) : t('Changed {0}', fileCount(set.fileCount))}
      </span>
      <Counts {...set} />
      <span class="end">
        {canOpen && (
          <Button look="link" onClick={run('reviewChanges', turnId)}>
            {t('Review')}
          </Button>
        )}
        {canUndo && (
          <Button look="link" aria-label={t('Undo Turn')} onClick={run('undoTurn', turnId)}>
            {t('Undo')}
          </Button>
        )}
        {canUndo && hasLaterChanges && (
          <IconButton icon="history" title={t('Undo to Here')} onClick={run('undoToHere', turnId)} />
        )}
        {canWrite && canRedo && (
          <Button look="link" onClick={run('redo')}>
            {t('Redo')}
          </Button>
        )}
      </span>
    </>
  );
  const limits = recorded ? limitsOf(recorded) : [];
  if (set.fileCount === 0 && limits.length === 0 && !recorded?.meanwhile) return null;
  return (
    <section class={`row changes ${state ?? ''}`} aria-label={t('Changed files')}>
      {set.fileCount > 0 && (
        <Fold
          className="panel"
          summary={summary}
          startsOpen={isLast && state !== 'undone' && set.fileCount <= OPEN_FILES}
        >
          {() => <FileList set={set} turnId={turnId} canOpen={canOpen} canRevert={canUndo} />}
        </Fold>
      )}
      {recorded && <Meanwhile recorded={recorded} canWrite={canWrite} isLast={isLast} />}
      {limits.map(text => (
        <p key={text} class="note">
          <Icon name="info" />
          {text}
        </p>
      ))}
    </section>
  );
}
