import type { MeanwhileReason } from '../protocol/changes';

/** Why a file is listed apart, to follow its name. `t` translates. */
export const meanwhileText = (reason: MeanwhileReason, t: (text: string) => string = String): string =>
  ({
    whileWaiting: t('changed while the turn waited for you'),
    savedInEditor: t('you saved it in the editor'),
    git: t('git brought it in'),
    otherThread: t('changed while another thread was working'),
    openElsewhere: t('another program has it open'),
    noToolRunning: t("changed while none of the agent's tools ran"),
    afterCrash: t('changed after the turn was cut off'),
    ignoredFile: t('a command wrote it, and git ignores it'),
    movedIn: t('moved here from a place that is not recorded'),
    duringCheck: t('changed while the check ran'),
  })[reason];
